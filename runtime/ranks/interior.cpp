#include "ranks/interior.hpp"

#include <algorithm>

#include "memory/buffer_state.hpp"

namespace hetra::detail {
namespace {

// Below this, two more launches cost about as much as the wait that they would save.
constexpr Index least_items_to_cut = Index{1} << 16;

bool needs_any(const Submission& submission, const Touches& touches, const Box3& chunk,
               std::span<const Arriving> arriving) {
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access == nullptr || std::ranges::count(arriving, access->buffer, &Arriving::buffer) == 0)
      continue;
    const Touch touch = touches.touch(i, chunk);
    for (const auto* boxes : {&touch.reads, &touch.writes}) {
      for (const Box3& box : *boxes) {
        const auto meets = [&](const Arriving& each) {
          return each.buffer == access->buffer && overlap(each.box, shifted(box, access->box.lo));
        };
        if (std::ranges::any_of(arriving, meets)) return true;
      }
    }
  }
  return false;
}

std::vector<Box3> with_rims(const Box3& interior, Box3 rest) {
  std::vector parts{interior};
  for (int d = 0; d < 3; ++d) {
    Box3 below = rest;
    Box3 above = rest;
    rest.lo[d] = below.hi[d] = interior.lo[d];
    rest.hi[d] = above.lo[d] = interior.hi[d];
    for (const Box3& rim : {below, above}) {
      if (!rim.empty()) parts.push_back(rim);
    }
  }
  return parts;
}

}  // namespace

std::vector<Box3> interior_first(const Submission& submission, const Touches& touches,
                                 const Box3& portion, std::span<const Arriving> arriving) {
  if (arriving.empty() || portion.size() < least_items_to_cut) return {portion};
  const auto is_free = [&](const Box3& box) {
    return !box.empty() && !needs_any(submission, touches, box, arriving);
  };
  for (const Index rims_across : {64, 8}) {
    Box3 interior = portion;
    for (int d = 0; d < 3; ++d) {
      // The range has been cut there already, so it can be.
      const Index length = portion.extent()[d];
      if (length == submission.call.range.extent()[d]) continue;
      const Index granule = touches.granule(d);
      const Index rim = (length / rims_across / granule + 1) * granule;
      interior.lo[d] += rim;
      interior.hi[d] = portion.lo[d] + (length - rim) / granule * granule;
    }
    if (!is_free(interior)) continue;
    for (int d = 0; d < 3; ++d) {
      for (const auto side : {&Box3::lo, &Box3::hi}) {
        Box3 wider = interior;
        (wider.*side)[d] = (portion.*side)[d];
        if (wider != interior && is_free(wider)) interior = wider;
      }
    }
    return with_rims(interior, portion);
  }
  return {portion};
}

}  // namespace hetra::detail
