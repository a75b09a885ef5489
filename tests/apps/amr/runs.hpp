// Small runs of the single vortex, and how their results compare.
#pragma once

#include <cmath>

#include "amr/problems/standard_case.hpp"
#include "runs/amr.hpp"
#include "support/catch.hpp"

namespace hetra::test {

// Three levels, of which the middle one crosses the domain's edge.
inline amr::Example small_case(int dimensions, Index steps) {
  amr::Example small = amr::standard_case(dimensions);
  small.settings.domain.n_cell = {16, 16, 4};
  small.settings.levels.assign(3, {.blocking_factor{4, 4, 4}, .max_grid_size{8, 8, 8}});
  small.advection.phierr = {1.01, 1.3};
  small.max_step = steps;
  return small;
}

inline amr::Outcome run_on(const Config& config, const amr::Example& given) {
  Runtime runtime(config);
  return run_case(runtime, given);
}

inline amr::Snapshot on_cpu(const amr::Example& given) {
  return run_on({.devices = "cpu"}, given).last;
}

inline void check_close(const amr::Snapshot& actual, const amr::Snapshot& expected) {
  REQUIRE(actual.levels.size() == expected.levels.size());
  CHECK(actual.progress.cell_updates == expected.progress.cell_updates);
  std::size_t wrong = 0;
  for (std::size_t level = 0; level < actual.levels.size(); ++level) {
    const auto& grids = expected.levels[level].grids;
    REQUIRE(actual.levels[level].grids.size() == grids.size());
    for (std::size_t i = 0; i < grids.size(); ++i) {
      const amr::Snapshot::Grid& own = actual.levels[level].grids[i];
      REQUIRE(own.cells == grids[i].cells);
      REQUIRE(own.values.size() == grids[i].values.size());
      for (std::size_t n = 0; n < own.values.size(); ++n) {
        wrong += std::abs(own.values[n] - grids[i].values[n]) < 1e-12 ? 0 : 1;
      }
    }
  }
  CHECK(wrong == 0);
}

}  // namespace hetra::test
