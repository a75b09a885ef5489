#include "graph/exclusion.hpp"

namespace hetra::detail {
namespace {

bool take_or_queue(Task& task) {
  const auto& tokens = task.cold_extras.tokens;
  for (const auto& token : tokens) {
    if (token->held) {
      token->waiting.push(task);
      return false;
    }
  }
  for (const auto& token : tokens) token->held = true;
  return true;
}

}  // namespace

bool Exclusion::acquire(Task& task) {
  const std::scoped_lock lock(mutex_);
  return take_or_queue(task);
}

TaskList Exclusion::release(Task& task) {
  const std::scoped_lock lock(mutex_);
  const auto& tokens = task.cold_extras.tokens;
  for (const auto& token : tokens) token->held = false;
  TaskList admitted;
  for (const auto& token : tokens) {
    while (!token->held && !token->waiting.empty()) {
      Task& waiter = *token->waiting.pop();
      if (take_or_queue(waiter)) admitted.push(waiter);
    }
  }
  return admitted;
}

}  // namespace hetra::detail
