#include "tiling/tiling.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

constexpr std::size_t phases_of_an_axis = 3;

bool has_none(const Iterations& iterations) {
  return std::ranges::all_of(iterations, &Spans::empty);
}

void remove_all(Iterations& from, const Iterations& gone) {
  for (std::size_t l = 0; l < from.size(); ++l) {
    for (const Span& span : gone[l]) remove_span(from[l], span);
  }
}

// Two axes may have chosen the same dimension of a launch, so this only ever narrows.
Box3 narrowed(Box3 box, std::optional<int> dimension, const Span& span) {
  if (!dimension) return box;
  box.lo[*dimension] = std::max(box.lo[*dimension], span.begin);
  box.hi[*dimension] = std::min(box.hi[*dimension], span.end);
  return box;
}

}  // namespace

Tiling::Slab::Slab(const Iterations& iterations) {
  firsts.reserve(iterations.size() + 1);
  for (const Spans& own : iterations) {
    spans.insert(spans.end(), own.begin(), own.end());
    firsts.push_back(spans.size());
  }
}

std::vector<Tiling::Strip> Tiling::cut(const Axis& axis, std::size_t count, Index size,
                                       Index bands) {
  const Span extent = axis.extent();
  const auto at = [&](Index half_bands) {
    return extent.begin + extent.size() * half_bands / (2 * bands);
  };
  std::vector<Strip> strips;
  Iterations left = axis.all(count);
  // Takes the window from `waiting`, a slab at a time.
  const auto sweep = [&](std::size_t phase, Iterations waiting, Span window) {
    Strip strip{phase};
    for (Index end = std::max(window.begin, extent.begin); end != window.end;) {
      end = size > 0 && end + size < std::min(window.end, extent.end) ? end + size : window.end;
      const Iterations taken = axis.take(waiting, {window.begin, end});
      remove_all(left, taken);
      if (!has_none(taken)) strip.slabs.emplace_back(taken);
    }
    if (!strip.slabs.empty()) strips.push_back(std::move(strip));
  };

  for (Index band = 0; band < bands; ++band) {
    sweep(0, axis.all(count),
          {band > 0 ? at(2 * band) : Axis::everywhere.begin,
           band + 1 < bands ? at(2 * band + 2) : Axis::everywhere.end});
  }
  const Iterations after_bands = left;
  for (Index seam = 1; seam < bands; ++seam) {
    Span window{at(2 * seam - 1), at(2 * seam + 1)};
    Iterations waiting = axis.seen_from(window, after_bands);
    sweep(1, std::move(waiting), window);
  }
  if (!has_none(left)) strips.push_back({2, {Slab(left)}});
  return strips;
}

Tiling::Tiling(const Chain& chain, const std::array<Axis, 3>& axes, std::size_t count,
               const TileShape& shape)
    : shape_(shape), phases_(3 * phases_of_an_axis) {
  for (std::size_t l = 0; l < count; ++l) {
    launches_.push_back(
        {chain.launches[l].range,
         {axes[0].dimension_of(l), axes[1].dimension_of(l), axes[2].dimension_of(l)}});
  }
  for (std::size_t a = 0; a < 3; ++a)
    strips_[a] =
        cut(axes[a], count, shape.size[static_cast<int>(a)], shape.bands[static_cast<int>(a)]);

  // An iteration follows only those that come no later along every axis. So two blocks whose
  // phases have the same sum are independent.
  for (std::size_t i = 0; i < strips_[0].size(); ++i) {
    for (std::size_t j = 0; j < strips_[1].size(); ++j) {
      for (std::size_t k = 0; k < strips_[2].size(); ++k)
        phases_[strips_[0][i].phase + strips_[1][j].phase + strips_[2][k].phase].push_back(
            {i, j, k});
    }
  }
  std::erase_if(phases_, [](const auto& blocks) { return blocks.empty(); });
}

// Neighbouring tiles share what they lean over, which is most along the slowest axis.
void Tiling::run(std::size_t phase, std::size_t block, Visit visit) const {
  const auto [i, j, k] = phases_[phase][block];
  for (const Slab& columns : strips_[2][k].slabs) {
    for (const Slab& rows : strips_[1][j].slabs) {
      for (const Slab& planes : strips_[0][i].slabs) run_tile({&planes, &rows, &columns}, visit);
    }
  }
}

void Tiling::run_tile(const std::array<const Slab*, 3>& slabs, Visit visit) const {
  for (std::size_t l = 0; l < launches_.size(); ++l) {
    const auto& [range, dimensions] = launches_[l];
    for (const Span& planes : slabs[0]->of(l)) {
      const Box3 slice = narrowed(range, dimensions[0], planes);
      for (const Span& rows : slabs[1]->of(l)) {
        const Box3 pencil = narrowed(slice, dimensions[1], rows);
        for (const Span& columns : slabs[2]->of(l)) {
          if (const Box3 box = narrowed(pencil, dimensions[2], columns); !box.empty())
            visit(l, box);
        }
      }
    }
  }
}

}  // namespace hetra::detail
