#pragma once

#include "graph/failures.hpp"
#include "workers/submitter.hpp"

namespace hetra::detail {

// Every way in which the program waits for the tasks of this rank.
class Waits {
 public:
  using Failures = std::vector<std::shared_ptr<Failure>>;

  Waits(Submitter& submitter, Dispatcher& dispatcher, OpenViews& views, Executor& executor,
        Coordinator& coordinator, BufferRegistry& registry, bool checking)
      : submitter_(submitter),
        dispatcher_(dispatcher),
        views_(views),
        executor_(executor),
        coordinator_(coordinator),
        registry_(registry),
        checking_(checking) {}

  // Runtime::wait() outside a task, and inside one. They return what went wrong, earliest first.
  Failures drain();
  Failures drain_children(Task& task);

  // These two wait without taking any failure, and hand the memory back. Both return at once if a
  // host view of this thread is in the way, and the second then returns false.
  void settle_children(Task& task);
  bool await_users(std::span<const BufferRef> wrapped);

  // Future::get(), but for throwing the task's outcome.
  void await_future(Task& task);

  // Returns once the box is current on the host. `opened` then names the view's task.
  TaskHandle open_view(SourceLine where, const AccessRecord& access, TaskRef* opened = nullptr);
  void close_view(Task& view);
  void close_all_views();

 private:
  void help_until(const Executor::Wait& wait);
  template <class Start>
  void await_copies(Failures& failures, const Start& start);
  Failures hand_back(std::vector<BufferPart> parts);
  void await_children(Task& task);
  void await_task(Task& task);
  void await_view(Task& view);
  void check_overwritten(Task& view);

  Submitter& submitter_;
  Dispatcher& dispatcher_;
  OpenViews& views_;
  Executor& executor_;
  Coordinator& coordinator_;
  BufferRegistry& registry_;
  const bool checking_;
};

}  // namespace hetra::detail
