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
#include "row_entries.hpp"
#include "untouched_array.hpp"

namespace hetra::sparse {

// Has the CPU's workers call it for parts of this rank's rows.
void for_own_rows(const Division& division, const std::function<void(Index, Index)>& part);

// Unlike the members of a Csr, those of a local copy of this stay in registers.
template <class T>
struct RowArrays {
  explicit RowArrays(const Csr<T>& csr)
      : starts(csr.starts.data()),
        columns(csr.columns.data()),
        values(csr.values.data()),
        first_row(csr.first_row),
        rows(csr.starts.size() - 1) {}

  const std::int64_t* starts;
  const std::int32_t* columns;
  const T* values;
  Index first_row;
  std::size_t rows;  // that it holds
};

// Adds up the terms of one row in any order, in time that depends on their number alone.
template <class T>
class RowSum {
 public:
  explicit RowSum(Index cols) : values_(cols), is_listed_(cols), listed_(cols) {}

  void add(std::int32_t column, T term) { add_all(&column, &term, 1, T{1}); }
  void add_multiple(T factor, const RowArrays<T>& matrix, Index row) {
    const auto held = static_cast<std::size_t>(row - matrix.first_row);
    if (held >= matrix.rows) return;
    const Index first = matrix.starts[held];
    add_all(matrix.columns + first, matrix.values + first, matrix.starts[held + 1] - first, factor);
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
