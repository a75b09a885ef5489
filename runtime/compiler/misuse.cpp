#include "compiler/misuse.hpp"

#include <fmt/core.h>
#include <hetra/error.hpp>

#include <algorithm>
#include <optional>

#include "compiler/dependence.hpp"

namespace hetra::detail {
namespace {

using Point = std::array<Index, 3>;

// Valid launches pay for the search too, so it gives up early.
constexpr std::size_t most_evaluations = 24;

constexpr const char* advice =
    "; iterations must be independent, so write to another buffer or use hetra::reduce or an "
    "atomic";

Point point_of(const Extent3& extent) { return {extent[0], extent[1], extent[2]}; }

std::string text_of(const Point& point, int rank) {
  if (rank == 1) return std::to_string(point[2]);
  if (rank == 2) return fmt::format("({}, {})", point[1], point[2]);
  return fmt::format("({}, {}, {})", point[0], point[1], point[2]);
}

// Bit s of `high` chooses the upper end of symbol s.
Point corner_of(const Domain& domain, unsigned high) {
  Point corner;
  for (std::size_t s = 0; s < launch_symbols; ++s) {
    corner[s] = static_cast<Index>((high >> s & 1U) != 0 ? domain[s].hi : domain[s].lo);
  }
  return corner;
}

// The first iteration, its neighbours, and the last.
std::vector<Point> samples_of(const Domain& domain) {
  std::vector<Point> samples{corner_of(domain, 0)};
  for (std::size_t s = 0; s < launch_symbols; ++s) {
    if (domain[s].is_point()) continue;
    samples.push_back(corner_of(domain, 0));
    ++samples.back()[s];
  }
  samples.push_back(corner_of(domain, ~0U));
  return samples;
}

// An iteration at which the forms of the indices give `element`.
std::optional<Point> iteration_for(const Reach& reach, const Point& element) {
  std::array<Affine, 3> gaps;
  for (std::size_t d = 0; d < 3; ++d) {
    if (!reach.indices[d].form.exact()) return std::nullopt;
    gaps[d] = reach.indices[d].form;
    gaps[d].rest = gaps[d].rest - Interval::point(element[d]);
  }
  Domain domain = reach.domain;
  if (!solve(gaps, domain)) return std::nullopt;
  for (Interval& choices : domain) {
    if (choices.is_point()) continue;
    choices.hi = choices.lo;
    if (!solve(gaps, domain)) return std::nullopt;
  }
  const bool solved =
      std::ranges::all_of(gaps, [&](const Affine& gap) { return gap.over(domain) == Interval{}; });
  return solved ? std::optional(corner_of(domain, 0)) : std::nullopt;
}

// The element that an exact access touches in the first or the last trip of its loops.
Point element_of(const Reach& reach, bool last) {
  Domain trip = reach.domain;
  for (Interval& symbol : trip) symbol = Interval::point(last ? symbol.hi : symbol.lo);
  Point element;
  for (std::size_t d = 0; d < 3; ++d) {
    element[d] = static_cast<Index>(reach.indices[d].form.over(trip).lo);
  }
  return element;
}

bool inside(const Point& element, const Extent3& extent) {
  for (std::size_t d = 0; d < 3; ++d) {
    if (element[d] < 0 || element[d] >= point_of(extent)[d]) return false;
  }
  return true;
}

bool fits(const Reach& reach, const Extent3& extent, std::size_t dimension) {
  return Interval{0, point_of(extent)[dimension] - 1}.contains(reach.indices[dimension].range);
}

bool fits(const Reach& reach, const Extent3& extent) {
  return fits(reach, extent, 0) && fits(reach, extent, 1) && fits(reach, extent, 2);
}

}  // namespace

void MisuseSearch::refuse(const std::string& problem) const {
  throw UsageError(fmt::format("kernel '{}': {}", instance_.kernel->name, problem));
}

const Reach& MisuseSearch::reach_at(const Point& iteration, std::size_t access) {
  std::vector<Reach>& reaches = evaluated_[iteration];
  if (reaches.empty()) {
    const auto [i, j, l] = iteration;
    reaches = instance_.evaluate({{i, j, l}, {i + 1, j + 1, l + 1}});
  }
  return reaches[access];
}

// An affine index is extreme at a corner of the range.
void MisuseSearch::check_bounds(std::size_t access) {
  const AccessPlan::Access& planned = instance_.access(access);
  const Reach& whole = instance_.whole[access];
  const Extent3& extent = instance_.view_of(access).extent;
  if (planned.guarded || !whole.possible) return;
  for (std::size_t d = 0; d < 3; ++d) {
    if (fits(whole, extent, d) || (planned.indirect && !whole.indices[d].form.exact())) continue;
    for (unsigned high = 0; high < 1U << launch_symbols; ++high) {
      const Point corner = corner_of(whole.domain, high);
      const Reach& reach = reach_at(corner, access);
      const Estimate& index = reach.indices[d];
      if (!reach.possible || !reach.certain || !index.form.exact() || fits(reach, extent, d))
        continue;
      const int rank = instance_.kernel->parameters[planned.argument].rank;
      refuse(fmt::format(
          "iteration {} {} argument {} at index {}{}, but its extent is {}; launch over a smaller "
          "range, or guard the access with k::when or a k::select of lambdas",
          text_of(corner, instance_.kernel->rank), planned.writes ? "writes" : "reads",
          planned.argument + 1,
          static_cast<Index>(index.range.lo < 0 ? index.range.lo : index.range.hi),
          rank == 1 ? "" : fmt::format(" of dimension {}", static_cast<int>(d) + rank - 3),
          text_of(point_of(extent), rank)));
    }
  }
}

// If more iterations store than there are elements to store to, two share one.
void MisuseSearch::check_room(std::size_t write) const {
  const Reach& reach = instance_.whole[write];
  const Extent3& extent = instance_.view_of(write).extent;
  if (!reach.certain || !(instance_.access(write).indirect || fits(reach, extent))) return;
  const auto iterations =
      static_cast<Index>(reach.domain[0].size() * reach.domain[1].size() * reach.domain[2].size());
  const Index elements = reach.box(extent).size();
  if (iterations <= elements) return;
  refuse(fmt::format("{} iterations write to {} of argument {}{}", iterations,
                     elements == 1 ? "one element" : fmt::format("at most {} elements", elements),
                     instance_.access(write).argument + 1, advice));
}

void MisuseSearch::look_for_second(std::size_t first, const Point& iteration, std::size_t second) {
  const Reach& reach = reach_at(iteration, first);
  if (!reach.exact()) return;
  const Actual& from = instance_.view_of(first);
  const Actual& to = instance_.view_of(second);
  for (const bool last : {false, true}) {
    const Point element = element_of(reach, last);
    if (!inside(element, from.extent) || (last && element == element_of(reach, false))) continue;
    Point same = element;
    for (std::size_t d = 0; d < 3; ++d)
      same[d] += point_of(from.origin)[d] - point_of(to.origin)[d];
    if (!inside(same, to.extent)) continue;

    std::vector<Point> candidates = samples_of(instance_.whole[second].domain);
    if (const auto solved = iteration_for(instance_.whole[second], same)) {
      candidates.insert(candidates.begin(), *solved);
    }
    for (const Point& other : candidates) {
      if (other == iteration) continue;
      const Reach& there = reach_at(other, second);
      if (!there.exact() || !iteration_for(there, same)) continue;
      const auto describe = [&](std::size_t access, const Point& when, const Point& what) {
        const AccessPlan::Access& planned = instance_.access(access);
        return fmt::format("iteration {} {} element {} of argument {}",
                           text_of(when, instance_.kernel->rank),
                           planned.writes ? "writes" : "reads",
                           text_of(what, instance_.kernel->parameters[planned.argument].rank),
                           planned.argument + 1);
      };
      refuse(fmt::format("{} and {}, which is the same memory{}",
                         describe(first, iteration, element), describe(second, other, same),
                         advice));
    }
  }
}

void MisuseSearch::check_conflict(std::size_t a, std::size_t b) {
  if (a == b) check_room(a);
  if (instance_.access(a).indirect || instance_.access(b).indirect) return;
  for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
    for (const Point& iteration : samples_of(instance_.whole[first].domain)) {
      if (evaluated_.size() >= most_evaluations) return;
      look_for_second(first, iteration, second);
    }
  }
}

}  // namespace hetra::detail
