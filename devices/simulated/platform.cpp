#include "simulated/platform.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <system_error>

namespace hetra::detail {
namespace {

struct Draw {
  double idle;
  double busy;
};

Platform built_in(std::string name, int cores, double gflops_per_core, double gb_per_s, Draw draw,
                  std::vector<SimulatedGpu> gpus) {
  return {std::move(name),
          cores,
          {.flops = gflops_per_core * 1e9,
           .bandwidth = gb_per_s * 1e9 / cores,
           .watts = Watts::of(draw.idle, draw.busy, cores)},
          std::move(gpus)};
}

SimulatedGpu card(double gflops, double gb_per_s, std::size_t gib, double launch_us, double items,
                  double link_gb_per_s, Draw draw) {
  SimulatedGpu gpu{DeviceKind::cuda,
                   {gflops * 1e9, gb_per_s * 1e9, launch_us * 1e-6, items},
                   gib << 30,
                   link_gb_per_s * 1e9};
  gpu.processor.watts = Watts::of(draw.idle, draw.busy);
  return gpu;
}

}  // namespace

Platform load_platform(const std::string& name_or_file) {
  const std::string& name = name_or_file;
  if (name == "laptop")
    return built_in(name, 4, 30, 40, {5, 35}, {card(150, 200, 4, 15, 20'000, 6, {5, 60})});
  if (name == "workstation") {
    return built_in(name, 16, 40, 80, {30, 200},
                    {card(5000, 900, 24, 8, 100'000, 24, {25, 350}),
                     card(600, 450, 8, 10, 50'000, 12, {15, 170})});
  }
  if (name == "node") {
    return built_in(name, 64, 40, 400, {100, 400},
                    std::vector(4, card(30'000, 3000, 80, 5, 250'000, 50, {70, 700})));
  }
  if (std::error_code error; !std::filesystem::exists(name, error) && !error) {
    throw FileError(
        fmt::format("simulate: '{}' is neither a file nor one of laptop, workstation, node", name));
  }
  return read_platform(name);
}

}  // namespace hetra::detail
