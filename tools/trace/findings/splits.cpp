#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "trace/findings/findings.hpp"
#include "trace/limits.hpp"
#include "trace/tally.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::int64_t launches_to_learn = 4;

struct Imbalance {
  Time loss = 0;
  DeviceIndex last = none;  // to finish
};

// How much sooner the launch would have ended, had its devices ended together at the speeds that
// they showed. One that had other work to do meanwhile could not have helped.
Imbalance imbalance_of(const Activity& activity, TaskIndex task) {
  const Trace& trace = activity.trace;
  std::map<DeviceIndex, Interval> spans;
  for (const std::uint32_t place : activity.slices[task]) {
    const Slice& slice = trace.slices[place];
    Interval& span = spans.try_emplace(activity.device_of(slice), slice.time).first->second;
    span.end = std::max(span.end, slice.time.end);
  }
  if (spans.size() < 2) return {};
  const auto [last, last_span] =
      *std::ranges::max_element(spans, {}, [](const auto& entry) { return entry.second.end; });
  double total_rate = 0;
  double spare_work = 0;
  for (const std::uint32_t place : activity.parts[task]) {
    const Part& part = trace.parts[place];
    const auto span = spans.find(part.device);
    if (span == spans.end() || span->second.length() == 0) continue;
    const double rate = part.work / static_cast<double>(span->second.length());
    const Interval rest{span->second.end, last_span.end};
    const Time unused = rest.length() - activity.computing[part.device].within(rest);
    total_rate += rate;
    spare_work += rate * static_cast<double>(unused);
  }
  if (total_rate == 0) return {};
  return {std::min(static_cast<Time>(spare_work / total_rate), last_span.length()), last};
}

}  // namespace

Finding unbalanced_split(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  Tally names;
  std::vector<Time> caused(trace.devices.size());
  std::vector<std::int64_t> launches(trace.names.size());
  Time total = 0;
  Time while_learning = 0;
  std::vector<Interval> losses;  // launches may overlap
  for (const Slice& slice : trace.slices) {
    const TaskIndex task = slice.task;
    if (&slice != &trace.slices[evidence.activity.slices[task].front()]) continue;
    const bool is_early = ++launches[trace.tasks[task].name] <= launches_to_learn;
    if (evidence.activity.parts[task].size() < 2) continue;
    const auto [loss, last] = imbalance_of(evidence.activity, task);
    if (loss == 0) continue;
    names.add(trace.tasks[task].name, loss);
    caused[last] = capped_sum(caused[last], loss);
    total = capped_sum(total, loss);
    if (is_early) while_learning = capped_sum(while_learning, loss);
    losses.push_back({trace.tasks[task].ended - loss, trace.tasks[task].ended});
  }
  const Time loss = Coverage(std::move(losses)).length();
  const auto slowest = std::ranges::max_element(caused) - caused.begin();
  const std::string kernels = evidence.listed(names.longest_first());
  if (trace.split == "auto" && while_learning > total / 2) {
    return {"learning_split", loss,
            fmt::format("The split of {} was still being learned: in the first launches, other "
                        "devices waited for {}, which cost {}.",
                        kernels, trace.devices[slowest].id, evidence.of_run(loss)),
            "Nothing may be wrong: look at a longer run, or a second one, which starts from the "
            "cache (a simulation does not)."};
  }
  return {"unbalanced_split", loss,
          fmt::format("The split of {} is unbalanced: other devices wait for {}, which costs {}.",
                      kernels, trace.devices[slowest].id, evidence.of_run(loss)),
          trace.split == "auto" ? "Where work is uneven, declare it with cost(), or try --split "
                                  "dynamic. --explain shows the forecasts."
                                : "Try --split auto, which learns the devices' speeds, or give "
                                  "that device a smaller share."};
}

}  // namespace hetra::trace
