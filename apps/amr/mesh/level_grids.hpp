#pragma once

#include <hetra/config.hpp>

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mesh/boxes.hpp"

namespace hetra::amr {

// The grids of a level, of which the ranks own equal runs. A rank holds only the clusters that they
// are cut from, a few boxes for each district of the domain. It cuts those of a district when it
// first looks there, so only the submitting thread may use this.
class LevelGrids {
 public:
  using District = std::vector<Cells>;  // its clusters
  struct Grid {
    Cells cells;
    int rank = 0;
  };

  LevelGrids(std::vector<District> districts, std::optional<Cutting> cutting, RankOfJob role);
  // Exactly these, in this order.
  static LevelGrids as_listed(std::span<const Cells> grids, RankOfJob role);

  const std::vector<District>& districts() const { return districts_; }
  Index cells() const { return cells_before_.back(); }
  Index count() const;
  std::vector<Grid> all() const;
  std::vector<Cells> own() const;

  // Whoever owns the cells.
  bool covers(const Cells& box) const;
  std::vector<Cells> uncovered(const Cells& box) const;

  // Calls visit(rank, cells) for the parts of `box` that other ranks own.
  template <class Visit>
  void for_each_foreign(const Cells& box, const Visit& visit) const {
    if (role_.ranks == 1) return;
    for_each_district(box, 1, [&](std::size_t district) {
      for (const auto& [cells, rank] : foreign_in(district)) {
        if (const Cells both = common(cells, box); !both.empty()) visit(rank, both);
      }
    });
  }

 private:
  template <class Visit>
  void for_each_district(const Cells& box, std::size_t node, const Visit& visit) const {
    if (common(box, bounds_[node]).empty()) return;
    if (2 * node >= bounds_.size()) return visit(node - bounds_.size() / 2);
    for_each_district(box, 2 * node, visit);
    for_each_district(box, 2 * node + 1, visit);
  }
  int rank_at(Index cells_before) const;
  std::vector<Grid> grids_in(std::size_t district) const;
  const std::vector<Grid>& foreign_in(std::size_t district) const;

  std::vector<District> districts_;
  std::optional<Cutting> cutting_;
  RankOfJob role_;
  std::vector<Index> cells_before_{0};  // each district, and the end
  std::vector<Cells> bounds_;           // a binary heap from 1 on, with the districts as leaves
  mutable std::unordered_map<std::size_t, std::vector<Grid>> foreign_;  // joined
};

using SharedGrids = std::shared_ptr<const LevelGrids>;

}  // namespace hetra::amr
