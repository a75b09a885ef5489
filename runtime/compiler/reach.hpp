// Which elements each access of a kernel reaches, given the arguments of a launch.
#pragma once

#include <hetra/detail/box3.hpp>

#include <array>
#include <cstddef>
#include <vector>

#include "compiler/access_plan.hpp"
#include "compiler/estimate.hpp"
#include "ir.hpp"

namespace hetra::detail {

// The iterations, of the launch and of inner loops, in which a block runs.
struct Region {
  Domain domain{};
  bool possible = true;  // false: it never runs
  bool certain = true;   // it runs at every point of `domain`
};

// One access, over some box of iterations.
struct Reach : Region {
  std::array<Estimate, 3> indices{};  // in the view's coordinates, not clipped

  // Whether it touches exactly what the indices' forms give over the domain.
  bool exact() const;
  // The same access over fewer iterations, with nothing evaluated again.
  Reach restricted(const Box3& chunk) const;
  // The elements of a view that it may touch.
  Box3 box(const Extent3& extent) const;
};

// An argument of a launch, as far as indices can depend on it.
struct Actual {
  const void* buffer = nullptr;  // null for a scalar, and for a private copy
  Extent3 origin;                // of the view in its buffer
  Extent3 extent;
  std::vector<Index> values;  // of those components of a scalar that the accesses depend on
  bool narrowed = false;
};

// A kernel with the arguments of one launch.
struct Instance {
  const ir::Kernel* kernel = nullptr;
  Box3 range;
  std::vector<Actual> arguments;
  std::vector<Reach> whole;  // for each access, over all of `range`

  const AccessPlan::Access& access(std::size_t a) const { return kernel->accesses->accesses[a]; }
  const Actual& view_of(std::size_t a) const { return arguments[access(a).argument]; }

  // For each access, over a box that is not empty.
  std::vector<Reach> evaluate(const Box3& iterations) const;
};

}  // namespace hetra::detail
