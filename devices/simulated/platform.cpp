#include "simulated/platform.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <system_error>

namespace hetra::detail {
namespace {

Platform built_in(std::string name, int cores, double gflops_per_core, double gb_per_s,
                  std::vector<SimulatedGpu> gpus) {
  return {std::move(name), cores, {gflops_per_core * 1e9, gb_per_s * 1e9 / cores}, std::move(gpus)};
}

SimulatedGpu card(double gflops, double gb_per_s, std::size_t gib, double launch_us, double items,
                  double link_gb_per_s) {
  return {DeviceKind::cuda,
          {gflops * 1e9, gb_per_s * 1e9, launch_us * 1e-6, items},
          gib << 30,
          link_gb_per_s * 1e9};
}

}  // namespace

Platform load_platform(const std::string& name_or_file) {
  const std::string& name = name_or_file;
  if (name == "laptop") return built_in(name, 4, 30, 40, {card(150, 200, 4, 15, 20'000, 6)});
  if (name == "workstation") {
    return built_in(name, 16, 40, 80,
                    {card(5000, 900, 24, 8, 100'000, 24), card(600, 450, 8, 10, 50'000, 12)});
  }
  if (name == "node") {
    return built_in(name, 64, 40, 400, std::vector(4, card(30'000, 3000, 80, 5, 250'000, 50)));
  }
  if (std::error_code error; !std::filesystem::exists(name, error) && !error) {
    throw FileError(
        fmt::format("simulate: '{}' is neither a file nor one of laptop, workstation, node", name));
  }
  return read_platform(name);
}

}  // namespace hetra::detail
