#include "ranks/division.hpp"

#include <algorithm>

#include "ranks/digest.hpp"

namespace hetra::detail {
namespace {

Box3 touched_by(const Touches& touches, std::size_t argument, const Box3& chunk) {
  const Touch touch = touches.touch(argument, chunk);
  Box3 all;
  for (const Box3& box : touch.writes.empty() ? touch.reads : touch.writes) all = hull(all, box);
  return shifted(all, touches.access_of(argument)->box.lo);
}

Box3 point_at(const Extent3& at) { return shifted({{}, {1, 1, 1}}, at); }

Extent3 place_of(const Division::Mapping& mapping, const Box3& range, const Extent3& iteration) {
  Extent3 place = mapping.origin;
  for (int d = 0; const auto& axis : mapping.axes) {
    place[axis.along] += axis.step * (iteration[d] - range.lo[d]);
    ++d;
  }
  return place;
}

// Any division gives the right result. This one moves no output if footprints rise with the index.
class Divider {
 public:
  Divider(const Touches& touches, const Box3& range, std::size_t argument)
      : touches_(touches), range_(range), argument_(argument) {
    for (int d = 0; d < 3; ++d) {
      granules_[d] = range.extent()[d] > 1 && touches.separable(d) ? touches.granule(d) : 0;
    }
  }

  // If the iterations step evenly through the argument, judged by a sample of them.
  std::optional<Division::Mapping> even_mapping() const {
    const Box3 first = target_of(range_.lo);
    if (first.empty()) return std::nullopt;
    Division::Mapping mapping{first.lo};
    Extent3 moves{};
    for (int d = 0; d < 3; ++d) {
      if (granules_[d] == 0) continue;
      Extent3 next = range_.lo;
      ++next[d];
      const Box3 second = target_of(next);
      for (int along = 0; along < 3; ++along) {
        const Index step = second.lo[along] - first.lo[along];
        if (step == 0) continue;
        if (step < 0 || ++moves[along] > 1) return std::nullopt;
        mapping.axes[static_cast<std::size_t>(d)] = {along, step, granules_[d]};
      }
    }
    for (const double part : {0.0, 0.31, 0.5, 0.77, 1.0}) {
      Extent3 iteration = range_.lo;
      for (int d = 0; d < 3; ++d) {
        const Index last = granules_[d] == 0 ? 0 : range_.extent()[d] - 1;
        iteration[d] += std::clamp(static_cast<Index>(part * static_cast<double>(last)),
                                   std::min<Index>(1, last), last);
      }
      if (target_of(iteration) != point_at(place_of(mapping, range_, iteration)))
        return std::nullopt;
    }
    return mapping;
  }

  // For any other launch. This looks at every owner.
  Ownership<3> list_portions(const Partition& owners) const {
    Ownership<3> portions;
    const Portion<3>* home = &owners.portions().front();
    // Each turn takes a corner off a box, and leaves at most one box for each dimension.
    for (std::vector rest{range_}; !rest.empty();) {
      Box3 box = rest.back();
      rest.pop_back();
      owners.for_each_meeting(target_of(box.lo), [&](const Portion<3>& found) { home = &found; });
      for (int d = 0; d < 3; ++d) {
        Box3 beyond = box;
        beyond.lo[d] = box.hi[d] = end_within(home->box, box, d);
        if (!beyond.empty()) rest.push_back(beyond);
      }
      portions.push_back({box, home->rank});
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
  Box3 range_;
  std::size_t argument_;
  Extent3 granules_{};  // 0: it cannot be cut there
};

}  // namespace

Division::Division(SharedPartition partition, const Box3& range, const Mapping& mapping, int rank)
    : partition_(std::move(partition)),
      range_(range),
      mapping_(mapping),
      digest_(Digest::of(partition_->digest(), range, point_at(mapping.origin))) {
  for (const auto& [along, step, granule] : mapping.axes)
    digest_ = Digest::of(digest_, along, step, granule);
  list_first(partition_->root());
  Extent3 middle;
  Extent3 last;
  for (int d = 0; d < 3; ++d) {
    const Index granule = mapping.axes[static_cast<std::size_t>(d)].granule;
    middle[d] = range.lo[d] + range.extent()[d] / 2 / granule * granule;
    last[d] = range.hi[d] - 1;
  }
  const Box3 reach = hull(point_at(mapping.origin), point_at(place_of(mapping, range, last)));
  partition_->for_each_meeting(reach, rank, [&](const Portion<3>& portion) {
    if (const Box3 box = iterations_in(portion.box); !box.empty()) own_.push_back(box);
  });
  partition_->for_each_meeting(point_at(place_of(mapping, range, middle)),
                               [&](const Portion<3>& each) { typical_ = iterations_in(each.box); });
}

void Division::list_first(Partition::Node node) {
  if (has_many()) return;
  const Box3 box = iterations_in(partition_->hull_of(node));
  if (box.empty()) return;
  if (node.is_leaf()) return first_.push_back({box, partition_->portions()[node.begin].rank});
  list_first(node.first_half());
  list_first(node.second_half());
}

Box3 Division::iterations_in(const Box3& box) const {
  Box3 iterations = range_;
  Box3 start = point_at(mapping_.origin);  // along the dimensions that no step moves in
  for (int d = 0; d < 3; ++d) {
    const Mapping::Axis& axis = mapping_.axes[static_cast<std::size_t>(d)];
    if (axis.step == 0) continue;
    // A granule goes where its first iteration lies.
    const auto first_from = [&](Index place) {
      const Index distance = std::max<Index>(0, place - mapping_.origin[axis.along]);
      const Index stride = axis.step * axis.granule;
      const Index steps = stride == 1 ? distance : (distance + stride - 1) / stride * axis.granule;
      return range_.lo[d] + std::min(steps, range_.hi[d] - range_.lo[d]);
    };
    iterations.lo[d] = first_from(box.lo[axis.along]);
    iterations.hi[d] = first_from(box.hi[axis.along]);
    start.lo[axis.along] = box.lo[axis.along];
    start.hi[axis.along] = box.hi[axis.along];
  }
  return overlap(start, box) ? iterations : Box3{};
}

RankId Division::runs_on() const {
  const RankId first = first_.front().rank;
  const bool is_alone = std::ranges::count(first_, first, &RankBox::rank) == std::ssize(first_);
  return is_alone && !has_many() ? first : several_ranks;
}

SharedDivision divide_by_owners(const Touches& touches, const Box3& range, std::size_t argument,
                                const Owners& owners, int rank) {
  const SharedPartition partition = owners.partition_over(touches.access_of(argument)->box);
  const Divider divider(touches, range, argument);
  if (const auto mapping = divider.even_mapping())
    return std::make_shared<const Division>(partition, range, *mapping, rank);
  return std::make_shared<const Division>(partition_of(divider.list_portions(*partition)), range,
                                          Division::Mapping::direct(range.lo), rank);
}

bool varies(const Touches& touches, const Box3& range, std::size_t argument) {
  return touched_by(touches, argument, point_at(range.lo)) != touched_by(touches, argument, range);
}

Box3 grown_within(const Box3& range, Box3 portion, Index overlap) {
  for (int d = 0; d < 3; ++d) {
    portion.lo[d] = std::max(range.lo[d], portion.lo[d] - overlap);
    portion.hi[d] = std::min(range.hi[d], portion.hi[d] + overlap);
  }
  return portion;
}

}  // namespace hetra::detail
