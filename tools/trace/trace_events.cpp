// What each kind of event adds to a trace.
#include <fmt/format.h>

#include <algorithm>

#include "trace/limits.hpp"
#include "trace/text.hpp"
#include "trace/trace_builder.hpp"

namespace hetra::trace {
namespace {

constexpr std::uint64_t first_device_process = 2;

template <class Enum, std::size_t count>
Enum one_of(JsonValue value, const std::array<std::string_view, count>& words) {
  const auto found = std::ranges::find(words, value.text());
  if (found == words.end()) {
    value.reject(
        fmt::format("is {}, not one of {}", in_quotes(value.text()), fmt::join(words, ", ")));
  }
  return static_cast<Enum>(found - words.begin());
}

double figure_or_zero(JsonValue object, std::string_view key) {
  const auto value = object.find(key);
  return value ? value->number(greatest_figure) : 0;
}

}  // namespace

void TraceBuilder::add_event(JsonValue event, std::uint64_t line) {
  line_ = line;
  if (++events_ + edges_.size() > most_items) {
    throw BadValue(fmt::format("there are more than {} events and dependencies", most_items));
  }
  const std::string_view category = event.text_or_empty("cat");
  if (category == "task" || category == "chunk") return add_slice(event);
  if (category == "submit") return add_submission(event);
  if (category == "join") return add_join(event);
  if (category == "wait") return add_wait(event);
  if (category == "stall") return add_stall(event);
  if (category == "transfer") return add_transfer(event);
  if (category == "message") return add_message(event);
  if (category == "eviction") return add_eviction(event);
  if (category == "phase") return add_phase(event);
  if (category == "counter") return add_counter(event);
  if (category == "unmetered") {
    const JsonValue args = event.at("args");
    power_of(device(args.at("device"))).why_none = args.at("reason").text();
  } else if (category == "compile") {
    trace_.compilations.push_back(
        {span(event), lane(event.at("tid"), {Role::compiler}), name(event.at("name").text())});
  } else if (event.text_or_empty("ph") == "M" && event.text_or_empty("name") == "thread_name") {
    add_lane(event);
  }
}

void TraceBuilder::add_lane(JsonValue event) {
  const JsonValue args = event.at("args");
  Lane declared{std::string(args.at("name").text()), one_of<Role>(args.at("role"), role_names)};
  if (declared.role != Role::thread) {
    declared.device = device(args.at("device"));
    if (++device_lanes_ > most_device_lanes) {
      throw BadValue(fmt::format("the devices have more than {} lanes", most_device_lanes));
    }
  }
  if (const auto number = args.find("rank")) declared.rank = rank(*number);
  const std::uint64_t tid = event.at("tid").whole(greatest_whole);
  if (!lanes_.emplace(tid, trace_.lanes.size()).second) {
    throw BadValue(fmt::format("lane {} is declared twice", tid));
  }
  trace_.lanes.push_back(std::move(declared));
}

void TraceBuilder::add_slice(JsonValue event) {
  const JsonValue args = event.at("args");
  const auto range = args.find("range");
  const Slice slice{span(event), task(args.at("id")),
                    lane(event.at("tid"), {Role::worker, Role::compute}),
                    range ? name(range->text()) : none};
  trace_.slices.push_back(slice);
  if (args.find("submitted")) {
    describe(slice.task, args, name(event.at("name").text()), slice.time.end);
  } else if (known_[slice.task] == Known::mentioned) {
    known_[slice.task] = Known::ran;
    trace_.tasks[slice.task].name = name(event.at("name").text());
  } else if (known_[slice.task] == Known::join) {
    throw BadValue(fmt::format("id {} is that of a join", trace_.tasks[slice.task].id));
  }
}

void TraceBuilder::add_submission(JsonValue event) {
  const JsonValue args = event.at("args");
  describe(task(args.at("id")), args, name(event.at("name").text()), time(args.at("ended")));
}

void TraceBuilder::describe(TaskIndex index, JsonValue args, NameIndex task_name, Time ended) {
  if (known_[index] == Known::described || known_[index] == Known::join) {
    throw BadValue(fmt::format("id {} is described twice", trace_.tasks[index].id));
  }
  known_[index] = Known::described;
  add_relations(index, args);
  Task& described = trace_.tasks[index];
  described.name = task_name;
  described.ready = described.submitted = time(args.at("submitted"));
  described.ended = ended;
  if (ended < described.submitted) {
    throw BadValue(fmt::format("task {} ends before it is submitted", described.id));
  }
  if (const auto ready = args.find("ready")) {
    // The clocks of two cores may differ by a little.
    described.ready = ready->type() == JsonType::null
                          ? ended
                          : std::clamp(time(*ready), described.submitted, ended);
  }
  if (const auto tid = args.find("thread")) described.thread = lane(*tid, {Role::thread});
  if (const auto single = args.find("single")) described.single = single->truth();
  if (const auto status = args.find("status")) {
    described.status = one_of<Status>(*status, status_names);
  }
  if (described.status == Status::failed) {
    trace_.failures.push_back({index, std::string(args.text_or_empty("error"))});
  }
  if (const auto devices = args.find("devices")) {
    devices->for_each(JsonType::list,
                      [&](JsonValue place) { described.devices |= device_bit(device(place)); });
  }
  if (const auto code = args.find("cpu_code")) {
    const auto* known = std::ranges::find(cpu_code_names, code->text());
    if (known != cpu_code_names.end())
      described.cpu_code = static_cast<CpuCode>(known - cpu_code_names.begin());
  }
  if (const auto parts = args.find("parts")) {
    parts->for_each(JsonType::list, [&](JsonValue part) {
      trace_.parts.push_back({index, device(part.at("device")), figure_or_zero(part, "work"),
                              figure_or_zero(part, "flops"), figure_or_zero(part, "bytes"),
                              figure_or_zero(part, "counted_flops"),
                              figure_or_zero(part, "counted_bytes")});
    });
  }
}

void TraceBuilder::add_relations(TaskIndex index, JsonValue args) {
  if (const auto after = args.find("after")) {
    after->for_each(JsonType::list, [&](JsonValue id) { edges_.push_back({index, task(id)}); });
  }
  if (const auto id = args.find("parent")) {
    const TaskIndex parent = task(*id);  // which may move the tasks
    trace_.tasks[index].parent = parent;
  }
}

void TraceBuilder::add_join(JsonValue event) {
  const JsonValue args = event.at("args");
  const TaskIndex index = task(args.at("id"));
  if (!trace_.tasks[index].is_join()) {
    throw BadValue(fmt::format("id {} is that of a task", trace_.tasks[index].id));
  }
  known_[index] = Known::join;
  add_relations(index, args);
}

void TraceBuilder::add_wait(JsonValue event) {
  Wait wait{.kind = one_of<WaitKind>(event.at("name"), wait_names)};
  if (event.at("ph").text() == "X") {
    wait.time = span(event);
    wait.thread = lane(event.at("tid"), {Role::thread});
  } else {
    wait.time = since(event);
    wait.task = task(event.at("args").at("task"));
  }
  if (const auto args = event.find("args")) {
    if (const auto awaited = args->find("for")) wait.awaited = task(*awaited);
  }
  trace_.waits.push_back(wait);
}

void TraceBuilder::add_stall(JsonValue event) {
  const JsonValue args = event.at("args");
  trace_.stalls.push_back({since(event), one_of<StallKind>(event.at("name"), stall_names),
                           task(args.at("id")), device(args.at("device"))});
}

void TraceBuilder::add_transfer(JsonValue event) {
  const JsonValue args = event.at("args");
  trace_.transfers.push_back(
      {span(event), lane(event.at("tid"), {Role::copy}), name(event.at("name").text()),
       device(args.at("from")), device(args.at("to")), args.at("bytes").whole(greatest_whole),
       args.at("buffer").whole(greatest_whole), args.at("buffer_bytes").whole(greatest_whole)});
}

void TraceBuilder::add_message(JsonValue event) {
  const JsonValue args = event.at("args");
  trace_.transfers.push_back({.time = span(event),
                              .lane = lane(event.at("tid"), {Role::copy}),
                              .name = name(event.at("name").text()),
                              .bytes = args.at("bytes").whole(greatest_whole),
                              .sender = rank(args.at("from"))});
}

void TraceBuilder::add_eviction(JsonValue event) {
  const JsonValue args = event.at("args");
  trace_.evictions.push_back({time(event.at("ts")), device(args.at("device")),
                              name(event.at("name").text()), args.at("bytes").whole(greatest_whole),
                              args.at("buffer").whole(greatest_whole)});
}

void TraceBuilder::add_phase(JsonValue event) {
  PhaseEnds& phase = phases_[event.at("id").whole(greatest_whole)];
  const bool begins = event.at("ph").text() == "b";
  (begins ? phase.start : phase.end) = time(event.at("ts"));
  if (begins) phase.name = name(event.at("name").text());
  if (phase.start && phase.end && *phase.end < *phase.start) {
    throw BadValue("a phase ends before it begins");
  }
}

Power& TraceBuilder::power_of(DeviceIndex device) {
  if (device >= trace_.power.size()) trace_.power.resize(device + 1);
  return trace_.power[device];
}

// Splits are left out: the parts of the launches say the same.
void TraceBuilder::add_counter(JsonValue event) {
  const std::string_view counter = event.at("name").text();
  const bool is_power = counter == "power" || counter.starts_with("power of rank ");
  if (counter != "ready tasks" && counter != "memory" && !is_power) return;
  Sample sample{time(event.at("ts"))};
  event.at("args").for_each(
      JsonType::object, [&](JsonValue value) { sample.value += value.number(greatest_figure); });
  if (counter == "ready tasks") return trace_.ready_tasks.push_back(sample);

  const JsonValue process = event.at("pid");
  const std::uint64_t number = process.whole(first_device_process + most_devices - 1);
  if (number < first_device_process) process.reject("is not that of a device");
  const DeviceIndex owner = mention_device(static_cast<DeviceIndex>(number - first_device_process));
  if (is_power) {
    const double before = std::exchange(watts_[{owner, name(counter)}], sample.value);
    sample.value -= before;
    return power_of(owner).watts.push_back(sample);
  }
  if (owner >= trace_.memory.size()) trace_.memory.resize(owner + 1);
  trace_.memory[owner].push_back(sample);
}

}  // namespace hetra::trace
