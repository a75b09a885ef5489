#include "measure/roofline.hpp"

#include <hetra/hetra.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "measure/sample.hpp"

namespace hetra::measure {
namespace {

// Enough independent chains to hide a multiply-add's latency, and few enough for 16 registers.
constexpr std::size_t chains = 12;
constexpr int chain_length = 24;
constexpr double flops_of_item = 2.0 * chains * (chain_length + 1);
constexpr Index most_items = Index{1} << 25;  // 256 MiB of doubles, which no cache holds

// Unrolled by the language, since a compiler vectorises only the innermost loop.
template <int Steps>
auto advanced(const auto& factor, const auto&... chain) {
  if constexpr (Steps == 0) {
    return (chain + ...);
  } else {
    return advanced<Steps - 1>(factor, (chain * factor + factor)...);
  }
}

template <std::size_t... Chain>
auto sum_of_chains(const auto& start, const auto& factor, std::index_sequence<Chain...> /*all*/) {
  return advanced<chain_length>(factor, (start + static_cast<int>(Chain + 1))...);
}

constexpr Kernel peak{"peak", [](auto i, auto factor, auto x) {
                        x[i] = sum_of_chains(x[i], factor, std::make_index_sequence<chains>());
                      }};
constexpr Kernel clear{"clear", [](auto i, auto x) { x[i] = 0; }};
// It writes what it has read, so a cache fetches no line that the count leaves out.
constexpr Kernel stream{"stream", [](auto i, auto x, auto y) { y[i] += x[i]; }};

// The first run also compiles, and others may be disturbed: a roof is the best.
double least_seconds(Runtime& runtime, const std::function<void()>& launch) {
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 6; ++run) least = std::min(least, sample_of(runtime, launch).seconds);
  return least;
}

template <class T>
Buffer<T> zeros(Runtime& runtime, Index size) {
  Buffer<T> buffer = runtime.buffer<T>(size);
  runtime.parallel_for(size, clear, out(buffer));
  return buffer;
}

// The range grows until the launch's own cost no longer counts.
template <class T>
double peak_flops(Runtime& runtime, Index most) {
  for (Index size = std::min<Index>(1 << 18, most);; size *= 4) {
    const Buffer<T> x = zeros<T>(runtime, size);
    const double seconds =
        least_seconds(runtime, [&] { runtime.parallel_for(size, peak, T{0.5}, inout(x)); });
    if (seconds > 5e-3 || 4 * size > most)
      return flops_of_item * static_cast<double>(size) / seconds;
  }
}

double bandwidth(Runtime& runtime, Index size) {
  const Buffer<float> x = zeros<float>(runtime, size);
  const Buffer<float> y = zeros<float>(runtime, size);
  return 3.0 * sizeof(float) * static_cast<double>(size) /
         least_seconds(runtime, [&] { runtime.parallel_for(size, stream, in(x), inout(y)); });
}

}  // namespace

std::optional<Roofline> measure_roofline(Config config, const std::string& id,
                                         const std::string& name, int units) {
  config = {.cache_dir = config.cache_dir, .cold = true, .on_warning = config.on_warning};
  config.devices = id;
  if (id == "cpu") config.cpus = units;
  std::unique_ptr<Runtime> runtime;
  try {
    runtime = std::make_unique<Runtime>(config);
  } catch (const UsageError&) {
    return std::nullopt;  // the device is absent
  }
  const DeviceInfo device = runtime->devices().front();
  if (device.name != name || device.compute_units != units) return std::nullopt;
  const auto room = static_cast<Index>(std::min(device.memory / 4, device.largest_allocation));
  const Index most = std::min<Index>(most_items, room / Index{sizeof(double)});
  return Roofline{device.has_double ? peak_flops<double>(*runtime, most) : 0,
                  peak_flops<float>(*runtime, most), bandwidth(*runtime, 2 * most)};
}

}  // namespace hetra::measure
