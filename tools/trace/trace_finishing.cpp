// What can be checked and completed only once all events are in.
#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "trace/event_stream.hpp"
#include "trace/limits.hpp"
#include "trace/text.hpp"
#include "trace/trace_builder.hpp"

namespace hetra::trace {
namespace {

// A worker's lane passes from thread to thread, and the clocks of two cores may differ by a little.
constexpr Time tolerated_overlap = 1000;

// Merging is fast on events, which come in long runs that are already in order.
template <class Item>
void sort_by_start(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return a.time.start != b.time.start ? a.time.start < b.time.start : a.time.end < b.time.end;
  });
}

}  // namespace

Trace TraceBuilder::finish(const std::filesystem::path& file) && {
  check_devices(file);
  tasks_ = {};
  trace_.names.resize(names_.size());
  while (!names_.empty()) {
    auto entry = names_.extract(names_.begin());
    trace_.names[entry.mapped()] = std::move(entry.key());
  }
  trace_.memory.resize(trace_.devices.size());
  trace_.power.resize(trace_.devices.size());
  for (Transfer& transfer : trace_.transfers) {
    if (transfer.sender != none) transfer.from = transfer.to = trace_.cpu;
  }
  complete_tasks();
  complete_edges();
  complete_phases();
  sort_by_time();
  check_overlaps(file);
  return std::move(trace_);
}

void TraceBuilder::check_devices(const std::filesystem::path& file) const {
  if (last_device_ >= trace_.devices.size()) {
    fail_at(file, last_device_line_, fmt::format("the header has no device {}", last_device_));
  }
  for (const Lane& lane : trace_.lanes) {
    if (lane.role == (lane.device == trace_.cpu ? Role::compute : Role::worker)) {
      throw FileError(fmt::format("{}: the role of lane {} does not fit its device, {}",
                                  file.string(), in_quotes(lane.name),
                                  trace_.devices[lane.device].id));
    }
  }
}

void TraceBuilder::check_overlaps(const std::filesystem::path& file) const {
  std::vector<Time> free_from(trace_.lanes.size());
  for (const Slice& slice : trace_.slices) {
    Time& end = free_from[slice.lane];
    if (std::min(end, slice.time.end) - slice.time.start > tolerated_overlap) {
      throw FileError(fmt::format("{}: task {} overlaps another on lane {}", file.string(),
                                  trace_.tasks[slice.task].id,
                                  in_quotes(trace_.lanes[slice.lane].name)));
    }
    end = std::max(end, slice.time.end);
  }
}

// A task whose description was lost is taken to be submitted when it starts. One that is only
// mentioned stays as a join that follows nothing.
void TraceBuilder::complete_tasks() {
  std::vector<Task>& tasks = trace_.tasks;
  for (TaskIndex index = 0; index < tasks.size(); ++index) {
    if (known_[index] == Known::ran) tasks[index].submitted = latest_time;
  }
  for (const Slice& slice : trace_.slices) {
    Task& task = tasks[slice.task];
    task.ended = std::max(task.ended, slice.time.end);
    if (known_[slice.task] != Known::ran) continue;
    task.ready = task.submitted = std::min(task.submitted, slice.time.start);
    task.devices |= device_bit(trace_.lanes[slice.lane].device);
  }

  const auto found = std::ranges::find(trace_.lanes, Role::thread, &Lane::role);
  const auto first_thread = static_cast<LaneIndex>(found - trace_.lanes.begin());
  if (found == trace_.lanes.end()) trace_.lanes.push_back({"thread 0"});
  const auto is_lost = [&](TaskIndex index) { return index != none && tasks[index].is_join(); };
  for (Task& task : tasks) {
    if (is_lost(task.parent)) task.parent = none;
    if (task.is_join()) continue;
    if (task.devices == 0) task.devices = device_bit(trace_.cpu);
    if (task.thread == none) task.thread = first_thread;
    if (task.parent != none) task.thread = none;
  }
  std::erase_if(trace_.waits, [&](const Wait& wait) { return is_lost(wait.task); });
  std::erase_if(trace_.stalls, [&](const Stall& stall) { return is_lost(stall.task); });
}

void TraceBuilder::complete_edges() {
  std::vector<std::size_t>& first = trace_.first_edge;
  first.assign(trace_.tasks.size() + 1, 0);
  for (const Edge& edge : edges_) ++first[edge.task];
  std::partial_sum(first.begin(), first.end(), first.begin());
  trace_.edges.resize(edges_.size());
  for (const Edge& edge : std::views::reverse(edges_)) {
    trace_.edges[--first[edge.task]] = edge.predecessor;
  }
}

void TraceBuilder::complete_phases() {
  for (const auto& [id, phase] : phases_) {
    if (!phase.start) continue;
    trace_.phases.push_back({{*phase.start, phase.end.value_or(latest_)}, phase.name});
  }
}

void TraceBuilder::sort_by_time() {
  sort_by_start(trace_.slices);
  sort_by_start(trace_.waits);
  sort_by_start(trace_.stalls);
  sort_by_start(trace_.transfers);
  sort_by_start(trace_.compilations);
  sort_by_start(trace_.phases);
  std::ranges::stable_sort(trace_.parts, {}, &Part::task);
  std::ranges::stable_sort(trace_.evictions, {}, &Eviction::time);
  std::ranges::stable_sort(trace_.ready_tasks, {}, &Sample::time);
  for (auto& samples : trace_.memory) std::ranges::stable_sort(samples, {}, &Sample::time);
  for (Power& power : trace_.power) {
    std::ranges::stable_sort(power.watts, {}, &Sample::time);
    for (double sum = 0; Sample & sample : power.watts)
      sample.value = std::max(0.0, sum += sample.value);
  }
}

}  // namespace hetra::trace
