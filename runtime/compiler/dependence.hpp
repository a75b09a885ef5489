// Proofs that iterations do not interfere. Each answers false where it finds none.
#pragma once

#include <array>
#include <cstddef>

#include "compiler/reach.hpp"

namespace hetra::detail {

// Shrinks `domain` towards the points where every form can be zero. False if there are none.
bool solve(const std::array<Affine, 3>& forms, Domain& domain);

// Two accesses to one buffer touch the same element only within one iteration of the launch.
bool never_collide(const Instance& instance, std::size_t a, std::size_t b);

// However the range is cut along `dimension`, no chunk's written box meets another chunk's read or
// written box. Narrowed arguments are left out.
bool boxes_separate(const Instance& instance, std::size_t dimension);

}  // namespace hetra::detail
