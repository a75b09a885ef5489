#include "measure.hpp"

#include <hetra/runtime.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace hetra::cli {
namespace {

Table shares_between(const std::vector<DeviceInfo>& devices, const std::vector<DeviceUsage>& before,
                     const std::vector<DeviceUsage>& after) {
  double total = 0;
  for (std::size_t i = 0; i < devices.size(); ++i) total += after[i].work - before[i].work;
  Table table{"devices"};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    // The shares add up to 1 even where there was nothing to do.
    const double share = total > 0 ? (after[i].work - before[i].work) / total : i == 0 ? 1 : 0;
    table.rows.push_back(
        {{"id", devices[i].id()},
         {"kind", std::string(name_of(devices[i].kind))},
         {"share", share, fmt::format("{:.1f}%", 100 * share)},
         byte_field("bytes_received", after[i].bytes_received - before[i].bytes_received),
         {"name", devices[i].name}});
  }
  return table;
}

}  // namespace

Measurement measure(Runtime& runtime, std::optional<int> repeat,
                    const std::function<void()>& submit) {
  const auto run_once = [&] {
    const auto start = std::chrono::steady_clock::now();
    submit();
    runtime.wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (repeat) run_once();
  const auto before = runtime.usage();
  std::vector<double> times(static_cast<std::size_t>(repeat.value_or(1)));
  std::ranges::generate(times, run_once);
  std::ranges::sort(times);
  return {(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2,
          shares_between(runtime.devices(), before, runtime.usage())};
}

Field seconds_field(double seconds) { return {"seconds", seconds, fmt::format("{:.4g}", seconds)}; }

}  // namespace hetra::cli
