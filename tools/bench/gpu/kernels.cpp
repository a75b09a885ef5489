// gpu_kernels: the generated kernels on the first GPU, plain and tuned, against its bandwidth.
#include <utility>

#include "cuda_calls.hpp"
#include "measure/trial.hpp"
#include "median.hpp"

namespace hetra::bench {
namespace {

// Each is far larger than a card's cache. The last four are bound by arithmetic.
constexpr std::pair<const char*, Index> gpu_cases[]{
    {"saxpy", 32'000'000},     {"transpose", 6000},  {"matvec", 8000},
    {"histogram", 64'000'000}, {"jacobi", 4000},     {"matmul", 1024},
    {"nbody", 16'384},         {"mandelbrot", 2048}, {"perlin", 2048}};

// The bytes that a copy within the card reads and writes in a second.
double copy_bandwidth() {
  constexpr std::size_t bytes = std::size_t{512} << 20;
  const GpuMemory from = gpu_memory(bytes);
  const GpuMemory to = gpu_memory(bytes);
  return 2.0 * bytes / median_seconds(11, [&] {
           check(cudaMemcpy(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice));
           check(cudaDeviceSynchronize());
         });
}

// Of one launch.
struct Timing {
  double seconds;
  Cost cost;
  std::string passes;
};

// The tuner's own times would not do, since it may have had only a part of the range. Fused
// launches would share their traffic.
Timing timed(const char* name, Index size, bool tunes) {
  Config config{.devices = "cuda:0", .cold = true, .tune = tunes, .tune_seconds = 5};
  config.fusion = false;
  measure::Trial trial(config, name, {.size = size});
  for (int repetition = 0; repetition < 2; ++repetition) trial.repetition();
  std::vector<double> times(5);
  for (double& time : times) time = trial.repetition().seconds / trial.problem().launches();
  trial.problem().check(trial.problem().result());
  return {median(times), trial.problem().launch_cost(),
          tunes ? trial.runtime().tunings().at(0).passes : ""};
}

bool time_tuned_kernels() {
  const double bandwidth = copy_bandwidth();
  fmt::print("A copy on the card moves {:.0f} GB/s.\n", 1e-9 * bandwidth);
  fmt::print("{:<12}{:>10}{:>10}{:>9}{:>14}  {}\n", "kernel", "plain us", "tuned us", "GFLOP/s",
             "of bandwidth", "passes");
  for (const auto& [name, size] : gpu_cases) {
    const Timing plain = timed(name, size, false);
    const Timing tuned = timed(name, size, true);
    const Cost cost = plain.cost;
    fmt::print("{:<12}{:>10.1f}{:>10.1f}{:>9.0f}{:>13.0f}%  {}\n", name, 1e6 * plain.seconds,
               1e6 * tuned.seconds, 1e-9 * cost.flops / tuned.seconds,
               100 * cost.bytes / tuned.seconds / bandwidth, tuned.passes);
    if (name == std::string_view("saxpy") || name == std::string_view("jacobi")) {
      print_target(fmt::format("untuned {} / copy bandwidth", name),
                   cost.bytes / plain.seconds / bandwidth, 0.85);
    }
  }
  return true;
}

}  // namespace
}  // namespace hetra::bench

int main() { return hetra::bench::run_on_gpu(hetra::bench::time_tuned_kernels); }
