#include "tiling/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace hetra::detail {
namespace {

constexpr double least_sweeps = 1.25;
// A call of a kernel costs about as much as a hundred simple iterations.
constexpr double least_points = 2048;
// Planning a slab of one launch costs about as much as a thousand.
constexpr double least_planned_points = 32768;
constexpr double fewest_rows = 8;
// Enough that a core which is slowed down is helped by the others.
constexpr Index blocks_for_each_core = 8;

// Of the launches up to one.
struct Volume {
  double touched = 0;  // bytes, counted for each launch
  double distinct = 0;

  double sweeps() const { return touched / std::max(distinct, 1.0); }
};

std::vector<Volume> volumes_of(const Chain& chain) {
  std::vector<Volume> totals;
  Volume total;
  std::vector<Box3> hulls(chain.element_sizes.size());
  for (const ChainLaunch& launch : chain.launches) {
    for (auto access = launch.accesses.begin(); access != launch.accesses.end(); ++access) {
      const auto size = static_cast<double>(chain.element_sizes[access->array]);
      if (std::ranges::find(launch.accesses, access->array, &StencilAccess::array) == access)
        total.touched += size * static_cast<double>(access->box.size());
      Box3& all = hulls[access->array];
      total.distinct += size * static_cast<double>(hull(all, access->box).size() - all.size());
      all = hull(all, access->box);
    }
    totals.push_back(total);
  }
  return totals;
}

// What decides the shape for the launches up to one.
struct Prefix {
  Extent3 extent;
  Extent3 lag;
  double bytes_for_each_point = 0;
  double sweeps = 1;  // that the whole chain may reach

  bool can_cut(int axis) const { return extent[axis] >= 16 && lag[axis] <= extent[axis] / 2; }
  // What a tile leans over.
  double margin(int axis) const { return static_cast<double>(lag[axis]) / 2 + 2; }
};

// The prefetchers and the vector loops need long rows, the more so the more comes from memory.
double shortest_row_for(const Prefix& prefix, const TileTarget& target) {
  return std::clamp(target.cache_bytes / 128, 4.0, 4096.0) / std::clamp(prefix.sweeps, 1.0, 16.0) +
         4;
}

// Nothing if the cores would lack work.
std::optional<Extent3> bands_for(const Prefix& prefix, const TileTarget& target) {
  const int cores = target.cores;
  Extent3 bands{1, 1, 1};
  for (int axis = 0; axis < 3 && cores > 1 && bands.size() < 2 * Index{cores}; ++axis) {
    if (!prefix.can_cut(axis)) continue;
    const Index narrowest = std::max<Index>(
        prefix.lag[axis] * 2, axis == 2 ? static_cast<Index>(shortest_row_for(prefix, target)) : 4);
    const Index count = std::clamp<Index>(prefix.extent[axis] / narrowest, 1,
                                          blocks_for_each_core * cores / bands.size());
    bands[axis] = count > cores ? count / cores * cores : count;
  }
  if (bands.size() < cores) return std::nullopt;
  return bands;
}

// The slowest axis is swept in thin slabs. Others are cut only as far as the cache demands.
std::optional<TileShape> shape_for(const Prefix& prefix, const TileTarget& target) {
  const std::optional<Extent3> bands = bands_for(prefix, target);
  int swept = 0;
  while (swept < 3 && !prefix.can_cut(swept)) ++swept;
  if (swept == 3 || !bands) return std::nullopt;

  TileShape shape{.bands = *bands};
  std::array<double, 3> size{};
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = static_cast<double>(prefix.extent[axis]) / static_cast<double>((*bands)[axis]);
  const double whole_layer =
      static_cast<double>(prefix.extent.size()) / static_cast<double>(prefix.extent[swept]);
  const auto thin_slab = [&] {
    const double layer = size[0] * size[1] * size[2] / size[swept];
    const double in_cache =
        target.cache_bytes / 2 / std::max(prefix.bytes_for_each_point, 1.0) / layer;
    const double worth_calling = std::min(least_points / layer, in_cache / 4);
    const double worth_planning = least_planned_points / whole_layer;
    size[swept] =
        std::max(std::ceil(worth_calling), std::floor(std::min(worth_planning, in_cache)));
    shape.size[swept] = static_cast<Index>(size[swept]);
  };
  const auto with_margin = [&](int axis) {
    return size[axis] + (shape.size[axis] > 0 ? prefix.margin(axis) : 0);
  };
  const auto load = [&] {
    return with_margin(0) * with_margin(1) * with_margin(2) * prefix.bytes_for_each_point /
           target.cache_bytes;
  };
  thin_slab();
  for (int axis = swept + 1; axis < 3 && load() > 1; ++axis) {
    const double least =
        axis == 2 ? shortest_row_for(prefix, target) : std::max(fewest_rows, prefix.margin(axis));
    const double wanted = std::max(least, size[axis] / load() - prefix.margin(axis));
    if (!prefix.can_cut(axis) || 1.5 * wanted > size[axis]) continue;
    size[axis] = std::ceil(size[axis] / std::round(size[axis] / wanted));
    shape.size[axis] = static_cast<Index>(size[axis]);
    thin_slab();
  }
  if (load() > 1.5) return std::nullopt;
  return shape;
}

}  // namespace

ChosenTiling choose_tiling(const Chain& chain, const TileTarget& target) {
  const std::vector<Volume> volumes = volumes_of(chain);
  const std::array axes{Axis(chain, 0), Axis(chain, 1), Axis(chain, 2)};
  const std::array lags{axes[0].lags(), axes[1].lags(), axes[2].lags()};
  const Extent3 extent{axes[0].extent().size(), axes[1].extent().size(), axes[2].extent().size()};

  ChosenTiling chosen;
  TileShape best;
  std::size_t count = 0;
  for (std::size_t l = 0; l < chain.launches.size(); ++l) {
    chosen.examined = l + 1;
    const Prefix prefix{extent,
                        {lags[0][l], lags[1][l], lags[2][l]},
                        volumes[l].distinct / static_cast<double>(extent.size()),
                        std::min(volumes.back().sweeps(), target.most_sweeps)};
    const std::optional<TileShape> shape = shape_for(prefix, target);
    if (!shape || volumes[l].sweeps() > target.most_sweeps) {
      const auto has_jumped = [&](int axis) {
        return extent[axis] > 1 &&
               prefix.lag[axis] - (l > 0 ? lags[axis][l - 1] : 0) > extent[axis] / 4;
      };
      chosen.limit =
          has_jumped(0) || has_jumped(1) || has_jumped(2) ? TileLimit::reach : TileLimit::depth;
      break;
    }
    best = *shape;
    count = l + 1;
  }
  const double least = chosen.limit == TileLimit::depth ? target.least_sweeps : 0;
  if (count > 1 && volumes[count - 1].sweeps() >= std::max(least, least_sweeps))
    chosen.tiling = std::make_shared<const Tiling>(chain, axes, count, best);
  return chosen;
}

}  // namespace hetra::detail
