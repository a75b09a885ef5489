// Making matrices on the host. A rank's Csr has the size of the whole, but needs to hold only
// its own rows. All ranks call each of these.
#pragma once

#include <hetra/sparse/csr.hpp>

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "division.hpp"
#include "pattern.hpp"
#include "row_entries.hpp"
#include "untouched_array.hpp"

namespace hetra::sparse {

// Has the CPU's workers call it for parts of this rank's rows.
void for_own_rows(const Division& division, const std::function<void(Index, Index)>& part);

// Adds up the terms of one row in any order, in time that depends on their number alone.
template <class T>
class RowSum {
 public:
  explicit RowSum(Index cols) : values_(cols), is_listed_(cols), listed_(cols) {}

  void add(std::int32_t column, T term) { add_all(&column, &term, 1, T{1}); }
  // Adds factor(i) times the row rows[i] of `matrix`, for each i. It may lack some of those rows.
  void add_rows(const Csr<T>& matrix, std::span<const std::int32_t> rows, const auto& factor) {
    // Unlike the members of a Csr, these stay in registers.
    const CsrPattern pattern = CsrPattern::of(matrix);
    const T* const values = matrix.values.data();
    const std::size_t held = pattern.starts.size() - 1;
    const auto place_of = [&](std::size_t i) {
      const Index row = rows[std::min(i, rows.size() - 1)];
      return std::min(static_cast<std::size_t>(row - pattern.first_row), held);
    };
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // The rows are scattered and short, so the processor cannot fetch ahead by itself.
      __builtin_prefetch(&pattern.starts[place_of(i + 2 * rows_ahead)]);
      const Index ahead = pattern.starts[place_of(i + rows_ahead)];
      __builtin_prefetch(pattern.columns.data() + ahead);
      __builtin_prefetch(values + ahead);
      __builtin_prefetch(values + std::min(ahead + 7, pattern.starts.back()));
      const std::size_t place = place_of(i);
      if (place == held) continue;
      const Index first = pattern.starts[place];
      add_all(pattern.columns.data() + first, values + first, pattern.starts[place + 1] - first,
              factor(i));
    }
  }
  // Adds the product of `row` and `matrix`. `row` starts anew.
  void add_product(RowSum& row, const Csr<T>& matrix) {
    add_rows(matrix, {row.listed_.data(), row.count_},
             [&](std::size_t i) { return row.values_[row.listed_[static_cast<Index>(i)]]; });
    row.drain([](std::int32_t /*column*/, T /*value*/) {});
  }
  // Gives `take` each entry, and starts a new row.
  void drain(const auto& take) {
    for (const std::int32_t column : std::span(listed_.data(), std::exchange(count_, 0))) {
      is_listed_[column] = Listed::no;
      take(column, std::exchange(values_[column], T{}));
    }
  }
  void append_to(Csr<T>& matrix);

 private:
  static constexpr std::size_t rows_ahead = 6;
  // Unlike a byte, this cannot alias the pointers, which then stay in registers.
  enum class Listed : std::uint8_t { no, yes };

  void add_all(const std::int32_t* columns, const T* terms, Index size, T factor) {
    T* const values = values_.data();
    Listed* const is_listed = is_listed_.data();
    std::int32_t* next = listed_.data() + count_;
    for (Index at = 0; at < size; ++at) {
      const std::int32_t column = columns[at];
      values[column] += factor * terms[at];
      if (is_listed[column] == Listed::yes) continue;
      is_listed[column] = Listed::yes;
      *next++ = column;
    }
    count_ = static_cast<std::size_t>(next - listed_.data());
  }

  apps::UntouchedArray<T> values_;
  apps::UntouchedArray<Listed> is_listed_;
  apps::UntouchedArray<std::int32_t> listed_;
  std::size_t count_ = 0;
};

// Adds the rows from the first index up to the second to an empty matrix.
template <class T>
using AppendRows = std::function<void(Index, Index, Csr<T>&)>;

// The workers share the rows. Each calls `work` once, which makes what that worker needs for itself
// and passes an AppendRows to the function that it is given.
template <Scalar T>
Csr<T> built_by_rows(const Division& rows, Index cols,
                     const std::function<void(std::function<void(const AppendRows<T>&)>)>& work);

// `cols` says which rank gets which rows of the result.
template <Scalar T>
Csr<T> transpose_of(const Csr<T>& a, const Division& rows, const Division& cols, bool conjugates);

// The rows of `a` that the columns in `needed` name, from whichever ranks have them. It
// holds the rows between them too, without entries.
template <Scalar T>
Csr<T> fetch_rows(const Csr<T>& a, const Division& rows, std::span<const std::int32_t> needed);

// Every rank's rows.
template <Scalar T>
Csr<T> whole_of(const Csr<T>& a, const Division& rows);

// In this rank's rows.
template <Scalar T>
std::vector<T> diagonal_of(const Csr<T>& a, const Division& rows);

// Names the first entry that is an infinity or a NaN, or is empty.
template <Scalar T>
std::string infinity_in(const Csr<T>& a, const Division& rows);

}  // namespace hetra::sparse
