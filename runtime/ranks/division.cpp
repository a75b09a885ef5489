#include "ranks/division.hpp"

#include <fmt/core.h>

#include <array>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

Box3 touched_by(const Touches& touches, std::size_t argument, const Box3& chunk) {
  const Touch touch = touches.touch(argument, chunk);
  Box3 all;
  for (const Box3& box : touch.writes.empty() ? touch.reads : touch.writes) all = hull(all, box);
  return shifted(all, touches.access_of(argument)->box.lo);
}

Box3 point_at(const Extent3& at) { return shifted({{}, {1, 1, 1}}, at); }

// Any division gives the right result. This one moves no output if footprints rise with the index.
class Divider {
 public:
  Divider(const Touches& touches, const Box3& range, std::size_t argument,
          const Directory& directory)
      : touches_(touches),
        argument_(argument),
        owners_(directory.ownership(touches.access_of(argument)->box)) {
    for (int d = 0; d < 3; ++d) {
      granules_[d] = range.extent()[d] > 1 && touches.separable(d) ? touches.granule(d) : 0;
    }
  }

  RankBoxes divide(const Box3& range) {
    RankBoxes portions;
    // Each turn takes a corner off a box, and leaves at most one box for each dimension.
    for (std::vector rest{range}; !rest.empty();) {
      Box3 box = rest.back();
      rest.pop_back();
      const RankBox& home = home_of(box.lo);
      for (int d = 0; d < 3; ++d) {
        Box3 beyond = box;
        beyond.lo[d] = box.hi[d] = end_within(home.box, box, d);
        if (!beyond.empty()) rest.push_back(beyond);
      }
      const RankId rank = home.rank == no_rank ? owners_.front().rank : home.rank;
      if (portions.empty() || portions.back().rank != rank || !absorb(portions.back().box, box)) {
        portions.push_back({box, rank});
      }
    }
    return portions;
  }

 private:
  // The middle, so that a halo shifts nothing. Empty if the iteration does not touch the argument.
  Box3 target_of(const Extent3& iteration) const {
    Box3 box = touched_by(touches_, argument_, point_at(iteration));
    if (box.empty()) return box;
    for (int d = 0; d < 3; ++d) box.lo[d] += (box.hi[d] - box.lo[d] - 1) / 2;
    return point_at(box.lo);
  }

  // Portions are mostly asked for in their order.
  const RankBox& home_of(const Extent3& iteration) {
    const Box3 target = target_of(iteration);
    while (!contains(owners_[latest_].box, target)) latest_ = (latest_ + 1) % owners_.size();
    return owners_[latest_];
  }

  Index end_within(const Box3& home, const Box3& box, int d) const {
    const Index granule = granules_[d];
    if (granule == 0) return box.hi[d];
    const auto stays = [&](Index granules) {
      Extent3 iteration = box.lo;
      iteration[d] += granules * granule;
      return contains(home, target_of(iteration));
    };
    Index inside = 0;
    Index outside = (box.extent()[d] - 1) / granule + 1;
    const auto narrow = [&](Index at) {
      if (inside < at && at < outside) (stays(at) ? inside : outside) = at;
    };
    // Most kernels move on by one element for each iteration.
    const Index guess = (home.hi[d] - target_of(box.lo).lo[d] - 1) / granule + 1;
    narrow(std::min(guess, outside) - 1);
    narrow(guess);
    while (outside - inside > 1) narrow(inside + (outside - inside) / 2);
    return std::min(box.hi[d], box.lo[d] + outside * granule);
  }

  const Touches& touches_;
  std::size_t argument_;
  RankBoxes owners_;
  std::size_t latest_ = 0;
  std::array<Index, 3> granules_{};  // 0: it cannot be cut there
};

}  // namespace

RankBoxes divide_by_owners(const Touches& touches, const Box3& range, std::size_t argument,
                           const Directory& directory) {
  return Divider(touches, range, argument, directory).divide(range);
}

bool varies(const Touches& touches, const Box3& range, std::size_t argument) {
  return touched_by(touches, argument, point_at(range.lo)) != touched_by(touches, argument, range);
}

std::string flaw_in(const Ownership<3>& portions, const Box3& whole, int dimensions, int ranks) {
  const Extent3 back{-whole.lo[0], -whole.lo[1], -whole.lo[2]};
  BoxMap<bool> covered(whole.extent());
  Index elements = 0;
  for (const auto& [box, rank] : portions) {
    if (rank < 0 || rank >= ranks) {
      return fmt::format("{} is given to rank {}, but the ranks are 0 to {}",
                         describe(box, dimensions), rank, ranks - 1);
    }
    if (!contains(whole, box)) {
      return fmt::format("{} does not lie inside {}", describe(box, dimensions),
                         describe(whole, dimensions));
    }
    elements += box.size();
    if (portions.size() == 1) break;
    bool overlaps = false;
    covered.update(shifted(box, back), [&](const Box3& /*piece*/, bool& is_covered) {
      overlaps = std::exchange(is_covered, true) || overlaps;
    });
    if (overlaps) return fmt::format("{} overlaps an earlier portion", describe(box, dimensions));
  }
  if (elements == whole.size()) return {};
  return fmt::format("the portions cover {} of {} elements", elements, whole.size());
}

}  // namespace hetra::detail
