// Which rank runs which part of a launch.
#pragma once

#include <hetra/ownership.hpp>

#include <string>

#include "launch/touches.hpp"
#include "ranks/directory.hpp"

namespace hetra::detail {

// Gives each iteration to the owner of what it touches in one argument, as far as the range can be
// cut. `directory` is that argument's, and its first element has an owner.
RankBoxes divide_by_owners(const Touches& touches, const Box3& range, std::size_t argument,
                           const Directory& directory);

// Whether the iterations touch different parts of this argument, so that it can guide a division.
bool varies(const Touches& touches, const Box3& range, std::size_t argument);

// Why these are not portions of `whole` among that many ranks; empty if they are.
std::string flaw_in(const Ownership<3>& portions, const Box3& whole, int dimensions, int ranks);

}  // namespace hetra::detail
