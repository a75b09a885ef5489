#include "probes.hpp"

#include <hetra/hetra.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace hetra::roofline {
namespace {

// Enough independent chains to hide a multiply-add's latency, and few enough for 16 registers.
constexpr std::size_t chains = 12;
constexpr int chain_length = 24;
constexpr double flops_of_item = 2.0 * chains * (chain_length + 1);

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
constexpr Kernel stream{"stream", [](auto i, auto x) { x[i] += 1; }};
constexpr Kernel touch{"touch", [](auto i, auto x) { x[i] = 1; }};

// A simulated device takes the time of what is declared.
auto each_item(double flops, double bytes) {
  return cost([=](const Box<1>& chunk) {
    const auto items = static_cast<double>(chunk.size());
    return Cost{flops * items, bytes * items};
  });
}

// The first run also compiles, and others may be disturbed: a roof is the best. Runs go on for
// `patience`, since a real device that was idle, or that is shared, is slow for a while.
double least_seconds(Runtime& runtime, int runs, const std::function<void()>& submit,
                     double patience = 0) {
  const double end = runtime.config().dry_run ? 0 : runtime.seconds() + patience;
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs || runtime.seconds() < end; ++run) {
    runtime.wait();
    const double start = runtime.seconds();
    submit();
    runtime.wait();
    least = std::min(least, runtime.seconds() - start);
  }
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
double peak_flops(Runtime& runtime, Index most_bytes) {
  const Index most = most_bytes / Index{sizeof(T)};
  for (Index size = std::min<Index>(1 << 14, most);; size *= 4) {
    const Buffer<T> x = zeros<T>(runtime, size);
    const auto launch = [&] {
      runtime.parallel_for(size, peak, T{0.5}, inout(x), each_item(flops_of_item, 2 * sizeof(T)));
    };
    if (least_seconds(runtime, 3, launch) > 3e-3 || 4 * size > most) {
      return flops_of_item * static_cast<double>(size) / least_seconds(runtime, 8, launch, 0.4);
    }
  }
}

// The buffer grows to `most_bytes`, unless a pass over less is already too slow to be a cache's.
double bandwidth(Runtime& runtime, Index most_bytes) {
  for (Index bytes = std::min(Index{1} << 21, most_bytes);;
       bytes = std::min(8 * bytes, most_bytes)) {
    const Buffer<float> x = zeros<float>(runtime, bytes / Index{sizeof(float)});
    const auto launch = [&] {
      runtime.parallel_for(x.size(), stream, inout(x), each_item(1, 2 * sizeof(float)));
    };
    if (bytes == most_bytes || least_seconds(runtime, 2, launch) > 0.05) {
      return 2 * static_cast<double>(bytes) / least_seconds(runtime, 8, launch);
    }
  }
}

// From pageable memory, which is what a program wraps.
double link_bandwidth(Runtime& runtime, Index bytes) {
  const Buffer<float> x = runtime.buffer<float>(bytes / Index{sizeof(float)});
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 4; ++run) {
    runtime.parallel_for(x.size(), clear, out(x), on(DeviceKind::cpu));
    least = std::min(least, least_seconds(runtime, 1, [&] {
                       runtime.parallel_for(1, touch, inout(x, halo(x.size())), cost(Cost{}));
                     }));
  }
  return static_cast<double>(bytes) / least;
}

double task_seconds(Runtime& runtime, bool is_cpu) {
  constexpr int tasks = 50;
  const auto nothing = [](const auto&... /*arguments*/) {};
  const Buffer<float> x = zeros<float>(runtime, 1);
  return least_seconds(runtime, 3,
                       [&] {
                         for (int i = 0; i < tasks; ++i) {
                           auto task = runtime.submit(
                               "nothing", Variants{cpu(nothing), cuda(nothing), opencl(nothing)},
                               inout(x), cost(Cost{}));
                           // Among several devices, a task is placed only once the one before it
                           // has ended.
                           if (!is_cpu) task.get();
                         }
                       }) /
         tasks;
}

// More than the caches hold, and no more, since the program may be short of memory.
Index probe_bytes(const DeviceInfo& device) {
  const Index wanted = device.runs_on_host ? Index{device.compute_units} << 26 : Index{1} << 30;
  const auto room = static_cast<Index>(std::min(device.memory / 4, device.largest_allocation));
  return std::min(room, std::clamp(wanted, Index{1} << 27, Index{1} << 30));
}

}  // namespace

Roofline measured(const Config& config, const DeviceInfo& device) {
  const bool is_cpu = device.kind == DeviceKind::cpu;
  Runtime runtime({.devices = device.id(),
                   .cpus = is_cpu ? device.compute_units : config.cpus,
                   .cache_dir = config.cache_dir,
                   .cold = true,
                   .simulate = config.simulate,
                   .dry_run = device.simulated,
                   .alone = true,
                   .on_warning = config.on_warning});
  const Index bytes = probe_bytes(device);
  return {device,
          device.has_double ? peak_flops<double>(runtime, bytes) : 0,
          peak_flops<float>(runtime, bytes),
          bandwidth(runtime, bytes),
          is_cpu ? 0 : link_bandwidth(runtime, std::min(bytes, Index{1} << 26)),
          task_seconds(runtime, is_cpu)};
}

}  // namespace hetra::roofline
