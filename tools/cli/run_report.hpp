// The parts of a report that every timed command has.
#pragma once

#include <hetra/runtime.hpp>

#include <functional>
#include <span>

#include "measure/sample.hpp"
#include "report.hpp"

namespace hetra::cli {

Field seconds_field(double seconds);
Field gflops_field(double flops, double seconds);

// Searching takes a launch of its own, which should not be the one that is timed.
std::optional<int> repetitions(const Runtime& runtime, std::optional<int> asked);

// Adds the ranks, their messages, each device's part in a repetition, and what was tuned. All ranks
// call it.
Report with_devices(Runtime& runtime, std::span<const measure::Sample> samples, Report report,
                    const std::function<std::string_view(DeviceKind)>& format_on = {});

}  // namespace hetra::cli
