// What a launch costs on the CPU beside an OpenMP loop, and that no cost grows faster than its job.
#include <hetra/hetra.hpp>

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <thread>
#include <vector>

namespace {

using namespace hetra;

constexpr int rounds = 21;

constexpr Kernel increment{"increment", [](auto i, auto x) { x[i] += 1; }};
constexpr Kernel relax{
    "relax", [](auto i, auto j, auto from, auto to, auto change) {
      const auto mean = (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)) / 4;
      to(i, j) = mean;
      change[0] = k::max(change[0], k::abs(mean - from(i, j)));
    }};

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(const std::function<double()>& sample, int count = rounds) {
  std::vector<double> samples(static_cast<std::size_t>(count));
  std::ranges::generate(samples, sample);
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

[[gnu::noinline]] double relax_by_hand(Index n, const double* from, double* to) {
  const Index row = n + 2;
  double change = 0;
#pragma omp parallel for reduction(max : change)
  for (Index i = 1; i <= n; ++i) {
#pragma omp simd reduction(max : change)
    for (Index at = i * row + 1; at <= i * row + n; ++at) {
      const double mean = (from[at - row] + from[at + row] + from[at - 1] + from[at + 1]) / 4;
      const double step = std::abs(mean - from[at]);
      to[at] = mean;
      change = step > change ? step : change;
    }
  }
  return change;
}

// A thousand boxes of 16 x 16, each with its own buffers.
double shared_over_single_launches(const Config& config) {
  constexpr Kernel smooth{
      "smooth", [](auto i, auto j, auto from, auto to) {
        to(i, j) = (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1)) / 4;
      }};
  Runtime rt(config);
  const std::vector boxes(1000, Box<2>{{1, 1}, {17, 17}});
  std::vector<Buffer<double, 2>> from, to;
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    from.push_back(rt.buffer<double>(Extent{18, 18}));
    to.push_back(rt.buffer<double>(Extent{18, 18}));
  }
  return median_of([&] {
    const double shared = seconds_of([&] {
      rt.parallel_for(per_box(boxes), smooth, in(from), out(to));
      rt.wait();
    });
    return shared / seconds_of([&] {
             for (std::size_t box = 0; box < boxes.size(); ++box)
               rt.parallel_for(boxes[box], smooth, in(from[box]), out(to[box]));
             rt.wait();
           });
  });
}

// Each side's threads spin for a while after its last loop, and must not take the other's cores.
void let_threads_sleep() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

double stencil_over_openmp(Index n) {
  const int steps = static_cast<int>(40'000'000 / (n * n));
  const Extent grid{n + 2, n + 2};
  std::vector<double> from(static_cast<std::size_t>(grid.size()), 1.0);
  std::vector<double> to = from;
  Runtime runtime({.devices = "cpu"});
  auto a = runtime.buffer<double>(grid);
  auto b = runtime.buffer<double>(grid);
  const auto change = runtime.buffer<double>(1);
  runtime.fill(a, 1);
  runtime.fill(b, 1);
  double total = 0;
  const double ratio = median_of([&] {
    let_threads_sleep();
    const double by_hand = seconds_of([&] {
      for (int step = 0; step < steps; ++step, from.swap(to))
        total += relax_by_hand(n, from.data(), to.data());
    });
    let_threads_sleep();
    return seconds_of([&] {
             for (int step = 0; step < steps; ++step, std::swap(a, b)) {
               runtime.fill(change, 0);
               runtime.parallel_for(Box<2>{{1, 1}, {n + 1, n + 1}}, relax, in(a), out(b),
                                    reduce(change, maximum));
               total += runtime.host_view(in(change))[0];
             }
           }) /
           by_hand;
  });
  if (total != 0) throw Error("a uniform grid has changed");
  return ratio;
}

double microseconds_of_small_launch() {
  constexpr int launches = 20'000;
  Runtime runtime({.devices = "cpu"});
  const auto x = runtime.buffer<double>(8);
  runtime.fill(x, 0);
  return 1e6 / launches * median_of([&] {
           return seconds_of([&] {
             for (int i = 0; i < launches; ++i) runtime.parallel_for(8, increment, inout(x));
             runtime.wait();
           });
         });
}

void launch_on_slices(Runtime& runtime, Index count) {
  const auto x = runtime.buffer<double>(16 * count);
  std::ranges::fill(runtime.host_view(out(x)), 0.0);
  for (Index i = 0; i < 2 * count; ++i)
    runtime.parallel_for(16, increment, inout(x.slice(i % count * 16, i % count * 16 + 16)));
  runtime.host_view(in(x));
}

void launch_under_names(Runtime& runtime, Index count) {
  static int names = 0;
  const auto x = runtime.buffer<double>(8);
  runtime.fill(x, 0);
  for (Index i = 0; i < count; ++i) {
    const std::string name = fmt::format("kernel {}", ++names);
    runtime.parallel_for(8, Kernel{name, [](auto at, auto y) { y[at] += 1; }}, inout(x));
  }
}

void wrap_columns(Runtime& runtime, Index count) {
  std::vector<double> matrix(static_cast<std::size_t>(16 * count));
  std::vector<Buffer<double, 2>> columns;
  columns.reserve(static_cast<std::size_t>(count));
  for (Index i = 0; i < count; ++i)
    columns.push_back(runtime.wrap(matrix.data() + i, Extent{16, 1}, Strides{count}));
}

void rows_then_columns(Runtime& runtime, Index count) {
  const auto matrix = runtime.buffer<char>(Extent{count, count});
  const auto nothing = [](auto /*view*/) {};
  for (Index i = 0; i < count; ++i) runtime.submit("row", nothing, out(matrix.slice(i, i + 1)));
  for (Index i = 0; i < count; ++i)
    runtime.submit("column", nothing, in(matrix.slice(Box<2>{{0, i}, {count, i + 1}})));
}

void print_growth(std::string_view name, const Config& config, void (*program)(Runtime&, Index)) {
  const auto at = [&](Index count) {
    return median_of(
        [&] {
          Runtime runtime(config);
          return seconds_of([&] {
            program(runtime, count);
            runtime.wait();
          });
        },
        5);
  };
  const double small = at(2000);
  const double large = at(20'000);
  fmt::print("{:<40} {:7.1f} ms for 2,000, {:7.1f} ms for 20,000: {:.1f} times\n", name,
             1e3 * small, 1e3 * large, large / small);
}

}  // namespace

int main() try {
  fmt::print("a launch of 8 items: {:.2f} us\n", microseconds_of_small_launch());
  for (const Index n : {128, 512})
    fmt::print("a {0} x {0} stencil whose maximum is read at each step: {1:.2f} of OpenMP's time\n",
               n, stencil_over_openmp(n));
  const Config cpu{.devices = "cpu"};
  for (const char* const device : {"cpu", "opencl"}) {
    fmt::print("1000 small boxes on {}: per_box takes {:.2f} of the time of single launches\n",
               device, shared_over_single_launches({.devices = device}));
  }
  print_growth("launches on slices", cpu, launch_on_slices);
  print_growth("launches on slices, simulated GPU", {.devices = "cuda:0", .simulate = "node"},
               launch_on_slices);
  print_growth("kernel names", cpu, launch_under_names);
  print_growth("strided wraps", cpu, wrap_columns);
  print_growth("rows, then columns", cpu, rows_then_columns);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
