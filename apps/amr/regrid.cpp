#include "regrid.hpp"

#include <map>
#include <tuple>

namespace hetra::amr {
namespace {

struct FoundCluster {
  std::size_t level = 0;
  Cells cells;
};

Point district_of(const Point& at, const Point& sides) {
  return each_axis([&](int d) { return at[d] / sides[d]; });
}

// Scattered, so that the districts along a front do not all go to a few ranks.
int home_of(const Point& district, int ranks) {
  std::uint64_t mixed = 0;
  for (int d = 0; d < 3; ++d)
    mixed = (mixed + static_cast<std::uint64_t>(district[d]) + 1) * 0x9e3779b97f4a7c15U;
  return static_cast<int>((mixed >> 32) * static_cast<std::uint64_t>(ranks) >> 32);
}

using TagsByDistrict = std::map<Point, std::vector<Point>, decltype(&comes_before)>;

// Sends each tag to the rank that clusters its district, and returns those of this one's.
TagsByDistrict brought_home(Runtime& runtime, const Gridding& gridding, std::size_t level,
                            std::span<const Point> tags) {
  const Geometry& geometry = gridding.geometry(level);
  const Point unit = gridding.block(level);
  const Point sides = gridding.district(level);
  const int ranks = runtime.ranks();
  std::map<int, std::vector<Point>> leaving;
  for (const Point& tag : tags) {
    for (const Image& image : geometry.images_of(refined({tag, tag + ones}, unit))) {
      const Point inside = image.shift == Point{} ? tag : coarsened(image.source, unit).lo;
      leaving[home_of(district_of(inside, sides), ranks)].push_back(inside);
    }
  }
  TagsByDistrict districts(comes_before);
  for (const auto& [sender, arrived] : runtime.all_to_all(leaving)) {
    for (const Point& tag : arrived) districts[district_of(tag, sides)].push_back(tag);
  }
  for (auto& [district, own] : districts) {
    std::ranges::sort(own, {}, [](const Point& p) { return std::tuple(p[2], p[1], p[0]); });
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
  return districts;
}

// The clusters of a district follow each other in one rank's list.
Districts districts_of(const Gridding& gridding, std::size_t level,
                       std::span<const std::vector<FoundCluster>> by_rank) {
  const Point sides = gridding.district(level - 1) * gridding.cutting(level).unit;
  std::vector<std::pair<Point, LevelGrids::District>> found;
  for (const std::vector<FoundCluster>& clusters : by_rank) {
    for (const FoundCluster& cluster : clusters) {
      if (cluster.level != level) continue;
      const Point corner = district_of(cluster.cells.lo, sides) * sides;
      if (found.empty() || found.back().first != corner) found.push_back({corner, {}});
      found.back().second.push_back(cluster.cells);
    }
  }
  std::ranges::sort(found, comes_before, [](const auto& entry) { return entry.first; });
  Districts districts;
  districts.reserve(found.size());
  for (auto& [corner, clusters] : found) districts.push_back(std::move(clusters));
  return districts;
}

}  // namespace

std::vector<Districts> finer_clusters(Runtime& runtime, const Gridding& gridding, std::size_t base,
                                      const LevelGrids& base_grids,
                                      std::vector<std::vector<Point>> tags) {
  std::vector<FoundCluster> own;
  // From the finest up, since each level has to hold the next.
  for (std::size_t level = base + tags.size(); level-- > base;) {
    for (auto& [district, blocks] : brought_home(runtime, gridding, level, tags[level - base])) {
      for (const Cells& cluster : gridding.clusters(level, std::move(blocks), base, base_grids)) {
        own.push_back({level + 1, cluster});
        if (level == base) continue;
        for_each_point(gridding.blocks_needed_by(level + 1, cluster),
                       [&](const Point& tag) { tags[level - base - 1].push_back(tag); });
      }
    }
  }
  const std::vector<std::vector<FoundCluster>> all = runtime.all_gather(own);
  std::vector<Districts> levels;
  while (levels.size() < tags.size()) {
    Districts districts = districts_of(gridding, base + levels.size() + 1, all);
    if (districts.empty()) break;
    levels.push_back(std::move(districts));
  }
  return levels;
}

std::vector<Districts> imagined_clusters(const Gridding& gridding, std::size_t base,
                                         const LevelGrids& base_grids, std::size_t levels,
                                         bool has_moved) {
  std::vector<Districts> finer;
  for (std::size_t level = base; level < base + levels; ++level) {
    const Point unit = gridding.block(level);
    const Point fine_unit = gridding.cutting(level + 1).unit;
    const Point margin = coarsened(gridding.surroundings(level, {{}, ones}), unit).hi;
    Districts bands;
    for (const auto& clusters : finer.empty() ? base_grids.districts() : finer.back()) {
      const Cells blocks = coarsened(clusters[0], unit);
      Point inset = gridding.geometry(level).along_axes(
          each_axis([&](int d) { return std::max(blocks.extent()[d] / 4, margin[d]); }), 0);
      inset[0] = 0;
      const Cells band = shifted(grown(blocks, Point{} - inset), {0, has_moved ? 1 : 0, 0});
      if (!band.empty()) bands.push_back({refined(band, fine_unit)});
    }
    if (bands.empty()) break;
    finer.push_back(std::move(bands));
  }
  return finer;
}

}  // namespace hetra::amr
