#include "workers/open_views.hpp"

#include <algorithm>
#include <unordered_set>

namespace hetra::detail {
namespace {

// Whatever the search reaches is held up by the view, so it cannot end and be recycled meanwhile.
template <class Predicate>
bool holds_up(Task& view, const Predicate& wanted) {
  std::unordered_set<Task*> seen;
  std::vector<Task*> frontier{&view};
  const auto reach = [&](Task* task) {
    if (task != nullptr && seen.insert(task).second) frontier.push_back(task);
  };
  while (!frontier.empty()) {
    Task& task = *frontier.back();
    frontier.pop_back();
    if (&task != &view && wanted(task)) return true;
    for (const TaskRef& successor : task.copy_successors()) reach(successor.task);
    if (task.kind != TaskKind::view) reach(task.parent);
  }
  return false;
}

}  // namespace

void OpenViews::add(Task& view) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back({&view, std::this_thread::get_id()});
  any_ = true;
}

void OpenViews::remove(Task& view) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.view == &view; });
  any_ = !entries_.empty();
}

std::vector<Task*> OpenViews::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Task*> views;
  views.reserve(entries_.size());
  for (const Entry& entry : entries_) views.push_back(entry.view);
  return views;
}

std::vector<Task*> OpenViews::of_this_thread() const {
  std::vector<Task*> views;
  if (!any_) return views;
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.thread == std::this_thread::get_id()) views.push_back(entry.view);
  }
  return views;
}

bool OpenViews::any_of(const Task* parent) const {
  return std::ranges::any_of(of_this_thread(), [&](Task* view) { return view->parent == parent; });
}

const Task* OpenViews::blocking_children_of(const Task* parent) const {
  const auto is_waited_for = [&](const Task& task) {
    return task.parent == parent && task.kind != TaskKind::view && task.kind != TaskKind::marker;
  };
  for (Task* view : of_this_thread()) {
    if (view->parent == parent && holds_up(*view, is_waited_for)) return view;
  }
  return nullptr;
}

const Task* OpenViews::blocking(const Task& target) const {
  for (Task* view : of_this_thread()) {
    if (holds_up(*view, [&](const Task& task) { return &task == &target; })) return view;
  }
  return nullptr;
}

}  // namespace hetra::detail
