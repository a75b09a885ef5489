#include <hetra/error.hpp>

#include <numeric>
#include <random>

#include "mesh/cluster.hpp"
#include "regrid.hpp"
#include "support/catch.hpp"

namespace hetra::amr {
namespace {

Index volume_of(const std::vector<Cells>& boxes) {
  Index volume = 0;
  for (const Cells& box : boxes) volume += box.size();
  return volume;
}

bool are_disjoint(const std::vector<Cells>& boxes) {
  const BoxIndex index(boxes);
  return std::ranges::all_of(boxes, [&](const Cells& box) { return index.covers(box); });
}

Point random_point(std::mt19937& random, Index below) {
  return each_axis([&](int) { return static_cast<Index>(random()) % below; });
}

TEST_CASE("the index finds exactly the boxes that meet another") {
  std::mt19937 random(1);
  const auto random_box = [&](Index side) {
    const Point lo = random_point(random, 60) - Point{20, 20, 20};
    return Cells{lo, lo + ones + random_point(random, side)};
  };
  std::vector<Cells> boxes(200);
  for (Cells& box : boxes) box = random_box(12);
  const BoxIndex index(boxes);
  for (int trial = 0; trial < 100; ++trial) {
    const Cells box = random_box(30);
    std::vector<std::size_t> found;
    std::vector<std::size_t> expected;
    index.for_each_meeting(box,
                           [&](std::size_t position, const Cells&) { found.push_back(position); });
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      if (!common(box, boxes[i]).empty()) expected.push_back(i);
    }
    std::ranges::sort(found);
    REQUIRE(found == expected);
  }
}

TEST_CASE("images wrap around periodic edges and end at the others") {
  const Geometry geometry({.dimensions = 3, .n_cell{2, 8, 4}, .is_periodic{true, false, false}});
  const Cells box{{-3, -3, 1}, {5, 2, 13}};
  Index cells = 0;
  for (const Image& image : geometry.images_of(box)) {
    CHECK(common(image.source, geometry.cells()) == image.source);
    CHECK(image.shift == Point{image.shift[0] / 2 * 2, 0, 0});
    cells += common(shifted(image.source, image.shift), box).size();
  }
  CHECK(cells == Point{8, 2, 3}.size());
}

TEST_CASE("clusters hold every tag at the efficiency asked for") {
  const double efficiency = GENERATE(0.3, 0.7, 1.0);
  std::vector<Point> ring;
  for_each_point({{}, {40, 40, 2}}, [&](const Point& p) {
    const double radius = std::hypot(p[0] - 20, p[1] - 20);
    if (radius > 12 && radius < 17) ring.push_back(p);
  });
  const std::vector<Cells> boxes = clustered(ring, efficiency, [](const Cells&) { return true; });
  CHECK(are_disjoint(boxes));
  std::vector<double> tags(boxes.size());
  const BoxIndex index(boxes);
  for (const Point& tag : ring) {
    index.for_each_meeting({tag, tag + ones}, [&](std::size_t box, const Cells&) { ++tags[box]; });
  }
  CHECK(std::reduce(tags.begin(), tags.end()) == static_cast<double>(ring.size()));
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    CHECK(tags[i] >= efficiency * static_cast<double>(boxes[i].size()));
  }
  if (efficiency < 1) CHECK(boxes.size() < 25);
}

TEST_CASE("new levels are nested, and respect the blocking factor and the largest size") {
  const auto seed = GENERATE(range(0U, 12U));
  std::mt19937 random(seed);
  Settings settings{.domain{.dimensions = seed % 2 == 0 ? 2 : 3,
                            .n_cell{16, 16, 8},
                            .is_periodic{seed % 3 == 0, true, false}}};
  const Index factor = seed % 4 < 2 ? 2 : 8;
  settings.levels.assign(4, {.blocking_factor{factor, factor, factor}, .max_grid_size{16, 8, 16}});
  settings.levels[seed % 3].ref_ratio = 4;
  if (factor == 2) settings.levels[(seed + 1) % 3].ref_ratio = 3;
  const Gridding gridding(settings, 3);
  const auto random_tags = [&](std::size_t base) {
    std::vector<std::vector<Point>> tags;
    for (std::size_t level = base; level < 3; ++level) {
      const Point blocks = coarsened(gridding.geometry(level).cells(), gridding.block(level)).hi;
      for (Point& tag : tags.emplace_back(12)) {
        tag = each_axis([&](int d) { return static_cast<Index>(random()) % blocks[d]; });
      }
    }
    return tags;
  };
  const auto check_under = [&](std::size_t base, BoxIndex above,
                               const std::vector<std::vector<Cells>>& levels) {
    for (std::size_t level = base + 1; const std::vector<Cells>& grids : levels) {
      const Geometry& geometry = gridding.geometry(level);
      const Point unit = geometry.along_axes(factor, 1);
      CHECK(are_disjoint(grids));
      CHECK(std::ranges::all_of(grids, [&](const Cells& grid) {
        return common(grid, geometry.cells()) == grid &&
               refined(coarsened(grid, unit), unit) == grid && grid.extent()[0] <= 16 &&
               grid.extent()[1] <= 8 &&
               gridding.geometry(level - 1).is_covered(gridding.support(level, grid), above);
      }));
      above = BoxIndex(grids);
      ++level;
    }
  };
  Runtime rt({.devices = "cpu"});
  const auto finer_grids = [&](std::size_t base, const std::vector<Cells>& kept, const auto& tags) {
    std::vector<std::vector<Cells>> levels;
    for (const Districts& districts :
         finer_clusters(rt, gridding, base, LevelGrids::as_listed(kept, {0, 1}), tags))
      levels.push_back(
          LevelGrids(districts, gridding.cutting(base + levels.size() + 1), {0, 1}).own());
    return levels;
  };
  const auto coarsest =
      LevelGrids(gridding.coarsest_districts(), gridding.cutting(0), {0, 1}).own();
  CHECK(volume_of(coarsest) == gridding.geometry(0).cells().size());
  const auto tags = random_tags(0);
  const auto levels = finer_grids(0, coarsest, tags);
  REQUIRE(levels.size() == 3);
  check_under(0, BoxIndex(coarsest), levels);
  for (const Point& tag : tags[2]) {
    CHECK(BoxIndex(levels[2]).covers(
        refined({tag, tag + ones}, gridding.block(2) * gridding.geometry(3).ratio())));
  }
  // Tags that the base cannot hold are left out.
  check_under(1, BoxIndex(levels[0]), finer_grids(1, levels[0], random_tags(1)));
}

TEST_CASE("a union depends only on the cells") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  std::vector<Cells> boxes(12);
  std::vector<Cells> cells;
  for (Cells& box : boxes) {
    box.lo = random_point(random, 10);
    box.hi = box.lo + random_point(random, 6);
    for_each_point(box, [&](const Point& cell) { cells.push_back({cell, cell + ones}); });
  }
  const std::vector<Cells> whole = disjoint_union(boxes);
  CHECK(whole == disjoint_union(cells));
  CHECK(are_disjoint(whole));
  const BoxIndex given(boxes);
  const BoxIndex found(whole);
  for_each_point({{}, {16, 16, 16}}, [&](const Point& cell) {
    REQUIRE(found.covers({cell, cell + ones}) == given.uncovered({cell, cell + ones}).empty());
  });
}

TEST_CASE("ranks agree on who owns each grid, and their shares are equal") {
  const Gridding gridding({.domain{.dimensions = 3, .n_cell{160, 96, 72}}}, 2);
  constexpr int ranks = 7;
  const auto as_rank = [&](int rank) {
    return LevelGrids(gridding.coarsest_districts(), gridding.cutting(0), {rank, ranks});
  };
  const LevelGrids first = as_rank(0);
  CHECK(first.count() == std::ssize(first.all()));
  std::vector<std::vector<Cells>> seen(ranks);
  first.for_each_foreign(gridding.geometry(0).cells(), [&](int rank, const Cells& cells) {
    seen[static_cast<std::size_t>(rank)].push_back(cells);
  });
  CHECK(seen[0].empty());
  for (int rank = 1; rank < ranks; ++rank) {
    const std::vector<Cells> own = as_rank(rank).own();
    CHECK(disjoint_union(own) == disjoint_union(seen[static_cast<std::size_t>(rank)]));
    CHECK(std::abs(volume_of(own) - first.cells() / ranks) <= gridding.cutting(0).most.size());
  }
}

TEST_CASE("joined boxes have the same cells, and a chopped box becomes whole again") {
  const Cells whole{{-4, 0, 2}, {20, 9, 10}};
  std::vector<Cells> parts = chopped(whole, {{5, 4, 3}, ones});
  CHECK(joined(parts) == std::vector{whole});
  parts.erase(parts.begin() + 7);
  const std::vector<Cells> fewer = joined(parts);
  CHECK(fewer.size() < 8);
  CHECK(volume_of(fewer) == volume_of(parts));
  CHECK(
      std::ranges::all_of(parts, [&](const Cells& part) { return BoxIndex(fewer).covers(part); }));
}

}  // namespace
}  // namespace hetra::amr
