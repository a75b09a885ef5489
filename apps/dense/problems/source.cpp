#include "dense/problems/source.hpp"

#include <hetra/dense/breakdown.hpp>

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace hetra::dense_runs {

Source::Source(const std::string& name, bool is_single_precision)
    : name_(name),
      is_single_precision_(is_single_precision),
      generator_(sparse::dense_generator(name)) {
  if (!generator_) take(sparse::load_matrix(name));
}

Source::Source(Runtime& runtime, const std::string& name, bool is_single_precision, bool may_be_row)
    : runtime_(&runtime), name_(name), is_single_precision_(is_single_precision) {
  runtime.together([&] { generator_ = sparse::dense_generator(name); });
  if (generator_) return;
  take(may_be_row ? sparse::load_vector(runtime, name) : sparse::load_matrix(runtime, name));
}

void Source::take(sparse::Matrix matrix) {
  auto* real = std::get_if<sparse::Csr<double>>(&matrix);
  if (real == nullptr) {
    throw UsageError(name_ + ": the matrix is complex, and the dense routines take only real ones");
  }
  csr_ = std::move(*real);
}

Box<2> Source::own_block() const {
  if (runtime_ == nullptr) return {{0, 0}, {cols(), rows()}};
  const Box<1> own = blocks(Extent{rows()}, runtime_->ranks())[runtime_->rank()].box;
  return {{0, own.lo[0]}, {cols(), own.hi[0]}};
}

Index Source::position_of(Index row, Index col) const {
  const auto first = csr_.columns.begin();
  return std::lower_bound(first + csr_.start(row), first + csr_.start(row + 1), col) - first;
}

double Source::at(Index row, Index col) const {
  if (generator_) return rounded(generator_->element(rows(), row, col));
  const Index k = position_of(row, col);
  return k < csr_.start(row + 1) && csr_.columns[k] == col ? rounded(csr_.values[k]) : 0;
}

std::vector<long double> Source::summed(const std::vector<long double>& own) const {
  if (runtime_ == nullptr) return own;
  return runtime_->all_reduce(own,
                              [](std::vector<long double> a, const std::vector<long double>& b) {
                                std::ranges::transform(a, b, a.begin(), std::plus());
                                return a;
                              });
}

std::vector<long double> Source::column(Index j) const {
  const Box<2> own = own_block();
  std::vector<long double> values(rows());
  for_each_stored({{j, own.lo[1]}, {j + 1, own.hi[1]}},
                  [&](Index i, Index /*j*/, double value) { values[i] = value; });
  return summed(values);
}

void Source::require_finite() const {
  if (generator_) return;
  for_each_stored(own_block(), [&](Index i, Index j, double value) {
    if (std::isfinite(value)) return;
    throw dense::Breakdown(fmt::format("{}: row {}, column {} is not finite in this precision: {}",
                                       name_, i + 1, j + 1, value),
                           j + 1);
  });
}

void Source::compare_with_mirror(Index row, Index col, double mirror,
                                 std::span<const double> diagonal) {
  const double value = at(row, col);
  if (value == mirror) return;
  is_mirrored_ = true;
  // An entry that has cancelled to nearly nothing carries the rounding of larger ones.
  const double scale = std::sqrt(std::abs(diagonal[row])) * std::sqrt(std::abs(diagonal[col]));
  const double tolerance = is_single_precision_ ? 1e-5 : 1e-10;
  if (std::abs(value - mirror) <= tolerance * std::max(std::abs(mirror), scale)) return;
  throw UsageError(
      fmt::format("{0}: the matrix is not symmetric: ({1}, {2}) is {3}, but ({2}, {1}) is {4}",
                  name_, col + 1, row + 1, mirror, value));
}

void Source::make_symmetric() {
  const Box<2> own = own_block();
  std::vector<long double> own_diagonal(rows());
  for (Index i = own.lo[1]; i < own.hi[1]; ++i) own_diagonal[i] = at(i, i);
  own_diagonal = summed(own_diagonal);
  const std::vector<double> diagonal(own_diagonal.begin(), own_diagonal.end());
  if (runtime_ == nullptr || runtime_->ranks() == 1) {
    return for_each_stored(
        own, [&](Index i, Index j, double value) { compare_with_mirror(j, i, value, diagonal); });
  }
  struct Entry {
    Index row;
    Index col;
    double value;
  };
  // Each entry goes to the owner of its mirror image, a few rows at a time.
  const Ownership<1> owners = blocks(Extent{rows()}, runtime_->ranks());
  for (const auto& [some, round] : blocks(Extent{own.extent()[1]}, 32)) {
    std::map<int, std::vector<Entry>> leaving;
    for (const auto& [columns, owner] : owners) {
      const Box<2> block{{columns.lo[0], own.lo[1] + some.lo[0]},
                         {columns.hi[0], own.lo[1] + some.hi[0]}};
      std::vector<Entry> entries;
      for_each_stored(block,
                      [&](Index i, Index j, double value) { entries.push_back({i, j, value}); });
      if (!entries.empty()) leaving.emplace(owner, std::move(entries));
    }
    const auto arrived = runtime_->all_to_all(leaving);
    runtime_->together([&] {
      for (const auto& from : arrived) {
        for (const Entry& entry : from.second)
          compare_with_mirror(entry.col, entry.row, entry.value, diagonal);
      }
    });
  }
  is_mirrored_ = runtime_->all_reduce(is_mirrored_, std::logical_or());
}

}  // namespace hetra::dense_runs
