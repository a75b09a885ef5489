#pragma once

#include "commands.hpp"
#include "runs/dense_sweep.hpp"

namespace hetra::cli {

// Adds the table of --block sweep, and draws it if there is a --plot.
void add_sweep(Report& report, const dense_runs::Sweep& sweep, double flops,
               const DenseOptions& options, const Config& config);

}  // namespace hetra::cli
