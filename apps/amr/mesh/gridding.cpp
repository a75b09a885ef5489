#include "mesh/gridding.hpp"

#include <numeric>
#include <tuple>

#include "mesh/cluster.hpp"
#include "mesh/validation.hpp"

namespace hetra::amr {

Gridding::Gridding(const Settings& settings, int ghost_cells)
    : settings_(settings), ghost_cells_(ghost_cells) {
  require_consistent(settings);
  for (LevelSettings& level : settings_.levels) {
    for (int d = 0; d < 3; ++d)
      level.max_grid_size[d] = std::min(level.max_grid_size[d], longest_grid);
  }
  geometries_ = geometries_of(settings.domain, settings.levels);
}

Point Gridding::block(std::size_t level) const {
  const Point& ratio = geometry(level + 1).ratio();
  const Point& factor = settings_.levels[level + 1].blocking_factor;
  return geometry(level).along_axes(
      each_axis([&](int d) { return std::lcm(factor[d], ratio[d]) / ratio[d]; }), 1);
}

Point Gridding::tag_buffer(std::size_t level) const {
  return geometry(level).along_axes(settings_.levels[level].n_error_buf, 0);
}

std::vector<Cells> Gridding::coarsest_grids() const {
  const LevelSettings& own = settings_.levels[0];
  std::vector<Cells> grids =
      chopped(geometry(0).cells(), geometry(0).along_axes(own.max_grid_size, 1),
              geometry(0).along_axes(own.blocking_factor, 1));
  sort_along_curve(grids);
  return grids;
}

Cells Gridding::support(std::size_t level, const Cells& grid) const {
  const Geometry& fine = geometry(level);
  const Cells under = coarsened(grown(grid, fine.along_axes(ghost_cells_, 0)), fine.ratio());
  return grown(under, fine.along_axes(1, 0));
}

// The cells that a level must have for those blocks to be refined.
Cells Gridding::surroundings(std::size_t level, const Cells& blocks) const {
  const Cells cells = refined(blocks, block(level));
  const Point needed =
      cells.lo - support(level + 1, refined(cells, geometry(level + 1).ratio())).lo;
  const Point wanted = block(level) * geometry(level).along_axes(settings_.n_proper, 0);
  return grown(cells, each_axis([&](int d) { return std::max(needed[d], wanted[d]); }));
}

std::vector<std::vector<Cells>> Gridding::finer_grids(std::size_t base, const BoxIndex& base_cells,
                                                      std::vector<std::vector<Point>> tags) const {
  const auto blocks_above = [&](std::size_t level, const Cells& blocks) {
    return coarsened(surroundings(level, blocks), geometry(level).ratio() * block(level - 1));
  };
  std::vector<std::vector<Cells>> grids(tags.size());
  // From the finest up, since each level has to hold the next.
  for (std::size_t level = base + tags.size(); level-- > base;) {
    const Point unit = block(level);
    std::vector<Point> inside;
    for (const Point& tag : tags[level - base]) {
      for (const Image& image : geometry(level).images_of(refined({tag, tag + ones}, unit))) {
        inside.push_back(coarsened(image.source, unit).lo);
      }
    }
    std::ranges::sort(inside, {}, [](const Point& p) { return std::tuple(p[2], p[1], p[0]); });
    inside.erase(std::unique(inside.begin(), inside.end()), inside.end());

    const auto is_nested = [&](Cells blocks) {
      for (std::size_t above = level; above > base; --above) blocks = blocks_above(above, blocks);
      return base == 0 || geometry(base).is_covered(surroundings(base, blocks), base_cells);
    };
    const Geometry& fine = geometry(level + 1);
    const Point fine_unit = unit * fine.ratio();
    // With a ratio of 3, a block may be larger than the blocking factor and the largest grid.
    const Point most = fine.along_axes(
        each_axis([&](int d) {
          return std::max(settings_.levels[level + 1].max_grid_size[d], fine_unit[d]);
        }),
        1);
    for (const Cells& blocks : clustered(std::move(inside), settings_.grid_eff, is_nested)) {
      for (const Cells& grid : chopped(refined(blocks, fine_unit), most, fine_unit)) {
        grids[level - base].push_back(grid);
      }
      if (level == base) continue;
      for_each_point(blocks_above(level, blocks),
                     [&](const Point& tag) { tags[level - base - 1].push_back(tag); });
    }
    sort_along_curve(grids[level - base]);
  }
  while (!grids.empty() && grids.back().empty()) grids.pop_back();
  return grids;
}

}  // namespace hetra::amr
