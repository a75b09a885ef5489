#pragma once

#include <hetra/detail/box3.hpp>

#include <span>

#include "compiler/reach.hpp"

namespace hetra::detail {

// Whether it can be shown that these exact stores to a view leave no element of `box` out.
bool cover(std::span<const Reach> stores, const Extent3& extent, const Box3& box);

}  // namespace hetra::detail
