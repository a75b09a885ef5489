#include "preconditioners/factorisation.hpp"

#include <algorithm>
#include <cmath>

#include "memory.hpp"
#include "numbers.hpp"

namespace hetra::sparse {
namespace {

double reciprocal_or_one(double size) { return std::isfinite(1 / size) ? 1 / size : 1; }

// `sizes` are those of the entries. They come back scaled, with 1 as the largest of each row and
// column, or with ones on the diagonal if it is definite.
Arrangement scaling_for(const Pattern& a, std::vector<double>& sizes, bool is_definite) {
  const auto each_entry = [&](const auto& visit) {
    for (Index row = 0; row < a.rows(); ++row) {
      for (Index at = a.starts[row]; at < a.starts[row + 1]; ++at)
        visit(row, a.columns[at], sizes[at]);
    }
  };
  std::vector<double> rows(static_cast<std::size_t>(a.rows()));
  std::vector<double> columns = rows;
  each_entry([&](Index row, Index column, double size) {
    if (!is_definite) rows[row] = std::max(rows[row], size);
    if (is_definite && row == column) rows[row] = columns[row] = std::sqrt(size);
  });
  std::ranges::transform(rows, rows.begin(), reciprocal_or_one);
  each_entry([&](Index row, Index column, double size) {
    if (!is_definite) columns[column] = std::max(columns[column], size * rows[row]);
  });
  std::ranges::transform(columns, columns.begin(), reciprocal_or_one);
  each_entry(
      [&](Index row, Index column, double& size) { size = size * rows[row] * columns[column]; });
  return {unchanged_order(a.rows()), unchanged_order(a.rows()), std::move(rows),
          std::move(columns)};
}

void permute(Arrangement& arrangement, const Order& order) {
  for (Order* own : {&arrangement.rows, &arrangement.columns}) {
    const Order old = *own;
    std::ranges::transform(order, own->begin(), [&](Index place) { return old[place]; });
  }
}

FactorStructure arranged(const Pattern& a, std::vector<double> sizes, Ordering ordering,
                         bool is_definite) {
  FactorStructure made{.arrangement = scaling_for(a, sizes, is_definite),
                       .is_definite = is_definite};
  if (!is_definite) {
    Matching matching = heaviest_matching(a, sizes);
    made.arrangement.columns = std::move(matching.columns);
    made.unmatched_row = matching.unmatched_row;
  }
  if (ordering == Ordering::minimum_degree)
    permute(made.arrangement, minimum_degree(a, inverse_of(made.arrangement.columns)));
  return made;
}

// Dropping can leave a definite matrix a negative pivot, which a larger diagonal mends (Manteuffel,
// 1980). Once it dominates, no pivot can be negative.
template <class T>
std::optional<FactorValues<T>> values_in(const Csr<T>& a, const FactorStructure& structure) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    const double shift = attempt == 0 ? 0 : std::ldexp(1e-3, 2 * (attempt - 1));
    auto values = eliminate_in_pattern(a, structure.arrangement, structure.pattern,
                                       structure.is_definite, shift);
    if (values || !structure.is_definite) return values;
  }
  return std::nullopt;
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const auto& places) {
  std::vector<T> made;
  reserve_huge(made, places.size());
  std::ranges::transform(places, std::back_inserter(made),
                         [&](Index place) { return values[place]; });
  return made;
}

}  // namespace

template <Scalar T>
Factorisation<T> factorise(const Csr<T>& a, const IluSettings& settings, bool is_definite,
                           std::shared_ptr<const FactorStructure> earlier) {
  if (earlier && earlier->is_definite == is_definite) {
    if (auto values = values_in(a, *earlier)) return {std::move(earlier), std::move(*values)};
  }
  std::vector<double> sizes(a.values.size());
  std::ranges::transform(a.values, sizes.begin(), [](T value) { return std::abs(value); });
  const auto made = std::make_shared<FactorStructure>(
      arranged({a.starts, a.columns}, std::move(sizes), settings.ordering, is_definite));
  const FactorValues<T> found =
      eliminate_by_threshold(a, settings, !is_definite, made->arrangement, made->pattern);
  // Dropping treats the two triangles differently, so only U's pattern is kept for symmetry.
  if (is_definite) made->pattern = mirrored_upper(made->pattern);

  Staging staging = staging_of(made->pattern);
  std::vector<std::int64_t> sources;
  made->pattern = reordered(made->pattern, staging.order, sources);
  made->stages = std::move(staging.stages);
  permute(made->arrangement, staging.order);
  if (!is_definite)
    return {made, {picked(found.entries, sources), picked(found.pivots, staging.order)}};
  if (auto values = values_in(a, *made)) return {made, std::move(*values)};
  return factorise(a, settings, false, nullptr);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                         \
  template Factorisation<T> factorise(const Csr<T>&, const IluSettings&, bool, \
                                      std::shared_ptr<const FactorStructure>);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
