// Time loops of many shapes, written as a user would, and their times on simulated platforms.
#pragma once

#include <hetra/hetra.hpp>

#include <array>
#include <string_view>

namespace hetra::studies {

// The state of one loop on n x n grids.
class TimeLoop {
 public:
  static constexpr std::array<std::string_view, 18> names{
      "jacobi",    "wave",     "maxwell",   "hydro",      "hydro_ahead", "shrinking",
      "temporary", "residual", "multigrid", "transposed", "watched",     "red_black",
      "v_cycle",   "front",    "collapse",  "periodic",   "wrapped",     "species"};

  // Throws UsageError for an unknown name.
  TimeLoop(Runtime& runtime, std::string_view name, Index n);

  void run(int steps);
  // All that the steps have computed.
  std::vector<double> result();

 private:
  using Grid = Buffer<double, 2>;

  Grid new_grid(Index n, int seed);
  void jacobi_step();
  void wave_step();
  void maxwell_step();
  void hydro_step();
  void shrinking_step();
  void temporary_step();
  void residual_step();
  void multigrid_step();
  void transposed_step();
  void watched_step();
  void red_black_step();
  void v_cycle_step();
  void front_step();
  void collapse_step();
  void periodic_step();
  void wrapped_step();
  void species_step();

  Runtime& rt_;
  const Index n_;
  const Box<2> interior_;
  const bool reads_time_step_;
  void (TimeLoop::*step_)() = nullptr;
  int steps_ = 0;
  std::vector<double> memory_;  // that a grid wraps
  std::vector<Grid> grids_;
  Buffer<double> scalar_;
  double total_ = 0;  // of what the host has read
};

// Virtual seconds for each of `steps` steps, after `warm_up` others.
double seconds_for_each_step(const Config& config, std::string_view loop, Index n, int warm_up,
                             int steps);

}  // namespace hetra::studies
