// Kernels that are slow in themselves.
#include <fmt/core.h>

#include "trace/findings/findings.hpp"
#include "trace/text.hpp"

namespace hetra::trace {
namespace {

// Good code reaches about a third of a roofline, and scalar code seldom an eighth.
constexpr double attainable = 1.0 / 3;
constexpr double far_below = 1.0 / 8;
// Anything shorter is mostly the cost of starting it.
constexpr Time shortest_rated = 50'000;

std::string_view verdict_on(CpuCode code) {
  switch (code) {
    case CpuCode::vectorised:
      return " Its CPU code is vectorised.";
    case CpuCode::partly_vectorised:
      return " Some of the loops in its CPU code are not vectorised.";
    case CpuCode::scalar:
      return " Its CPU code is not vectorised.";
    case CpuCode::unoptimised:
      return " Its CPU code was compiled without optimisation.";
    default:
      return " Whether its CPU code is vectorised cannot be told.";
  }
}

std::string_view advice_on(CpuCode code, bool is_on_cpu) {
  if (!is_on_cpu) return "Try --tune, and let neighbouring iterations touch neighbouring elements.";
  if (code == CpuCode::unoptimised) return "Build with -O2.";
  if (code == CpuCode::vectorised)
    return "Let the launch's last index run along the buffers' last dimension, and look for "
           "subnormal numbers and for pages that are touched for the first time.";
  return "Put `#pragma GCC unroll N` before short plain loops in its body. Calls such as k::exp, "
         "atomics and computed indices into local arrays also keep a kernel scalar; g++ "
         "-fopt-info-vec-missed names the cause.";
}

}  // namespace

std::vector<Finding> slow_kernels(const Evidence& evidence) {
  const Trace& trace = evidence.trace();
  std::vector<Finding> findings;
  for (const KernelTime& kernel : evidence.analysis.kernels) {
    const double part = kernel.of_roofline();
    if (part == 0 || part >= far_below || kernel.busy / kernel.tasks < shortest_rated) continue;
    const Time time = kernel.rated_busy / evidence.activity.lanes[kernel.device];
    const bool is_on_cpu = kernel.device == trace.cpu;
    findings.push_back({"slow_kernel", scaled(time, 1 - part / attainable),
                        fmt::format("{} runs at {} of the roofline of {}, and takes {}.{}",
                                    in_quotes(trace.names[kernel.name]), percent_text(part),
                                    trace.devices[kernel.device].id, evidence.of_run(time),
                                    is_on_cpu ? verdict_on(kernel.cpu_code) : ""),
                        std::string(advice_on(kernel.cpu_code, is_on_cpu))});
  }
  return findings;
}

}  // namespace hetra::trace
