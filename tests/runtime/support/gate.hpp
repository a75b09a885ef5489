#pragma once

#include <atomic>

namespace hetra::test {

// Holds a task until the test lets it go, so that orders are forced and never timed.
class Gate {
 public:
  void open() {
    open_ = true;
    open_.notify_all();
  }
  void wait() const { open_.wait(false); }

 private:
  std::atomic<bool> open_{false};
};

}  // namespace hetra::test
