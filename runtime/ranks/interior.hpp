// Lets a rank compute while the halos of a launch are on their way.
#pragma once

#include <span>
#include <vector>

#include "launch/touches.hpp"

namespace hetra::detail {

// A box that this rank is about to receive.
struct Arriving {
  const BufferHeader* buffer = nullptr;
  Box3 box;
};

// Cuts a portion into its interior, which needs none of those boxes, and then the rims around it.
// It stays whole if it is small, or if its interior would be.
std::vector<Box3> interior_first(const Submission& submission, const Touches& touches,
                                 const Box3& portion, std::span<const Arriving> arriving);

}  // namespace hetra::detail
