// The schedulers on the tile Cholesky graph. Times are virtual.
#pragma once

#include <hetra/box.hpp>

#include "measure/sample.hpp"
#include "studies/platforms.hpp"

namespace hetra::studies {

// The target for heft's makespan over the lower bound.
constexpr double most_over_bound = 1.15;

// Neither counts copies, launches or the bandwidth of memory.
struct LowerBound {
  double work = 0;           // all the flops over the sum of the devices' rates
  double critical_path = 0;  // with each task on the fastest device

  double seconds() const { return work > critical_path ? work : critical_path; }
};

LowerBound cholesky_bound(const PlatformFigures& platform, Index size, Index block);

// Both start with the matrix on the host.
struct Factorisations {
  measure::Sample first;   // with no models
  measure::Sample second;  // with those that the first left
};

Factorisations factorise(Config config, const std::string& scheduler, Index size, Index block);

}  // namespace hetra::studies
