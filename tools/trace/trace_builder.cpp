// The header, and the values that events are made of.
#include "trace/trace_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "trace/limits.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::uint64_t known_version = 1;

Device device_of(JsonValue entry) {
  Device device{printable(entry.at("id").text()), std::string(entry.text_or_empty("name"))};
  const std::uint64_t most_units = device.id == "cpu" ? most_device_lanes : 1 << 30;
  device.units = static_cast<int>(entry.at("units").whole(most_units));
  if (const auto roof = entry.find("roof")) {
    device.roof = {roof->at("flops").number(greatest_figure),
                   roof->at("single_flops").number(greatest_figure),
                   roof->at("bytes").number(greatest_figure)};
  }
  return device;
}

}  // namespace

void TraceBuilder::set_header(JsonValue header) {
  const std::uint64_t version = header.at("version").whole(greatest_whole);
  if (version != known_version) {
    throw BadValue(fmt::format("the trace has format version {}, and this hetra reads version {}",
                               version, known_version));
  }
  if (!trace_.devices.empty()) throw BadValue("there is a second header");
  trace_.program = header.text_or_empty("program");
  trace_.scheduler = header.text_or_empty("scheduler");
  trace_.split = header.text_or_empty("split");
  trace_.platform = header.text_or_empty("platform");
  if (const auto window = header.find("window")) {
    trace_.window = static_cast<std::uint64_t>(window->number(1e19));
  }

  const JsonValue devices = header.at("devices");
  devices.for_each(JsonType::list, [&](JsonValue entry) {
    if (trace_.devices.size() == most_devices) {
      devices.reject(fmt::format("has more than {}", most_devices));
    }
    trace_.devices.push_back(device_of(entry));
  });
  const auto cpu = std::ranges::find(trace_.devices, "cpu", &Device::id);
  if (cpu == trace_.devices.end()) devices.reject("lacks the CPU");
  trace_.cpu = static_cast<DeviceIndex>(cpu - trace_.devices.begin());
}

Time TraceBuilder::time(JsonValue microseconds) {
  const Time time = std::llround(1000 * microseconds.number(latest_time / 1e3));
  latest_ = std::max(latest_, time);
  return time;
}

Interval TraceBuilder::span(JsonValue event) {
  const Time start = time(event.at("ts"));
  const JsonValue duration = event.at("dur");
  const Time end = start + time(duration);
  if (end > latest_time) duration.reject("ends after " + duration_text(latest_time));
  latest_ = std::max(latest_, end);
  return {start, end};
}

Interval TraceBuilder::since(JsonValue event) {
  const JsonValue start = event.at("args").at("since");
  const Interval interval{time(start), time(event.at("ts"))};
  if (interval.length() < 0) start.reject("is later than 'ts'");
  return interval;
}

NameIndex TraceBuilder::name(std::string_view text) {
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  const auto index = static_cast<NameIndex>(names_.size());
  names_.emplace(text, index);
  return index;
}

TaskIndex TraceBuilder::task(JsonValue id) {
  const std::uint64_t number = id.whole(greatest_whole);
  const auto [entry, is_new] = tasks_.try_emplace(number, trace_.tasks.size());
  if (is_new) {
    trace_.tasks.push_back({.id = number});
    known_.push_back(Known::mentioned);
  }
  return entry->second;
}

std::uint32_t TraceBuilder::rank(JsonValue number) {
  const auto index = static_cast<std::uint32_t>(number.whole(most_device_lanes - 1));
  trace_.ranks = std::max(trace_.ranks, index + 1);
  return index;
}

DeviceIndex TraceBuilder::device(JsonValue place) {
  return mention_device(static_cast<DeviceIndex>(place.whole(most_devices - 1)));
}

DeviceIndex TraceBuilder::mention_device(DeviceIndex index) {
  if (index > last_device_) {
    last_device_ = index;
    last_device_line_ = line_;
  }
  return index;
}

LaneIndex TraceBuilder::lane(JsonValue tid, std::initializer_list<Role> roles) const {
  const std::uint64_t number = tid.whole(greatest_whole);
  const auto found = lanes_.find(number);
  if (found == lanes_.end()) tid.reject(fmt::format("is {}, an undeclared lane", number));
  if (std::ranges::find(roles, trace_.lanes[found->second].role) == roles.end()) {
    tid.reject(fmt::format("is {}, a lane whose role does not fit this event", number));
  }
  return found->second;
}

}  // namespace hetra::trace
