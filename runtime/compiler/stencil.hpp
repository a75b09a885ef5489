// The accesses of a launch in the plain form that passes over chains of launches work with.
#pragma once

#include <optional>
#include <vector>

#include "compiler/reach.hpp"

namespace hetra::detail {

// Iteration i may touch the elements of `box` whose index along dimension e is the sum of
// factors[e][d] * i[d] over all d, plus a number from offsets.lo[e] to just below offsets.hi[e].
// An index that cannot be followed has no factors, and offsets that span all that it may reach.
struct StencilAccess {
  std::size_t array = 0;  // an argument of the launch; in a chain, a buffer's number
  bool writes = false;
  Box3 iterations;  // those in which it may happen
  Box3 box;
  std::array<Extent3, 3> factors{};
  Box3 offsets;
};

using Stencil = std::vector<StencilAccess>;

// False if the range lies so far from zero that sums of products could overflow.
bool can_have_stencil(const Box3& range);

// The arms of a stencil become one access, and reduced arguments are left out.
std::optional<Stencil> stencil_of(const Instance& instance);

}  // namespace hetra::detail
