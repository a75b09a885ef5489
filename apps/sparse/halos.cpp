#include "halos.hpp"

#include <algorithm>
#include <optional>

namespace hetra::sparse {
namespace {

constexpr Index buckets_for_each_rank = 16;
// Sending this many elements in vain costs about as much as one more message.
constexpr Index least_gap = 512;

Box<1> common_part(const Box<1>& a, const Box<1>& b) {
  return {std::max(a.lo[0], b.lo[0]), std::min(a.hi[0], b.hi[0])};
}

// One hull for all would be all of x for a periodic grid.
std::vector<Box<1>> hulls_of(std::span<const std::int32_t> columns, Index cols, Index buckets) {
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

ColumnSpans checked_spans(Runtime& runtime, std::span<const std::int64_t> starts,
                          std::span<const std::int32_t> columns, std::int32_t cols) {
  std::optional<ColumnSpans> spans;
  runtime.together([&] { spans.emplace(starts, columns, cols); });
  return std::move(spans).value();
}

}  // namespace

Halos::Halos(Runtime& runtime, std::span<const std::int64_t> starts,
             std::span<const std::int32_t> columns, std::int32_t cols, Ownership<1> division)
    : spans_(checked_spans(runtime, starts, columns, cols)),
      rank_(runtime.rank()),
      division_(std::move(division)) {
  if (division_.empty()) return;
  const Box<1>& own = division_[rank_].box;
  by_rank_ =
      runtime.all_gather(hulls_of(columns.first(starts[own.hi[0]]).subspan(starts[own.lo[0]]), cols,
                                  buckets_for_each_rank * runtime.ranks()));
}

std::vector<Box<1>> Halos::of(const Box<1>& rows) const {
  if (division_.empty()) return {spans_.of(rows)};
  std::vector<Box<1>> boxes;
  auto portion = std::ranges::upper_bound(division_, rows.lo[0], {},
                                          [](const Portion<1>& each) { return each.box.hi[0]; });
  for (; portion != division_.end() && portion->box.lo[0] < rows.hi[0]; ++portion) {
    for (const Box<1>& box : by_rank_[portion->rank]) {
      // Its devices may each have a part of this rank's rows.
      const Box<1> needed = portion->rank == rank_ ? common_part(box, spans_.of(rows)) : box;
      if (!needed.empty()) boxes.push_back(needed);
    }
  }
  return boxes;
}

}  // namespace hetra::sparse
