// Proofs that a launch is wrong. A suspicion is never enough, since a guard that cannot be
// analysed, as in a red-black sweep, may make the launch right.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "compiler/reach.hpp"

namespace hetra::detail {

// Looks for a witness among single iterations, where guards and indices evaluate exactly. Each
// function throws UsageError if it finds one.
class MisuseSearch {
 public:
  explicit MisuseSearch(const Instance& instance) : instance_(instance) {}

  void check_bounds(std::size_t access);
  // For two accesses to one buffer, perhaps the same, of which at least one writes.
  void check_conflict(std::size_t a, std::size_t b);

 private:
  using Point = std::array<Index, 3>;

  const Reach& reach_at(const Point& iteration, std::size_t access);
  void check_room(std::size_t write) const;
  void look_for_second(std::size_t first, const Point& iteration, std::size_t second);
  [[noreturn]] void refuse(const std::string& problem) const;

  const Instance& instance_;
  std::map<Point, std::vector<Reach>> evaluated_;
};

}  // namespace hetra::detail
