// The nodes are moments: a task's start and its release, a wait's end, and the moment when all that
// a `wait()` covers has ended. An edge weighs what the task at its tail computes between the two.
#include "trace/critical_path.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "trace/depth_first.hpp"

namespace hetra::trace {
namespace {

using Moment = std::uint32_t;

class MomentGraph {
 public:
  explicit MomentGraph(const Activity& activity)
      : activity_(activity),
        trace_(activity.trace),
        tasks_(static_cast<Moment>(trace_.tasks.size())),
        last_edge_(2 * (trace_.tasks.size() + trace_.waits.size()), none),
        spans_(tasks_, {std::numeric_limits<Time>::max(), std::numeric_limits<Time>::min()}) {
    edges_.reserve(trace_.edges.size() + 4 * trace_.tasks.size());
    for (const Slice& slice : trace_.slices) {
      if (slice.task == none) continue;
      Interval& span = spans_[slice.task];
      span = {std::min(span.start, slice.time.start), std::max(span.end, slice.time.end)};
    }
    std::vector<TaskIndex> roots;
    for (TaskIndex task = 0; task < tasks_; ++task) {
      add_task(task);
      if (trace_.tasks[task].thread != none) roots.push_back(task);
    }
    add_program(roots);
  }

  CriticalPath longest_path() const {
    if (tasks_ == 0) return {};
    std::vector<Time> earliest(last_edge_.size(), -1);
    std::vector<std::uint32_t> tightest(last_edge_.size(), none);  // the edge that sets it
    std::vector<std::uint32_t> unvisited = last_edge_;
    const auto need = [&](Moment moment, std::size_t /*count*/) {
      if (unvisited[moment] == none) return none;
      const Edge& edge = edges_[unvisited[moment]];
      unvisited[moment] = edge.previous;
      return edge.tail;
    };
    const auto finish = [&](Moment moment) {
      Time time = 0;
      for (std::uint32_t i = last_edge_[moment]; i != none; i = edges_[i].previous) {
        const Edge& edge = edges_[i];
        if (earliest[edge.tail] < 0 || earliest[edge.tail] + edge.weight < time) continue;
        time = earliest[edge.tail] + edge.weight;
        tightest[moment] = i;
      }
      earliest[moment] = time;
    };
    // Recorded dependencies have no cycle. One here comes from the order of waits at one instant.
    in_dependency_order(last_edge_.size(), need, finish, [](Moment /*moment*/) {});

    const auto last = std::max_element(earliest.begin() + tasks_, earliest.begin() + wait_end(0));
    return path_to(static_cast<Moment>(last - earliest.begin()), tightest);
  }

 private:
  struct Edge {
    Moment tail;
    std::uint32_t previous;  // with the same head
    Time weight;
  };

  Moment start(TaskIndex task) const { return task; }
  Moment release(TaskIndex task) const { return tasks_ + task; }
  Moment wait_end(std::uint32_t wait) const { return 2 * (tasks_ + wait); }
  Moment all_ended(std::uint32_t wait) const { return wait_end(wait) + 1; }

  // The task that computes after that moment, or none.
  TaskIndex owner(Moment moment) const {
    if (moment < tasks_) return trace_.tasks[moment].is_join() ? none : moment;
    if (moment < wait_end(0) || moment % 2 == 1) return none;
    return trace_.waits[moment / 2 - tasks_].task;
  }

  void add_edge(Moment tail, Moment head, Time weight = 0) {
    edges_.push_back({tail, last_edge_[head], weight});
    last_edge_[head] = static_cast<std::uint32_t>(edges_.size() - 1);
  }

  // `head` follows what `task`, whose slices are in `running_`, did from `wait` until `time`.
  void follow_body(TaskIndex task, std::uint32_t wait, Time time, Moment head) {
    const Time done = wait == none ? 0 : running_.before(trace_.waits[wait].time.end);
    add_edge(wait == none ? start(task) : wait_end(wait), head,
             std::max<Time>(running_.before(time) - done, 0));
  }

  void add_task(TaskIndex task) {
    for (const TaskIndex other : trace_.predecessors(task)) {
      // Launches that name the same buffer may overlap on devices, if they touch different parts.
      if (spans_[other].end > spans_[task].start) {
        add_edge(start(other), start(task));
        add_edge(release(other), release(task));
      } else {
        add_edge(release(other), start(task));
      }
    }
    activity_.find_running(task, running_);
    std::uint32_t previous = none;
    std::vector<std::uint32_t> full_waits;
    for (const std::uint32_t wait : activity_.task_waits[task]) {
      follow_body(task, previous, trace_.waits[wait].time.end, wait_end(wait));
      add_awaited(wait, full_waits);
      previous = wait;
    }
    follow_body(task, previous, trace_.tasks[task].ended, release(task));
    for (const TaskIndex child : activity_.children[task]) {
      add_edge(release(child), release(task));
      if (trace_.tasks[child].is_join()) continue;
      follow_body(task, activity_.wait_before(child), trace_.tasks[child].submitted, start(child));
      cover(child, full_waits);
    }
  }

  void add_program(const std::vector<TaskIndex>& roots) {
    std::vector<std::uint32_t> full_waits;
    std::vector<std::uint32_t> previous(trace_.lanes.size(), none);
    for (std::uint32_t wait = 0; wait < trace_.waits.size(); ++wait) {
      const LaneIndex thread = trace_.waits[wait].thread;
      if (thread == none || trace_.waits[wait].kind == WaitKind::window) continue;
      if (previous[thread] != none) add_edge(wait_end(previous[thread]), wait_end(wait));
      previous[thread] = wait;
      add_awaited(wait, full_waits);
    }
    for (const TaskIndex root : roots) {
      const std::uint32_t wait = activity_.wait_before(root);
      if (wait != none) add_edge(wait_end(wait), start(root));
      cover(root, full_waits);
    }
  }

  // Each `wait()` covers what the one before it did, so a task needs an edge only to the first.
  void add_awaited(std::uint32_t index, std::vector<std::uint32_t>& full_waits) {
    const Wait& wait = trace_.waits[index];
    if (wait.awaited != none) add_edge(release(wait.awaited), wait_end(index));
    if (wait.kind != WaitKind::all) return;
    add_edge(all_ended(index), wait_end(index));
    if (!full_waits.empty()) add_edge(all_ended(full_waits.back()), all_ended(index));
    full_waits.push_back(index);
  }

  void cover(TaskIndex index, const std::vector<std::uint32_t>& full_waits) {
    const Task& task = trace_.tasks[index];
    const auto first = std::ranges::partition_point(full_waits, [&](std::uint32_t place) {
      const Wait& wait = trace_.waits[place];
      return task.submitted > wait.time.start || !precedes_end_of(task, wait);
    });
    if (first != full_waits.end()) add_edge(release(index), all_ended(*first));
  }

  CriticalPath path_to(Moment last, const std::vector<std::uint32_t>& tightest) const {
    std::vector<std::uint32_t> steps;
    for (auto i = tightest[last]; i != none; i = tightest[edges_[i].tail]) steps.push_back(i);
    CriticalPath path;
    std::vector<std::uint32_t> place(tasks_, none);  // a parent is met again after its wait
    for (const std::uint32_t step : std::views::reverse(steps)) {
      const Edge& edge = edges_[step];
      const TaskIndex task = owner(edge.tail);
      if (task == none) continue;
      if (place[task] == none) {
        place[task] = static_cast<std::uint32_t>(path.tasks.size());
        path.tasks.push_back(task);
        path.times.push_back(0);
      }
      path.times[place[task]] += edge.weight;
      path.length += edge.weight;
    }
    return path;
  }

  const Activity& activity_;
  const Trace& trace_;
  Moment tasks_;
  std::vector<std::uint32_t> last_edge_;  // into each moment
  std::vector<Interval> spans_;           // from each task's first slice to its last
  std::vector<Edge> edges_;
  Coverage running_;
};

}  // namespace

CriticalPath critical_path(const Activity& activity) {
  return MomentGraph(activity).longest_path();
}

}  // namespace hetra::trace
