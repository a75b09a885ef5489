#include "timing.hpp"

#include <fmt/core.h>

namespace hetra::cli {

Field seconds_field(double seconds) { return {"seconds", seconds, fmt::format("{:.4g}", seconds)}; }

Field gflops_field(double flops, double seconds) {
  const double gflops = flops > 0 ? 1e-9 * flops / seconds : 0;
  return {"gflops", gflops, fmt::format("{:.{}f}", gflops, gflops < 10 ? 3 : 1)};
}

Table devices_table(std::span<const DeviceInfo> devices, std::span<const measure::Sample> samples) {
  const std::vector<double> shares = measure::typical(samples).shares();
  Table table{"devices"};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    std::uint64_t received = 0;
    for (const measure::Sample& sample : samples) received += sample.parts[i].bytes_received;
    table.rows.push_back({{"id", devices[i].id()},
                          {"kind", std::string(name_of(devices[i].kind))},
                          {"share", shares[i], fmt::format("{:.1f}%", 100 * shares[i])},
                          byte_field("bytes_received", received),
                          {"name", devices[i].name}});
  }
  return table;
}

}  // namespace hetra::cli
