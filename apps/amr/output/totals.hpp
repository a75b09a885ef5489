#pragma once

#include <hetra/amr/snapshot.hpp>
#include <hetra/runtime.hpp>

namespace hetra::amr {

// Of each component over level 0, of which the ranks have their own grids. It is added up grid by
// grid, so that it has the same bits for any number of ranks.
std::vector<double> coarsest_totals(Runtime& runtime, const Snapshot& own);

}  // namespace hetra::amr
