#pragma once

#include <mutex>

#include "graph/task.hpp"

namespace hetra::detail {

// The right to run, among the tasks that commute on one box.
struct Token {
  bool held = false;
  TaskList waiting;
};

// A task takes all of its tokens or none, so no two tasks can wait for each other.
class Exclusion {
 public:
  // If it returns false, the task is kept until a release() hands it out.
  bool acquire(Task& task);
  // Returns the tasks that have thereby got their tokens.
  TaskList release(Task& task);

 private:
  std::mutex mutex_;
};

}  // namespace hetra::detail
