#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "graph/task.hpp"

namespace hetra::detail {

// The host views that the program holds. Tasks behind one cannot run while its thread waits.
class OpenViews {
 public:
  void add(Task& view);
  void remove(Task& view);
  std::vector<Task*> all() const;
  bool any_of(const Task* parent) const;

  // A view of the calling thread that holds up a child of `parent` (null: any task), or null.
  const Task* blocking_children_of(const Task* parent) const;
  // The same for one task.
  const Task* blocking(const Task& target) const;

 private:
  struct Entry {
    Task* view = nullptr;
    std::thread::id thread;
  };

  std::vector<Task*> of_this_thread() const;

  std::atomic<bool> any_{false};
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace hetra::detail
