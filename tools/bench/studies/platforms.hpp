// The true figures of the simulated platforms. A study may know them, although no policy does.
#pragma once

#include <hetra/config.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/temporary_directory.hpp"

namespace hetra::studies {

struct GpuFigures {
  double gflops = 0;
  double gb_per_s = 0;
  double memory_gib = 0;
  double launch_us = 0;
  double items = 0;
  double link_gb_per_s = 0;
  double link_us = 10;
};

struct PlatformFigures {
  std::string name;
  int cores = 1;
  double gflops_per_core = 0;
  double gb_per_s = 0;
  std::vector<GpuFigures> gpus;
  bool built_in = true;
  bool has_caches = false;  // of 2 MiB for each core, and 40 MiB for each GPU
};

// The three that Hetra has built in, and `slow-link`.
std::span<const PlatformFigures> known_platforms();
// Null for any other name.
const PlatformFigures* find_platform(std::string_view name);

struct Slowdown {
  std::size_t device = 0;  // the CPU is 0, and the GPUs follow
  double at = 0;           // seconds
  double speed = 1;
};

// A platform file, which lasts as long as this does.
class PlatformFile {
 public:
  explicit PlatformFile(const PlatformFigures& figures, std::optional<Slowdown> slowdown = {});

  std::string path() const { return folder_.path() / "platform.json"; }

 private:
  measure::TemporaryDirectory folder_;
};

// For a dry run on `platform`, a name or a file, that starts with no models and leaves none.
Config planning_on(const std::string& platform);

}  // namespace hetra::studies
