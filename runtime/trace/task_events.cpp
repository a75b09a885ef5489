#include "trace/task_events.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

constexpr Nanoseconds sampling_period = 100'000;
constexpr std::array<std::string_view, 4> wait_names{"wait", "future", "host view", "window"};

void write_parts(EventText& out, const TraceSetting& setting,
                 const std::vector<traced::Part>& parts) {
  for (std::string_view before = R"(,"parts":[)"; const traced::Part& part : parts) {
    out << std::exchange(before, ",") << R"({"device":)" << setting.place_of(part.device)
        << R"(,"work":)" << part.work;
    if (part.declared.flops > 0) out << R"(,"flops":)" << part.declared.flops;
    if (part.declared.bytes > 0) out << R"(,"bytes":)" << part.declared.bytes;
    if (part.counted.flops > 0)
      out << R"(,"counted_flops":)" << part.counted.flops << R"(,"counted_bytes":)"
          << part.counted.bytes;
    out << "}";
  }
  out << "]";
}

}  // namespace

void write_ids(EventText& out, const std::vector<TaskId>& ids) {
  out << "[";
  for (std::string_view before; const TaskId id : ids) out << std::exchange(before, ",") << id;
  out << "]";
}

// The rest is set before it is read.
void TaskEvents::Entry::reset() {
  ready.reset();
  core = -1;
  is_submitted = is_queued = has_slices = false;
  extras.reset();
}

TaskEvents::Extras& TaskEvents::extras(TaskId id) {
  std::unique_ptr<Extras>& extras = entry(id).extras;
  if (!extras) extras = std::make_unique<Extras>();
  return *extras;
}

void TaskEvents::submit(TaskId id, Nanoseconds time, const Submission& submission,
                        std::vector<TaskId>& after) {
  Entry& task = entry(id);
  task.is_submitted = true;
  task.submitted = time;
  if (task.name != submission.name) task.name = submission.name;
  task.parent = submission.parent;
  task.thread = submission.thread;
  std::ranges::sort(after);
  task.after.assign(after.begin(), std::unique(after.begin(), after.end()));
  after.clear();
}

void TaskEvents::ready(TaskId id, Nanoseconds time) {
  Entry& task = entry(id);
  task.ready = time;
  task.is_queued = true;
  count_ready(1, time);
}

void TaskEvents::leave_queue(Entry& task, Nanoseconds time) {
  if (std::exchange(task.is_queued, false)) count_ready(-1, time);
}

void TaskEvents::count_ready(int change, Nanoseconds time) {
  if (time >= next_sample_) {
    if (std::exchange(ready_shown_, ready_) != ready_) {
      lanes_.counter(ready_counter_, lanes_.first_thread.process, next_sample_)
          << R"("tasks":)" << ready_ << "}}";
    }
    next_sample_ = (time / sampling_period + 1) * sampling_period;
  }
  ready_ += change;
}

void TaskEvents::start(TaskId id, Nanoseconds time, int core) {
  Entry& task = entry(id);
  leave_queue(task, time);
  task.started = time;
  task.core = core;
}

EventText& TaskEvents::open_slice(TaskId id, Entry& task, Nanoseconds end) {
  TimeSpan time{task.started, end};
  const TraceLane lane = lanes_.worker(std::exchange(task.core, -1), time);
  task.has_slices = true;
  return lanes_.slice("task", task.name, lane, time) << R"("id":)" << id;
}

void TaskEvents::end_slice(TaskId id, Entry& task, Nanoseconds end) {
  if (task.core >= 0) open_slice(id, task, end) << "}}";
}

void TaskEvents::begin_wait(TaskId id, const OpenWait& wait) {
  Entry& task = entry(id);
  end_slice(id, task, wait.since);
  extras(id).wait = wait;
}

void TaskEvents::end_wait(TaskId id, Nanoseconds time) {
  if (const auto wait = std::exchange(extras(id).wait, std::nullopt)) {
    write_wait(*wait, time, lanes_.first_thread, id);
  }
}

void TaskEvents::write_wait(const OpenWait& wait, Nanoseconds end, TraceLane thread,
                            TaskId waiter) {
  const std::string_view name = wait_names[static_cast<std::size_t>(wait.kind)];
  EventText& out = waiter == 0 ? lanes_.slice("wait", name, thread, {wait.since, end})
                               : lanes_.instant("wait", name, thread, end);
  if (waiter != 0) out << R"("task":)" << waiter << R"(,"since":)" << Micro{wait.since};
  if (wait.awaited != 0) out << (waiter != 0 ? "," : "") << R"("for":)" << wait.awaited;
  out << "}}";
}

void TaskEvents::add(const traced::Part& part) {
  std::vector<traced::Part>& parts = extras(part.task).parts;
  if (part.ready > 0) {
    const auto time = static_cast<Nanoseconds>(part.ready * 1e9);
    std::optional<Nanoseconds>& ready = entry(part.task).ready;
    ready = parts.empty() ? time : std::min(ready.value_or(time), time);
  }
  const auto sum = std::ranges::find(parts, part.device, &traced::Part::device);
  if (sum == parts.end()) return parts.push_back(part);
  sum->work += part.work;
  sum->declared.flops += part.declared.flops;
  sum->declared.bytes += part.declared.bytes;
  sum->counted.flops += part.counted.flops;
  sum->counted.bytes += part.counted.bytes;
}

void TaskEvents::add(const traced::Fault& fault) {
  Extras& task = extras(fault.task);
  task.status = "failed";
  task.error = fault.error;
}

void TaskEvents::add(const traced::Chunk& chunk, TimeSpan time) {
  Entry& task = entry(chunk.task);
  leave_queue(task, time.start);
  task.has_slices = true;
  const TraceLane lane = chunk.core >= 0
                             ? lanes_.worker(chunk.core, time)
                             : lanes_.queue(chunk.device, TraceLanes::Queue::compute, time);
  EventText& out = lanes_.slice("chunk", task.name, lane, time) << R"("id":)" << chunk.task;
  if (chunk.rank > 0) out << R"(,"range":")" << detail::describe(chunk.range, chunk.rank) << "\"";
  out << "}}";
}

void TaskEvents::end(TaskId id, Nanoseconds time) {
  Entry* task = entries_.find(id);
  if (task == nullptr) return;  // a host view
  leave_queue(*task, time);
  write(id, *task, time);
  entries_.erase(id);
}

void TaskEvents::write(TaskId id, Entry& task, Nanoseconds end) {
  if (task.core >= 0 && !task.has_slices) return describe(open_slice(id, task, end), task);
  end_slice(id, task, end);
  describe(lanes_.instant("submit", task.name, task.thread, task.submitted)
               << R"("id":)" << id << R"(,"ended":)" << Micro{end},
           task);
  if (task.extras) write_split(task, end);
}

void TaskEvents::describe(EventText& out, const Entry& task) const {
  out << R"(,"submitted":)" << Micro{task.submitted};
  if (!task.ready) out << R"(,"ready":null)";
  if (task.ready > task.submitted) out << R"(,"ready":)" << Micro{task.ready.value_or(0)};
  if (!task.after.empty()) write_ids(out << R"(,"after":)", task.after);
  if (task.parent != 0) out << R"(,"parent":)" << task.parent;
  if (task.thread.thread != 1) out << R"(,"thread":)" << task.thread.thread;
  if (task.extras) describe(out, *task.extras);
  out << "}}";
}

void TaskEvents::describe(EventText& out, const Extras& task) const {
  if (task.eligibility && task.eligibility->devices != std::uint64_t{1} << setting_.cpu) {
    std::vector<std::uint64_t> devices;
    for (std::uint64_t device = 0; device < setting_.devices.size(); ++device) {
      if ((task.eligibility->devices >> device & 1) != 0)
        devices.push_back(setting_.place_of(static_cast<int>(device)));
    }
    write_ids(out << R"(,"devices":)", devices);
  }
  if (!task.parts.empty()) write_parts(out, setting_, task.parts);
  if (task.eligibility && task.eligibility->single_precision) out << R"(,"single":true)";
  if (!task.cpu_code.empty()) out << R"(,"cpu_code":")" << task.cpu_code << "\"";
  if (!task.status.empty()) out << R"(,"status":")" << task.status << "\"";
  if (task.status == "failed") out << R"(,"error":)" << Quoted{task.error};
}

void TaskEvents::write_split(const Entry& task, Nanoseconds time) {
  const std::optional<traced::Eligibility>& eligibility = task.extras->eligibility;
  if (!eligibility || !eligibility->is_kernel || std::has_single_bit(eligibility->devices)) return;
  std::vector<double> work(setting_.devices.size());
  double total = 0;
  for (const traced::Part& part : task.extras->parts) {
    total += work[static_cast<std::size_t>(part.device)] = part.work;
  }
  if (total <= 0) return;
  EventText& out = lanes_.counter("split of " + task.name, lanes_.first_thread.process, time);
  for (std::size_t device = 0; device < work.size(); ++device) {
    out << (device > 0 ? ",\"" : "\"") << setting_.devices[device].id
        << "\":" << static_cast<float>(work[device] / total);
  }
  out << "}}";
}

void TaskEvents::finish(Nanoseconds time) {
  count_ready(0, next_sample_);
  entries_.for_each([&](TaskId id, Entry& task) {
    if (!task.is_submitted) return;  // its submission came too late for the file
    end_wait(id, time);
    extras(id).status = "unfinished";
    write(id, task, time);
  });
}

}  // namespace hetra::detail
