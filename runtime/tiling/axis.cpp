#include "tiling/axis.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// How a buffer lies in the grid: which dimension of it runs along the axis, and from where.
struct Alignment {
  int dimension = 0;
  Index shift = 0;
};
using Alignments = std::vector<std::optional<Alignment>>;

const Extent3& factors_of(const StencilAccess& access, int dimension) {
  return access.factors[static_cast<std::size_t>(dimension)];
}

Index middle_offset(const StencilAccess& access, int dimension) {
  return access.offsets.lo[dimension] + access.offsets.extent()[dimension] / 2;
}

struct Position {
  std::optional<int> dimension;
  Index shift = 0;
};

// Any answer gives the right results. A good one puts iterations that share data in one window.
Position position_of(const ChainLaunch& launch, const Alignments& alignments, Position fallback) {
  for (const bool writes : {true, false}) {
    for (const StencilAccess& access : launch.accesses) {
      const auto& alignment = alignments[access.array];
      if (access.writes != writes || !alignment) continue;
      const Index shift = middle_offset(access, alignment->dimension) + alignment->shift;
      const Extent3& factors = factors_of(access, alignment->dimension);
      if (factors == Extent3{} && !fallback.dimension) return {std::nullopt, shift};
      for (int d = 0; d < 3; ++d) {
        if (factors[d] == 1 && launch.range.extent()[d] > 1) return {d, shift};
      }
    }
  }
  return fallback;
}

void align_buffers(const ChainLaunch& launch, const Position& position, Alignments& alignments) {
  for (const StencilAccess& access : launch.accesses) {
    for (int e = 0; e < 3 && position.dimension && !alignments[access.array]; ++e) {
      if (factors_of(access, e)[*position.dimension] == 1)
        alignments[access.array] = {e, position.shift - middle_offset(access, e)};
    }
  }
}

// Later launches leave more waiting than earlier ones, so their boxes replace those.
void add_covering(std::vector<Box3>& boxes, const Box3& box) {
  if (box.empty() ||
      std::ranges::any_of(boxes, [&](const Box3& own) { return contains(own, box); }))
    return;
  std::erase_if(boxes, [&](const Box3& own) { return contains(box, own); });
  boxes.push_back(box);
}

void shrink_to_pieces(Spans& spans, const std::vector<Index>& starts) {
  for (Span& span : spans)
    span = {*std::ranges::lower_bound(starts, span.begin),
            std::ranges::upper_bound(starts, span.end)[-1]};
  std::erase_if(spans, [](const Span& span) { return span.empty(); });
}

}  // namespace

Axis::Axis(const Chain& chain, int axis) : buffers_(chain.element_sizes.size()) {
  // The first that is about as large as any. Later ones may not even be tiled.
  const auto size = [](const ChainLaunch& launch) { return launch.range.size(); };
  const Index most = size(*std::ranges::max_element(chain.launches, {}, size));
  const ChainLaunch& largest = *std::ranges::find_if(
      chain.launches, [&](const ChainLaunch& launch) { return size(launch) > most / 2; });
  extent_ = {largest.range.lo[axis], largest.range.hi[axis]};

  // Launches of the full rank go first, since walls are placed by the buffers that they share.
  Alignments alignments(buffers_);
  align_buffers(largest, {axis, 0}, alignments);
  const auto place = [&](const ChainLaunch& launch) {
    const bool is_full = launch.rank == largest.rank;
    return position_of(launch, alignments, is_full ? Position{axis, 0} : Position{});
  };
  for (const ChainLaunch& launch : chain.launches) {
    if (launch.rank == largest.rank) align_buffers(launch, place(launch), alignments);
  }

  for (const ChainLaunch& given : chain.launches) {
    const Position position = place(given);
    Launch& launch = launches_.emplace_back(Launch{position.dimension, {0, 1}, position.shift});
    launch.is_uncut = given.piece_starts.empty()
                          ? given.keeps_rows && position.dimension == 2
                          : position.dimension && position.dimension != given.piece_dimension;
    if (launch.is_uncut) launch.dimension.reset();
    if (const auto d = launch.dimension) {
      launch.range = {given.range.lo[*d], given.range.hi[*d]};
      launch.piece_starts = given.piece_starts;
    }
    for (const StencilAccess& access : given.accesses)
      launch.accesses.push_back(project(access, launch.dimension));
  }
}

Axis::Access Axis::project(const StencilAccess& access, std::optional<int> dimension) {
  Access result{access.array, access.writes, {0, 1}, access.box, {}, access.offsets};
  for (int d = 0; d < 3; ++d) {
    const Span iterations{access.iterations.lo[d], access.iterations.hi[d]};
    if (d == dimension) result.iterations = iterations;
    for (int e = 0; e < 3; ++e) {
      const Index factor = factors_of(access, e)[d];
      if (d == dimension) {
        result.factors[e] = factor;
      } else {
        result.offsets.lo[e] += std::min(factor * iterations.begin, factor * (iterations.end - 1));
        result.offsets.hi[e] += std::max(factor * iterations.begin, factor * (iterations.end - 1));
      }
    }
  }
  return result;
}

Box3 Axis::Access::touched_by(Span span) const {
  span = span.meet(iterations);
  if (span.empty()) return {};
  Box3 touched = offsets;
  for (int e = 0; e < 3; ++e) {
    touched.lo[e] += std::min(factors[e] * span.begin, factors[e] * (span.end - 1));
    touched.hi[e] += std::max(factors[e] * span.begin, factors[e] * (span.end - 1));
  }
  return intersection(touched, box);
}

Span Axis::Access::touching(const Box3& elements) const {
  const Box3 shared = intersection(elements, box);
  if (shared.empty()) return {};
  Interval found{iterations.begin, iterations.end - 1};
  for (int e = 0; e < 3; ++e) {
    if (factors[e] == 0) continue;
    const Interval products =
        Interval{shared.lo[e], shared.hi[e] - 1} - Interval{offsets.lo[e], offsets.hi[e] - 1};
    found = found.meet(products.divided(factors[e]));
  }
  return found.empty() ? Span{}
                       : Span{static_cast<Index>(found.lo), static_cast<Index>(found.hi) + 1};
}

// A piece lies in the window in which it starts.
Span Axis::Launch::within(Span window) const {
  const Span own =
      range.meet({window.begin == everywhere.begin ? range.begin : window.begin - shift,
                  window.end == everywhere.end ? range.end : window.end - shift});
  if (piece_starts.empty() || own.empty()) return own;
  return {*std::ranges::lower_bound(piece_starts, own.begin),
          *std::ranges::lower_bound(piece_starts, own.end)};
}

Iterations Axis::all(std::size_t count) const {
  Iterations iterations(count);
  for (std::size_t l = 0; l < count; ++l) iterations[l] = {launches_[l].range};
  return iterations;
}

Iterations Axis::take(Iterations& waiting, Span window) const {
  // For each buffer, what the iterations that stay waiting will read, and what they will write.
  std::vector<std::vector<Box3>> to_be_read(buffers_);
  std::vector<std::vector<Box3>> to_be_written(buffers_);
  Iterations taken(waiting.size());
  for (std::size_t l = 0; l < waiting.size(); ++l) {
    const Launch& launch = launches_[l];
    Spans& free = taken[l];
    const Span own = launch.within(window);
    for (const Span& span : waiting[l]) {
      if (!span.meet(own).empty()) free.push_back(span.meet(own));
    }
    for (const Access& access : launch.accesses) {
      for (const Box3& box : to_be_written[access.buffer]) remove_span(free, access.touching(box));
      if (!access.writes) continue;
      for (const Box3& box : to_be_read[access.buffer]) remove_span(free, access.touching(box));
    }
    if (!launch.piece_starts.empty()) shrink_to_pieces(free, launch.piece_starts);

    for (const Span& span : free) remove_span(waiting[l], span);
    for (const Access& access : launch.accesses) {
      auto& boxes = (access.writes ? to_be_written : to_be_read)[access.buffer];
      for (const Span& span : waiting[l]) add_covering(boxes, access.touched_by(span));
    }
  }
  return taken;
}

Iterations Axis::seen_from(Span& window, const Iterations& waiting) const {
  Iterations coarse(waiting.size());
  Span used{window.end, window.begin};
  for (std::size_t l = 0; l < waiting.size(); ++l) {
    const Span own = launches_[l].within(window);
    Spans& spans = coarse[l];
    for (const Span& span : waiting[l]) {
      const bool is_outside =
          !spans.empty() && (span.end <= own.begin || spans.back().begin >= own.end);
      if (is_outside) {
        spans.back().end = span.end;
      } else {
        spans.push_back(span);
      }
      if (const Span inside = span.meet(own); !inside.empty())
        used = {std::min(used.begin, inside.begin + launches_[l].shift),
                std::max(used.end, inside.end + launches_[l].shift)};
    }
  }
  window = used.empty() ? Span{window.begin, window.begin} : window.meet(used);
  return coarse;
}

std::vector<Index> Axis::lags() const {
  const Index middle = extent_.begin + extent_.size() / 2;
  Iterations waiting = all(launches_.size());
  const Iterations right = take(waiting, {middle, everywhere.end});
  waiting = all(launches_.size());
  take(waiting, {everywhere.begin, middle});
  std::vector<Index> lags(launches_.size());
  for (std::size_t l = 0; l < lags.size(); ++l) {
    const Index own =
        launches_[l].is_uncut ? extent_.size() : size_of(waiting[l]) - size_of(right[l]);
    lags[l] = std::max(l > 0 ? lags[l - 1] : 0, own);
  }
  return lags;
}

}  // namespace hetra::detail
