// How far a stencil reaches, which is found by calling it with stand-ins.
#pragma once

#include <hetra/amr/stencil.hpp>

#include <map>
#include <optional>
#include <set>
#include <shared_mutex>
#include <vector>

namespace hetra::amr {

// Of the accesses to one argument. Moves are from the stencil's cell.
struct FieldReach {
  std::array<int, 3> lowest{};
  std::array<int, 3> highest{};
  std::set<int> components;
};

// The stencils that one simulation has met. Any thread may call it.
class Reaches {
 public:
  explicit Reaches(int dimensions) : dimensions_(dimensions) {}

  // Throws UsageError unless the stencil stays within the ghost cells and its fields' components.
  // Without a region it is a boundary's, and must not move at all.
  void require_within(const detail::StencilCall& call, std::optional<Region> region,
                      int ghost_cells) const;
  // One for each argument.
  const std::vector<FieldReach>& of(const detail::StencilCall& call) const;

 private:
  int dimensions_;
  mutable std::shared_mutex mutex_;
  mutable std::map<const void*, std::vector<FieldReach>> known_;
};

}  // namespace hetra::amr
