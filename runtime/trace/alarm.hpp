#pragma once

#include <chrono>

namespace hetra::detail {

// What a trace's writer sleeps on. While one exists, a process that is about to end, by exit() or
// by a signal that the program does not handle, first lets the writers finish their files.
class Alarm {
 public:
  Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  void ring();
  void ring_last();

  // For the writer. False once it is to finish the file, which it then confirms.
  bool sleep(std::chrono::seconds longest);
  void confirm_finished();
  bool is_finished() const;

  struct State;

 private:
  State* state_;
};

}  // namespace hetra::detail
