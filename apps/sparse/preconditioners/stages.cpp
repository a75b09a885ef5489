#include "preconditioners/stages.hpp"

#include <algorithm>
#include <numeric>

#include "memory.hpp"

namespace hetra::sparse {

Staging staging_of(const FactorPattern& factors) {
  // Fewer entries than this take a core less time than a launch does.
  constexpr Index least_entries = 1024;
  const Index n = factors.rows();
  const Pattern pattern = factors.view();
  Order depths(static_cast<std::size_t>(n));
  std::vector<Index> ends;
  std::vector<Index> entries;
  for (Index row = 0; row < n; ++row) {
    std::int32_t& depth = depths[row];
    for (const Index column : pattern.row(row)) depth = std::max(depth, depths[column] + 1);
    for (const Index column : pattern.row(n + row))
      depths[column] = std::max(depths[column], depth + 1);
    if (depth >= std::ssize(ends)) ends.resize(depth + 1), entries.resize(depth + 1);
    ++ends[depth];
    entries[depth] += 1 + (std::ssize(pattern.row(row)) + std::ssize(pattern.row(n + row))) / 2;
  }

  Staging made{Order(depths.size())};
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  for (std::int32_t row = 0; row < n; ++row) made.order[ends[depths[row]]++] = row;
  for (std::size_t depth = 0; depth < ends.size(); ++depth) {
    const Index begin = depth == 0 ? 0 : ends[depth - 1];
    const bool is_parallel = entries[depth] >= least_entries && ends[depth] - begin >= 16;
    if (is_parallel || made.stages.empty() || made.stages.back().is_parallel)
      made.stages.push_back({begin, begin, is_parallel});
    made.stages.back().end = ends[depth];
  }
  return made;
}

FactorPattern reordered(const FactorPattern& factors, const Order& order,
                        std::vector<std::int64_t>& sources) {
  const Order place_of = inverse_of(order);
  const auto column_of = [&](Index source) { return place_of[factors.columns[source]]; };
  FactorPattern made;
  reserve_huge(sources, factors.columns.size());
  reserve_huge(made.columns, factors.columns.size());
  sources.resize(factors.columns.size());
  for (const Index triangle : {Index{0}, factors.rows()}) {
    for (const Index row : order) {
      const Index first = factors.starts[triangle + row];
      const auto own = std::span(sources).subspan(made.starts.back(),
                                                  factors.starts[triangle + row + 1] - first);
      std::iota(own.begin(), own.end(), first);
      std::ranges::sort(own, {}, column_of);
      made.starts.push_back(made.starts.back() + std::ssize(own));
    }
  }
  made.columns.resize(sources.size());
  std::ranges::transform(sources, made.columns.begin(), column_of);
  return made;
}

FactorPattern mirrored_upper(const FactorPattern& factors) {
  const Index n = factors.rows();
  const Pattern pattern = factors.view();
  FactorPattern made;
  made.starts.resize(factors.starts.size());
  for (Index row = 0; row < n; ++row) {
    for (const Index column : pattern.row(n + row)) ++made.starts[column + 1];
    made.starts[n + row + 1] = std::ssize(pattern.row(n + row));
  }
  std::partial_sum(made.starts.begin(), made.starts.end(), made.starts.begin());
  made.columns.resize(made.starts.back());
  std::vector<std::int64_t> next = made.starts;
  for (std::int32_t row = 0; row < n; ++row) {
    for (const std::int32_t column : pattern.row(n + row)) {
      made.columns[next[column]++] = row;
      made.columns[next[n + row]++] = column;
    }
  }
  return made;
}

}  // namespace hetra::sparse
