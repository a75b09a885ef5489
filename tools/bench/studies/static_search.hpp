#pragma once

#include <hetra/config.hpp>
#include <hetra/kernels/problem.hpp>

#include <string>
#include <vector>

#include "measure/sample.hpp"

namespace hetra::studies {

struct KernelCase {
  std::string kernel;
  kernels::Options options;
};

struct SearchEffort {
  int grid_points = 500;  // at most
  int finalists = 3;
  double finest_step = 0.001;
};

// Its seconds, its joules, or their product.
double score_of(const measure::Sample& sample, Objective objective);

// The fixed shares with which a launch is best for the objective once its data has arrived. It
// tries every point of a grid of shares, and refines the best few.
std::vector<double> best_static_shares(Config config, const KernelCase& what,
                                       const SearchEffort& effort);

}  // namespace hetra::studies
