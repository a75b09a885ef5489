#include "mesh/gridding.hpp"

#include <bit>
#include <numeric>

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

Cutting Gridding::cutting(std::size_t level) const {
  const Geometry& own = geometry(level);
  const LevelSettings& given = settings_.levels[level];
  const Point unit =
      level == 0 ? own.along_axes(given.blocking_factor, 1) : block(level - 1) * own.ratio();
  // With a ratio of 3, a block may be larger than the blocking factor and the largest grid.
  return {own.along_axes(
              each_axis([&](int d) { return std::max(given.max_grid_size[d], unit[d]); }), 1),
          unit};
}

std::vector<LevelGrids::District> Gridding::coarsest_districts() const {
  const Cutting grids = cutting(0);
  const Index side = geometry(0).dimensions() == 3 ? 64 : 256;
  std::vector<Cells> boxes =
      chopped(geometry(0).cells(), grids,
              each_axis([&](int d) { return std::max<Index>(side / grids.most[d], 1); }));
  sort_along_curve(boxes);
  std::vector<LevelGrids::District> districts;
  districts.reserve(boxes.size());
  for (const Cells& box : boxes) districts.push_back({box});
  return districts;
}

Point Gridding::district(std::size_t level) const {
  constexpr double most_blocks = 4096;
  const Point blocks = coarsened(geometry(level).cells(), block(level)).hi;
  Point sides = each_axis([&](int d) {
    return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(blocks[d])));
  });
  while (static_cast<double>(sides[0] * sides[1]) * static_cast<double>(sides[2]) > most_blocks)
    sides[std::ranges::max({0, 1, 2}, {}, [&](int d) { return sides[d]; })] /= 2;
  return sides;
}

Cells Gridding::support(std::size_t level, const Cells& grid) const {
  const Geometry& fine = geometry(level);
  const Cells under = coarsened(grown(grid, fine.along_axes(ghost_cells_, 0)), fine.ratio());
  return grown(under, fine.along_axes(1, 0));
}

Cells Gridding::surroundings(std::size_t level, const Cells& blocks) const {
  const Cells cells = refined(blocks, block(level));
  const Point needed =
      cells.lo - support(level + 1, refined(cells, geometry(level + 1).ratio())).lo;
  const Point wanted = block(level) * geometry(level).along_axes(settings_.n_proper, 0);
  return grown(cells, each_axis([&](int d) { return std::max(needed[d], wanted[d]); }));
}

Cells Gridding::blocks_above(std::size_t level, const Cells& blocks) const {
  return coarsened(surroundings(level, blocks), geometry(level).ratio() * block(level - 1));
}

Cells Gridding::blocks_needed_by(std::size_t level, const Cells& cluster) const {
  return blocks_above(level - 1, coarsened(cluster, cutting(level).unit));
}

std::vector<Cells> Gridding::clusters(std::size_t level, std::vector<Point> tags, std::size_t base,
                                      const LevelGrids& base_grids) const {
  const auto is_nested = [&](Cells blocks) {
    for (std::size_t above = level; above > base; --above) blocks = blocks_above(above, blocks);
    return base == 0 || geometry(base).is_covered(surroundings(base, blocks), base_grids);
  };
  std::vector<Cells> boxes = clustered(std::move(tags), settings_.grid_eff, is_nested);
  for (const Point unit = cutting(level + 1).unit; Cells & box : boxes) box = refined(box, unit);
  return boxes;
}

}  // namespace hetra::amr
