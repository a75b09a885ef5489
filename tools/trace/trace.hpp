// A trace in memory. docs/trace-format.md describes its file.
#pragma once

#include <hetra/device.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::trace {

using Time = std::int64_t;  // nanoseconds since the runtime started

// Places in the vectors of a Trace.
using NameIndex = std::uint32_t;
using TaskIndex = std::uint32_t;
using LaneIndex = std::uint32_t;
using DeviceIndex = std::uint32_t;
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

constexpr std::uint64_t device_bit(DeviceIndex device) { return std::uint64_t{1} << device; }

struct Interval {
  Time start = 0;
  Time end = 0;

  Time length() const { return end - start; }
};

// Each a second.
struct Roof {
  double flops = 0;
  double single_flops = 0;
  double bytes = 0;
};

struct Device {
  std::string id;
  std::string name;
  int units = 1;
  std::optional<Roof> roof;
};

enum class Role : std::uint8_t { thread, worker, compute, copy, compiler };
inline constexpr std::array<std::string_view, 5> role_names{"thread", "worker", "compute", "copy",
                                                            "compiler"};

struct Lane {
  std::string name;
  Role role = Role::thread;
  DeviceIndex device = none;  // none for a thread
  std::uint32_t rank = 0;
};

enum class Status : std::uint8_t { ran, failed, skipped, unfinished };
inline constexpr std::array<std::string_view, 4> status_names{"ran", "failed", "skipped",
                                                              "unfinished"};

enum class CpuCode : std::uint8_t { unknown, vectorised, partly_vectorised, scalar, unoptimised };
inline constexpr std::array<std::string_view, 5> cpu_code_names{
    "unknown", "vectorised", "partly vectorised", "scalar", "unoptimised"};

// Or a join, which has only its predecessors and perhaps a parent.
struct Task {
  std::uint64_t id = 0;
  NameIndex name = none;  // none for a join
  TaskIndex parent = none;
  LaneIndex thread = none;  // none for a child
  Status status = Status::ran;
  bool single = false;
  CpuCode cpu_code = CpuCode::unknown;
  std::uint64_t devices = 0;  // a bit for each that may run it
  Time submitted = 0;
  Time ready = 0;
  Time ended = 0;  // its body

  bool is_join() const { return name == none; }
};

// A task's body, or one of its chunks, on a worker or an accelerator.
struct Slice {
  Interval time;
  TaskIndex task = none;
  LaneIndex lane = none;
  NameIndex range = none;  // of a launch's chunk
};

// What one device did of a launch, or of a task with variants or a declared cost.
struct Part {
  TaskIndex task = none;
  DeviceIndex device = none;
  double work = 0;
  double flops = 0;  // this and the next are 0 unless declared
  double bytes = 0;
  double counted_flops = 0;  // this and the next are from the body, where nothing is declared
  double counted_bytes = 0;
};

enum class WaitKind : std::uint8_t { all, future, host_view, window };
inline constexpr std::array<std::string_view, 4> wait_names{"wait", "future", "host view",
                                                            "window"};

struct Wait {
  Interval time;
  WaitKind kind = WaitKind::all;
  LaneIndex thread = none;  // the program waits, or
  TaskIndex task = none;    // this task does
  TaskIndex awaited = none;
};

enum class StallKind : std::uint8_t { data, compilation };
inline constexpr std::array<std::string_view, 2> stall_names{"data", "compilation"};

struct Stall {
  Interval time;
  StallKind kind = StallKind::data;
  TaskIndex task = none;
  DeviceIndex device = none;
};

struct Transfer {
  Interval time;
  LaneIndex lane = none;
  NameIndex name = none;
  DeviceIndex from = none;
  DeviceIndex to = none;
  std::uint64_t bytes = 0;
  std::uint64_t buffer = 0;
  std::uint64_t buffer_bytes = 0;
  // A message between ranks goes from the CPU to the CPU, and its lane is the receiver's.
  std::uint32_t sender = none;
};

struct Compilation {
  Interval time;
  LaneIndex lane = none;
  NameIndex name = none;
};

struct Eviction {
  Time time = 0;
  DeviceIndex device = none;
  NameIndex name = none;
  std::uint64_t bytes = 0;
  std::uint64_t buffer = 0;
};

struct Phase {
  Interval time;
  NameIndex name = none;
};

struct Sample {
  Time time = 0;
  double value = 0;
};

struct Power {
  // Empty if a meter is missing, and for a device that the CPU's meter includes.
  std::optional<double> joules() const;

  std::vector<Sample> watts;  // each holds until the next
  std::string why_none;
};

struct Failure {
  TaskIndex task = none;
  std::string error;
};

// Every index is valid or, where its comment allows that, `none`. Whatever has a time is sorted by
// its start, tasks aside, and parts by their task.
struct Trace {
  std::string program;
  std::string scheduler;
  std::string split;
  std::string platform;  // empty unless simulated
  std::uint64_t window = 0;
  std::uint32_t ranks = 1;
  bool is_cut_off = false;

  std::vector<Device> devices;
  DeviceIndex cpu = 0;
  std::vector<Lane> lanes;
  std::vector<std::string> names;

  std::vector<Task> tasks;
  std::vector<std::size_t> first_edge;  // one more than there are tasks
  std::vector<TaskIndex> edges;
  std::vector<Slice> slices;
  std::vector<Part> parts;
  std::vector<Failure> failures;
  std::vector<Wait> waits;
  std::vector<Stall> stalls;
  std::vector<Transfer> transfers;
  std::vector<Compilation> compilations;
  std::vector<Eviction> evictions;
  std::vector<Phase> phases;
  std::vector<Sample> ready_tasks;
  std::vector<std::vector<Sample>> memory;  // bytes, for each device
  std::vector<Power> power;                 // for each device

  // Of all devices.
  Energy energy() const;

  std::span<const TaskIndex> predecessors(TaskIndex task) const {
    return std::span(edges).subspan(first_edge[task], first_edge[task + 1] - first_edge[task]);
  }
};

// Throws FileError, which names the cause. A file that is cut off is read as far as it goes.
Trace read_trace(const std::filesystem::path& file);

}  // namespace hetra::trace
