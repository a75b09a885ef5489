#include "compiler/stencil.hpp"

#include <algorithm>
#include <utility>

namespace hetra::detail {
namespace {

constexpr Index largest_stencil_factor = Index{1} << 28;
constexpr Index largest_stencil_index = Index{1} << 32;
constexpr Index largest_stencil_offset = Index{1} << 60;
constexpr Index longest_arm = 16;

StencilAccess access_from(const Reach& reach, const AccessPlan::Access& planned, const Box3& box) {
  StencilAccess access{.array = planned.argument, .writes = planned.writes, .box = box};
  for (int d = 0; d < 3; ++d) {
    const auto own = static_cast<std::size_t>(d);
    access.iterations.lo[d] = static_cast<Index>(reach.domain[own].lo);
    access.iterations.hi[d] = static_cast<Index>(reach.domain[own].hi) + 1;

    Affine inner = reach.indices[own].form;  // what is left without the launch's indices
    bool is_modest = true;
    for (std::size_t s = 0; s < launch_symbols; ++s) {
      is_modest = is_modest && magnitude(inner.factors[s]) <= largest_stencil_factor;
      access.factors[own][static_cast<int>(s)] =
          static_cast<Index>(std::exchange(inner.factors[s], 0));
    }
    Interval offsets = inner.over(reach.domain);
    if (!is_modest || access.factors[own] == Extent3{} ||
        !Interval{-largest_stencil_offset, largest_stencil_offset}.contains(offsets)) {
      access.factors[own] = {};
      offsets = {box.lo[d], box.hi[d] - 1};
    }
    access.offsets.lo[d] = static_cast<Index>(offsets.lo);
    access.offsets.hi[d] = static_cast<Index>(offsets.hi) + 1;
  }
  return access;
}

bool are_arms_of_one_stencil(const StencilAccess& a, const StencilAccess& b) {
  if (a.array != b.array || a.writes != b.writes || a.factors != b.factors) return false;
  const Extent3 both = hull(a.offsets, b.offsets).extent();
  for (int d = 0; d < 3; ++d) {
    if (both[d] > a.offsets.extent()[d] + b.offsets.extent()[d] + longest_arm) return false;
  }
  return a.iterations == b.iterations;
}

}  // namespace

bool can_have_stencil(const Box3& range) {
  constexpr Index far = largest_stencil_index;
  return contains({{-far, -far, -far}, {far, far, far}}, range);
}

std::optional<Stencil> stencil_of(const Instance& instance) {
  if (!can_have_stencil(instance.range)) return std::nullopt;
  Stencil stencil;
  for (std::size_t a = 0; a < instance.whole.size(); ++a) {
    const Box3 box = instance.whole[a].box(instance.view_of(a).extent);
    if (instance.view_of(a).buffer == nullptr || box.empty()) continue;
    const StencilAccess access = access_from(instance.whole[a], instance.access(a), box);
    const auto same = std::ranges::find_if(stencil, [&](const StencilAccess& other) {
      return are_arms_of_one_stencil(other, access);
    });
    if (same == stencil.end()) {
      stencil.push_back(access);
    } else {
      same->box = hull(same->box, access.box);
      same->offsets = hull(same->offsets, access.offsets);
    }
  }
  return stencil;
}

}  // namespace hetra::detail
