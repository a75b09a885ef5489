#include "dense/problems/source.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace hetra::dense_runs {

Source::Source(const std::string& name, bool is_single_precision)
    : name_(name),
      is_single_precision_(is_single_precision),
      generator_(sparse::dense_generator(name)) {
  if (generator_) return;
  sparse::Matrix matrix = sparse::load_matrix(name);
  auto* real = std::get_if<sparse::Csr<double>>(&matrix);
  if (real == nullptr) {
    throw UsageError(name + ": the matrix is complex, and the dense routines take only real ones");
  }
  csr_ = std::move(*real);
}

double Source::at(Index row, Index col) const {
  if (generator_) return rounded(generator_->element(rows(), row, col));
  const auto last = csr_.columns.begin() + csr_.starts[row + 1];
  const auto found = std::lower_bound(csr_.columns.begin() + csr_.starts[row], last, col);
  return found != last && *found == col ? rounded(csr_.values[found - csr_.columns.begin()]) : 0;
}

void Source::transpose_row() {
  if (generator_) return;
  csr_.starts.assign(csr_.cols + 1, 0);
  for (std::int32_t& column : csr_.columns) ++csr_.starts[std::exchange(column, 0) + 1];
  std::partial_sum(csr_.starts.begin(), csr_.starts.end(), csr_.starts.begin());
  std::swap(csr_.rows, csr_.cols);
}

void Source::require_finite() const {
  if (generator_) return;
  for_each_stored([&](Index i, Index j, double value) {
    if (std::isfinite(value)) return;
    throw dense::Breakdown(fmt::format("{}: row {}, column {} is not finite in this precision: {}",
                                       name_, i + 1, j + 1, value),
                           j + 1);
  });
}

void Source::make_symmetric() {
  const double tolerance = is_single_precision_ ? 1e-5 : 1e-10;
  for_each_stored([&](Index i, Index j, double value) {
    const double other = at(j, i);
    if (other == value) return;
    is_mirrored_ = true;
    // An entry that has cancelled to nearly nothing carries the rounding of larger ones.
    const double diagonal = std::sqrt(std::abs(at(i, i))) * std::sqrt(std::abs(at(j, j)));
    if (std::abs(value - other) <= tolerance * std::max(std::abs(value), diagonal)) return;
    throw UsageError(
        fmt::format("{0}: the matrix is not symmetric: ({1}, {2}) is {3}, but "
                    "({2}, {1}) is {4}",
                    name_, i + 1, j + 1, value, other));
  });
}

}  // namespace hetra::dense_runs
