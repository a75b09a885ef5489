#include "studies/platforms.hpp"

#include <hetra/file.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace hetra::studies {
namespace {

std::string platform_text(const PlatformFigures& figures, std::optional<Slowdown> slowdown) {
  const auto extras_of = [&](std::size_t device) {
    std::string text;
    if (figures.has_caches)
      text = fmt::format(R"(, "cache_mib": {})", device == 0 ? 2 * figures.cores : 40);
    if (!slowdown || slowdown->device != device) return text;
    return text + fmt::format(R"(, "slowdowns": [{{"at": {}, "speed": {}}}])", slowdown->at,
                              slowdown->speed);
  };
  std::vector<std::string> gpus;
  gpus.reserve(figures.gpus.size());
  for (const GpuFigures& gpu : figures.gpus) {
    gpus.push_back(fmt::format(R"({{"gflops": {}, "gb_per_s": {}, "memory_gib": {}, )"
                               R"("launch_us": {}, "items": {}, "link_gb_per_s": {}, )"
                               R"("link_us": {}{}}})",
                               gpu.gflops, gpu.gb_per_s, gpu.memory_gib, gpu.launch_us, gpu.items,
                               gpu.link_gb_per_s, gpu.link_us, extras_of(gpus.size() + 1)));
  }
  return fmt::format(R"({{"name": "{}", "gpus": [{}], )"
                     R"("cpu": {{"cores": {}, "gflops_per_core": {}, "gb_per_s": {}{}}}}})",
                     figures.name, fmt::join(gpus, ", "), figures.cores, figures.gflops_per_core,
                     figures.gb_per_s, extras_of(0));
}

}  // namespace

std::span<const PlatformFigures> known_platforms() {
  static const std::vector<PlatformFigures> platforms{
      {"laptop", 4, 30, 40, {{150, 200, 4, 15, 20'000, 6}}},
      {"workstation", 16, 40, 80, {{5000, 900, 24, 8, 100'000, 24}, {600, 450, 8, 10, 50'000, 12}}},
      {"node", 64, 40, 400, std::vector<GpuFigures>(4, {30'000, 3000, 80, 5, 250'000, 50})},
      // A fast card on one lane of PCIe.
      {"slow-link", 8, 30, 40, {{2000, 600, 16, 10, 50'000, 0.5, 100}}, false}};
  return platforms;
}

const PlatformFigures* find_platform(std::string_view name) {
  const auto platforms = known_platforms();
  const auto found = std::ranges::find(platforms, name, &PlatformFigures::name);
  return found == platforms.end() ? nullptr : &*found;
}

PlatformFile::PlatformFile(const PlatformFigures& figures, std::optional<Slowdown> slowdown) {
  replace_file(path(), [&](std::ostream& file) { file << platform_text(figures, slowdown); });
}

Config planning_on(const std::string& platform) {
  Config config{.cold = true, .simulate = platform, .dry_run = true};
  config.seed = Config::from_environment().seed;
  return config;
}

}  // namespace hetra::studies
