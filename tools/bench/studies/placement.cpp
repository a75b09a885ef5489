#include "studies/placement.hpp"

#include <algorithm>
#include <cmath>

#include "measure/trial.hpp"

namespace hetra::studies {

LowerBound cholesky_bound(const PlatformFigures& platform, Index size, Index block) {
  double total = platform.cores * platform.gflops_per_core;
  double fastest = platform.gflops_per_core;  // a task gets one core
  for (const GpuFigures& gpu : platform.gpus) {
    total += gpu.gflops;
    fastest = std::max(fastest, gpu.gflops);
  }
  // In thirds of a block's cube, potrf is 1, trsm and syrk are 3, and gemm is 6. The longest path
  // is a potrf, then a trsm and a gemm for each step, and at the end a trsm, syrk and potrf.
  const Index whole_tiles = size / block;
  const auto thirds = static_cast<double>(whole_tiles < 2 ? whole_tiles : 9 * whole_tiles - 10);
  return {std::pow(size, 3) / 3 / (total * 1e9), thirds * std::pow(block, 3) / 3 / (fastest * 1e9)};
}

Factorisations factorise(Config config, const std::string& scheduler, Index size, Index block) {
  config.scheduler = scheduler;
  measure::Trial trial(config, "cholesky", {.size = size, .block = block});
  return {trial.repetition(), trial.repetition()};
}

}  // namespace hetra::studies
