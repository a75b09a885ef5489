#include "symmetry.hpp"

#include <hetra/box.hpp>
#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "hash.hpp"
#include "numbers.hpp"
#include "over_ranks.hpp"
#include "row_sorter.hpp"
#include "rows.hpp"

namespace hetra::sparse {
namespace {

// It admits a matrix that was assembled in single precision, or saved with seven digits.
constexpr double rounding_level = 1e-6;

// An entry, for the rank that has its mirror image.
template <class T>
struct Crossing {
  std::int32_t row = 0;
  std::int32_t column = 0;
  T value;
  double diagonal = 0;  // of its row
};

template <class T>
class SymmetryCheck {
 public:
  SymmetryCheck(const Csr<T>& matrix, const Box<1>& rows)
      : matrix_(matrix), first_(rows.lo[0]), diagonal_(static_cast<std::size_t>(rows.size())) {
    for (Index row = first_; row < rows.hi[0]; ++row) {
      for (const Index at : entries_of_row(matrix, row)) {
        if (matrix.columns[at] == row) diagonal_[row - first_] += std::real(matrix.values[at]);
      }
    }
  }

  // Returns the entries that it cannot compare, by the rank that can.
  std::map<int, std::vector<Crossing<T>>> compare_own(const Ownership<1>& rows) {
    const std::vector<std::int32_t>& columns = matrix_.columns;
    const Index end = first_ + std::ssize(diagonal_);
    std::map<int, std::vector<Crossing<T>>> crossings;
    // Each row is asked for its columns in rising order.
    std::vector<std::int64_t> cursors(diagonal_.size());
    for (Index row = first_; row < end; ++row) cursors[row - first_] = matrix_.start(row);
    for (auto row = static_cast<std::int32_t>(first_); row < end; ++row) {
      for (const Index at : entries_of_row(matrix_, row)) {
        const Crossing<T> entry{row, columns[at], matrix_.values[at], diagonal_[row - first_]};
        if (entry.column < first_ || entry.column >= end) {
          crossings[apps::owner_of(rows, entry.column)].push_back(entry);
          continue;
        }
        std::int64_t& cursor = cursors[entry.column - first_];
        const Index last = matrix_.start(entry.column + 1);
        while (cursor < last && columns[cursor] < row) ++cursor;
        compare(entry, cursor);
      }
    }
    return crossings;
  }

  void compare_received(Runtime& runtime, const std::map<int, std::vector<Crossing<T>>>& outgoing) {
    const auto begin = matrix_.columns.begin();
    for (const auto& [from, entries] : runtime.all_to_all(outgoing)) {
      for (const Crossing<T>& entry : entries) {
        compare(entry, std::lower_bound(begin + matrix_.start(entry.column),
                                        begin + matrix_.start(entry.column + 1), entry.row) -
                           begin);
      }
    }
  }

  std::string finish(Runtime& runtime) const {
    const auto [row, column, value, mirror] =
        runtime.ranks() == 1 ? flaw_
                             : std::ranges::min(runtime.all_gather(flaw_), {}, &Flaw::place);
    if (row == Flaw{}.row) return {};
    return fmt::format("the matrix is not {0}: ({1}, {2}) is {3}, but ({2}, {1}) is {4}",
                       std::is_floating_point_v<T> ? "symmetric" : "Hermitian", row + 1, column + 1,
                       spelled(value), spelled(mirror));
  }

 private:
  struct Flaw {
    Index row = std::numeric_limits<Index>::max();
    Index column = 0;
    T value{};
    T mirror{};

    std::pair<Index, Index> place() const { return {row, column}; }
  };

  // The mirror image is at `at`, if it is stored.
  void compare(const Crossing<T>& entry, Index at) {
    const bool is_stored = at < matrix_.start(entry.column + 1) && matrix_.columns[at] == entry.row;
    const Flaw flaw{entry.row, entry.column, entry.value, is_stored ? matrix_.values[at] : T{}};
    if (flaw.value == conjugate(flaw.mirror) || flaw_.place() < flaw.place()) return;
    // An entry that has cancelled to nearly nothing carries the rounding of larger ones.
    const double scale =
        std::sqrt(std::abs(entry.diagonal)) * std::sqrt(std::abs(diagonal_[entry.column - first_]));
    if (std::abs(flaw.value - conjugate(flaw.mirror)) >
        rounding_level * std::max<double>(std::abs(flaw.value), scale)) {
      flaw_ = flaw;
    }
  }

  const Csr<T>& matrix_;
  Index first_;
  std::vector<double> diagonal_;
  Flaw flaw_;  // the first
};

// Each entry above the diagonal adds a hash, which an equal mirror image takes away again. That
// needs no search and no exchange of entries.
template <class T>
bool is_exactly_hermitian(const Csr<T>& matrix, const Division& rows) {
  std::atomic<std::uint64_t> balance = 0;
  for_own_rows(rows, [&](Index first, Index end) {
    std::uint64_t part = 0;
    for (Index row = first; row < end; ++row) {
      for (const Index at : entries_of_row(matrix, row)) {
        const Index column = matrix.columns[at];
        const T value = column < row ? conjugate(matrix.values[at]) : matrix.values[at];
        const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number + 0.0); };
        std::uint64_t own = hash((std::min(row, column) << 32) + std::max(row, column));
        if constexpr (!std::is_floating_point_v<T>) own = hash(own + bits(value.imag()));
        own = hash(own + bits(std::real(value)));
        part += column < row ? -own : column > row || std::imag(value) != 0 ? own : 0;
      }
    }
    balance += part;
  });
  return apps::sum_over_ranks(rows.runtime, balance.load()) == 0;
}

// A program may list a row's columns in any order, but the search for a mirror image needs them to
// rise.
template <class T>
std::optional<Csr<T>> sorted_copy_if_needed(const Csr<T>& matrix) {
  std::optional<Csr<T>> copy;
  RowSorter<T> sorter;
  for (Index row = matrix.first_row; row < matrix.end_row(); ++row) {
    const auto part_of = [&](auto& array) {
      return std::span(array).first(matrix.start(row + 1)).subspan(matrix.start(row));
    };
    if (std::ranges::is_sorted(part_of(matrix.columns))) continue;
    if (!copy) copy = matrix;
    sorter.sort(part_of(copy->columns), part_of(copy->values));
  }
  return copy;
}

}  // namespace

template <Scalar T>
std::string asymmetry_of(Runtime& runtime, const Csr<T>& matrix) {
  if (runtime.config().as_rank)
    return {};  // the other half of a pair is with a rank that is not there
  if (is_exactly_hermitian(matrix, Division::even(runtime, matrix.rows))) return {};
  const Ownership<1> rows = blocks(Extent{matrix.rows}, runtime.ranks());
  const std::optional<Csr<T>> sorted = sorted_copy_if_needed(matrix);
  SymmetryCheck<T> check(sorted ? *sorted : matrix, rows[runtime.rank()].box);
  const auto crossings = check.compare_own(rows);
  if (runtime.ranks() > 1) check.compare_received(runtime, crossings);
  return check.finish(runtime);
}

#define INSTANTIATE(T) template std::string asymmetry_of(Runtime&, const Csr<T>&);
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
