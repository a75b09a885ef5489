#include "halos.hpp"

#include <algorithm>
#include <optional>

#include "over_ranks.hpp"

namespace hetra::sparse {
namespace {

constexpr Index buckets_for_each_rank = 16;
// Sending this many elements in vain costs about as much as one more message.
constexpr Index least_gap = 512;

Box<1> common_part(const Box<1>& a, const Box<1>& b) {
  return {std::max(a.lo[0], b.lo[0]), std::min(a.hi[0], b.hi[0])};
}

Box<1> joint_hull(const Box<1>& a, const Box<1>& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.lo[0], b.lo[0]), std::max(a.hi[0], b.hi[0])};
}

// One hull for all would be all of x for a periodic grid.
std::vector<Box<1>> hulls_of(std::span<const std::int32_t> columns, Index cols, Index buckets) {
  if (columns.empty()) return {};
  int shift = 0;
  while (cols >> shift > buckets) ++shift;
  std::vector hulls(static_cast<std::size_t>((cols >> shift) + 1), Box<1>{cols, 0});
  for (const Index column : columns) {
    Box<1>& hull = hulls[column >> shift];
    hull = {std::min(hull.lo[0], column), std::max(hull.hi[0], column + 1)};
  }
  std::vector<Box<1>> merged;
  for (const Box<1>& hull : hulls) {
    if (hull.empty()) continue;
    if (merged.empty() || hull.lo[0] - merged.back().hi[0] >= least_gap) merged.push_back(hull);
    merged.back().hi = hull.hi;
  }
  return merged;
}

ColumnSpans checked_spans(Runtime& runtime, const CsrPattern& pattern,
                          const Ownership<1>& division) {
  const Box<1> own = division.empty() ? pattern.held_rows() : division[runtime.rank()].box;
  std::optional<ColumnSpans> spans;
  runtime.together([&] { spans.emplace(pattern, own); });
  return std::move(spans).value();
}

}  // namespace

Halos::Halos(Runtime& runtime, const CsrPattern& pattern, Ownership<1> division)
    : spans_(checked_spans(runtime, pattern, division)),
      rank_(runtime.rank()),
      division_(std::move(division)) {
  if (division_.empty()) return;
  const auto hulls_for = [&](const Portion<1>& portion) {
    return hulls_of(pattern.columns_in(portion.box), pattern.cols,
                    buckets_for_each_rank * runtime.ranks());
  };
  if (runtime.config().as_rank) {
    // Nobody answers, so it goes by those of the other ranks' rows that the matrix has.
    std::ranges::transform(division_, std::back_inserter(by_rank_), hulls_for);
  } else {
    by_rank_ = runtime.all_gather(hulls_for(division_[rank_]));
  }
  hull_tree_.resize(by_rank_.size());
  for (const std::vector<Box<1>>& boxes : by_rank_)
    hull_tree_.push_back(boxes.empty() ? Box<1>{} : joint_hull(boxes.front(), boxes.back()));
  for (std::size_t node = by_rank_.size(); node-- > 1;)
    hull_tree_[node] = joint_hull(hull_tree_[2 * node], hull_tree_[2 * node + 1]);
}

Box<1> Halos::hull_of_ranks(std::size_t begin, std::size_t end) const {
  Box<1> hull;
  for (begin += by_rank_.size(), end += by_rank_.size(); begin < end; begin /= 2, end /= 2) {
    if (begin % 2 == 1) hull = joint_hull(hull, hull_tree_[begin++]);
    if (end % 2 == 1) hull = joint_hull(hull, hull_tree_[--end]);
  }
  return hull;
}

std::vector<Box<1>> Halos::of(const Box<1>& rows) const {
  if (division_.empty()) return {spans_.of(rows)};
  if (rows.empty()) return {};
  const auto rank_with = [&](Index row) {
    return static_cast<std::size_t>(apps::owner_of(division_, row));
  };
  const std::size_t first = rank_with(rows.lo[0]);
  const Box<1>& portion = division_[first].box;
  if (rows.hi[0] > portion.hi[0]) return {hull_of_ranks(first, rank_with(rows.hi[0] - 1) + 1)};
  std::vector<Box<1>> boxes = by_rank_[first];
  if (std::cmp_not_equal(first, rank_) || rows == portion) return boxes;
  // A device has a part of this rank's rows.
  const Box<1> span = spans_.of(rows);
  for (Box<1>& box : boxes) box = common_part(box, span);
  std::erase_if(boxes, [](const Box<1>& box) { return box.empty(); });
  return boxes;
}

}  // namespace hetra::sparse
