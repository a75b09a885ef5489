// Turns events, in any order, into a Trace.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/json_value.hpp"
#include "trace/trace.hpp"

namespace hetra::trace {

class TraceBuilder {
 public:
  // These two throw BadValue. The header may come last.
  void set_header(JsonValue header);
  void add_event(JsonValue event, std::uint64_t line);

  // Throws FileError for what shows only in the whole.
  Trace finish(const std::filesystem::path& file) &&;

 private:
  // A trace that is cut off may mention a task without saying more.
  enum class Known : std::uint8_t { mentioned, ran, described, join };

  struct Edge {
    TaskIndex task;
    TaskIndex predecessor;
  };
  struct PhaseEnds {
    std::optional<Time> start;
    std::optional<Time> end;
    NameIndex name = none;
  };
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>{}(text);
    }
  };

  // trace_events.cpp
  void add_lane(JsonValue event);
  void add_slice(JsonValue event);
  void describe(TaskIndex index, JsonValue args, NameIndex name, Time ended);
  void add_submission(JsonValue event);
  void add_join(JsonValue event);
  void add_wait(JsonValue event);
  void add_stall(JsonValue event);
  void add_transfer(JsonValue event);
  void add_message(JsonValue event);
  void add_eviction(JsonValue event);
  void add_phase(JsonValue event);
  void add_counter(JsonValue event);
  Power& power_of(DeviceIndex device);
  void add_relations(TaskIndex index, JsonValue args);

  // trace_builder.cpp
  Time time(JsonValue microseconds);
  Interval span(JsonValue event);
  Interval since(JsonValue event);
  NameIndex name(std::string_view text);
  TaskIndex task(JsonValue id);
  std::uint32_t rank(JsonValue number);
  DeviceIndex device(JsonValue place);
  DeviceIndex mention_device(DeviceIndex index);
  LaneIndex lane(JsonValue tid, std::initializer_list<Role> roles) const;

  // trace_finishing.cpp
  void check_devices(const std::filesystem::path& file) const;
  void check_overlaps(const std::filesystem::path& file) const;
  void complete_tasks();
  void complete_edges();
  void complete_phases();
  void sort_by_time();

  Trace trace_;
  std::vector<Known> known_;  // for each task
  std::vector<Edge> edges_;
  std::map<std::uint64_t, PhaseEnds> phases_;
  std::unordered_map<std::string, NameIndex, TextHash, std::equal_to<>> names_;
  std::unordered_map<std::uint64_t, TaskIndex> tasks_;
  std::unordered_map<std::uint64_t, LaneIndex> lanes_;
  // The latest watts of each counter. Until the end, a sample holds only the change.
  std::map<std::pair<DeviceIndex, NameIndex>, double> watts_;
  std::uint64_t device_lanes_ = 0;
  std::uint64_t events_ = 0;
  std::uint64_t line_ = 0;
  Time latest_ = 0;
  DeviceIndex last_device_ = 0;  // that an event names, and where it first does
  std::uint64_t last_device_line_ = 0;
};

}  // namespace hetra::trace
