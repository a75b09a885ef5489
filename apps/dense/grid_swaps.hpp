#pragma once

#include "strips.hpp"

namespace hetra::dense {

// Exchanges rows in those columns by a panel's pivots. If it `solves`, the panel's rows there are
// then divided by the panel's unit lower triangle, as LU needs.
template <class T>
void swap_on_grid(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                  const Part<T>& a, const Buffer<Pivot>& pivots, Span panel, Span cols,
                  bool solves);

}  // namespace hetra::dense
