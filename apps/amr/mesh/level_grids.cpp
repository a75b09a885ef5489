#include "mesh/level_grids.hpp"

#include <bit>
#include <map>

namespace hetra::amr {

LevelGrids::LevelGrids(std::vector<District> districts, std::optional<Cutting> cutting,
                       RankOfJob role)
    : districts_(std::move(districts)),
      cutting_(cutting),
      role_(role),
      bounds_(2 * std::bit_ceil(districts_.size())) {
  for (std::size_t leaf = bounds_.size() / 2; const District& clusters : districts_) {
    Index cells = cells_before_.back();
    for (const Cells& cluster : clusters) {
      cells += cluster.size();
      bounds_[leaf] = hull(bounds_[leaf], cluster);
    }
    cells_before_.push_back(cells);
    ++leaf;
  }
  for (std::size_t node = bounds_.size() / 2; node-- > 1;)
    bounds_[node] = hull(bounds_[2 * node], bounds_[2 * node + 1]);
}

LevelGrids LevelGrids::as_listed(std::span<const Cells> grids, RankOfJob role) {
  constexpr std::size_t grids_in_a_district = 64;
  std::vector<District> districts;
  for (std::size_t place = 0; place < grids.size(); ++place) {
    if (place % grids_in_a_district == 0) districts.emplace_back();
    districts.back().push_back(grids[place]);
  }
  return {std::move(districts), std::nullopt, role};
}

int LevelGrids::rank_at(Index cells_before) const {
  const double part = static_cast<double>(cells_before) / static_cast<double>(cells());
  return std::min(static_cast<int>(part * role_.ranks), role_.ranks - 1);
}

std::vector<LevelGrids::Grid> LevelGrids::grids_in(std::size_t district) const {
  std::vector<Cells> boxes = districts_[district];
  if (cutting_) {
    for (const Cells& cluster : std::exchange(boxes, {}))
      std::ranges::copy(chopped(cluster, *cutting_), std::back_inserter(boxes));
    sort_along_curve(boxes);
  }
  std::vector<Grid> grids;
  grids.reserve(boxes.size());
  for (Index before = cells_before_[district]; const Cells& box : boxes) {
    grids.push_back({box, rank_at(before + box.size() / 2)});
    before += box.size();
  }
  return grids;
}

const std::vector<LevelGrids::Grid>& LevelGrids::foreign_in(std::size_t district) const {
  const auto [entry, is_new] = foreign_.try_emplace(district);
  if (!is_new) return entry->second;
  std::map<int, std::vector<Cells>> by_rank;
  for (const auto& [cells, rank] : grids_in(district)) {
    if (rank != role_.rank) by_rank[rank].push_back(cells);
  }
  for (auto& [rank, grids] : by_rank) {
    for (const Cells& cells : joined(std::move(grids))) entry->second.push_back({cells, rank});
  }
  return entry->second;
}

Index LevelGrids::count() const {
  Index grids = 0;
  for (const District& clusters : districts_) {
    for (const Cells& cluster : clusters)
      grids += cutting_ ? parts_of(cluster, *cutting_).size() : 1;
  }
  return grids;
}

std::vector<LevelGrids::Grid> LevelGrids::all() const {
  std::vector<Grid> grids;
  for (std::size_t district = 0; district < districts_.size(); ++district)
    std::ranges::copy(grids_in(district), std::back_inserter(grids));
  return grids;
}

std::vector<Cells> LevelGrids::own() const {
  const auto ends = std::span(cells_before_).subspan(1);
  const auto first_end =
      std::ranges::partition_point(ends, [&](Index end) { return rank_at(end) < role_.rank; });
  std::vector<Cells> grids;
  for (auto district = static_cast<std::size_t>(first_end - ends.begin());
       district < districts_.size() && rank_at(cells_before_[district]) <= role_.rank; ++district) {
    for (const auto& [cells, rank] : grids_in(district)) {
      if (rank == role_.rank) grids.push_back(cells);
    }
  }
  return grids;
}

bool LevelGrids::covers(const Cells& box) const {
  Index covered = 0;
  for_each_district(box, 1, [&](std::size_t district) {
    for (const Cells& cluster : districts_[district]) covered += common(cluster, box).size();
  });
  return covered == box.size();
}

std::vector<Cells> LevelGrids::uncovered(const Cells& box) const {
  if (covers(box)) return {};
  std::vector<Cells> rest{box};
  for_each_district(box, 1, [&](std::size_t district) {
    for (const Cells& cluster : districts_[district]) {
      if (!common(cluster, box).empty()) subtract(rest, cluster);
    }
  });
  return rest;
}

}  // namespace hetra::amr
