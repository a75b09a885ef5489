// What follows from a trace. docs/profiling.md defines each figure.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace hetra::trace {

struct CriticalPath {
  Time length = 0;
  std::vector<TaskIndex> tasks;  // in order, without joins
  std::vector<Time> times;       // what each of them adds
};

// The tasks of one name among some, and the time that they account for.
struct NamedTime {
  NameIndex name = none;
  std::int64_t tasks = 0;
  Time time = 0;
};

struct Bound {
  std::string kind;  // "critical path", "work", "link" or "submission"
  std::string of;    // the device or link that sets it, if one does
  Time time = 0;
};

enum class Cause : std::uint8_t {
  dependency,
  data,
  submission,
  compilation,
  scheduling,
  other_ranks
};
inline constexpr std::array<std::string_view, 6> cause_names{
    "dependency", "data", "submission", "compilation", "scheduling", "other_ranks"};

// Summed over its lanes, so busy and idle add up to the makespan times `lanes`.
struct DeviceTime {
  int lanes = 1;  // the CPU's workers; an accelerator counts as one
  Time busy = 0;
  std::array<Time, cause_names.size()> idle{};
  double share = 0;  // of the work

  Time idle_for(Cause cause) const { return idle[static_cast<std::size_t>(cause)]; }
};

// The tasks of one name on one device.
struct KernelTime {
  NameIndex name = none;
  DeviceIndex device = none;
  std::int64_t tasks = 0;
  Time busy = 0;  // summed over lanes
  // Of those tasks that declare a cost:
  Time declared_busy = 0;
  double flops = 0;
  double bytes = 0;
  bool single = false;
  // Of those whose cost is declared or counted, if the device's roofline is known:
  Time rated_busy = 0;
  double least_busy = 0;                // that the roofline allows
  CpuCode cpu_code = CpuCode::unknown;  // the worst

  double of_roofline() const {
    return rated_busy > 0 ? least_busy / static_cast<double>(rated_busy) : 0;
  }
};

// One direction between two devices.
struct LinkTime {
  DeviceIndex from = none;
  DeviceIndex to = none;
  std::int64_t copies = 0;
  std::uint64_t bytes = 0;
  std::uint64_t hidden_bytes = 0;
  Time busy = 0;
};

struct RankTime {
  Time busy = 0;  // summed over its lanes
  std::int64_t messages_in = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
};

// The phases of one name.
struct PhaseTime {
  NameIndex name = none;
  std::int64_t count = 0;
  std::int64_t tasks = 0;  // submitted in them, and their descendants
  Time elapsed = 0;        // from each one's start until it and its tasks have ended
  Time busy = 0;
};

struct Finding {
  std::string kind;  // a fixed word for programs, such as "fine_tasks"
  Time at_stake = 0;
  std::string what;  // a sentence, with its figure
  std::string advice;
};

struct Analysis {
  Interval run;  // its length is the makespan
  std::int64_t tasks = 0;
  CriticalPath critical_path;
  std::vector<Bound> bounds;        // the highest first
  std::vector<DeviceTime> devices;  // as in the trace
  std::vector<KernelTime> kernels;  // the busiest first
  std::vector<LinkTime> links;
  std::vector<RankTime> ranks;
  std::vector<PhaseTime> phases;
  std::vector<Finding> findings;  // what matters most first
};

// Throws FileError if the dependencies form a cycle.
Analysis analyse(const Trace& trace);

// The longest first.
std::vector<NamedTime> by_name(const Trace& trace, const CriticalPath& path);

}  // namespace hetra::trace
