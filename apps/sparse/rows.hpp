// Making matrices on the host. A rank's Csr has the size of the whole, but needs entries only in
// its own rows. All ranks call each of these.
#pragma once

#include <hetra/sparse/csr.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "division.hpp"

namespace hetra::sparse {

// Has the CPU's workers call it for parts of this rank's rows.
void for_own_rows(const Division& division, const std::function<void(Index, Index)>& part);

// Adds up the terms of one row in any order, in time that depends on their number alone.
template <class T>
class RowSum {
 public:
  struct Entry {
    std::int32_t column;
    T value;
  };

  explicit RowSum(Index cols) : places_(static_cast<std::size_t>(cols)) {}

  void add(std::int32_t column, T term) {
    std::int32_t& place = places_[column];
    if (place != 0) {
      entries_[place - 1].value += term;
    } else {
      entries_.push_back({column, term});
      place = static_cast<std::int32_t>(entries_.size());
    }
  }
  // Gives `take` each entry, and starts a new row.
  void drain(const auto& take) {
    for (const auto& [column, value] : entries_) {
      places_[column] = 0;
      take(column, value);
    }
    entries_.clear();
  }
  void append_to(Csr<T>& matrix);

 private:
  std::vector<std::int32_t> places_;  // in entries_, counted from 1
  std::vector<Entry> entries_;
};

// `append(first, end, part)` adds those rows to an empty `part`. The workers share the rows.
template <Scalar T>
Csr<T> built_by_rows(const Division& rows, Index cols,
                     const std::function<void(Index, Index, Csr<T>&)>& append);

// `cols` says which rank gets which rows of the result.
template <Scalar T>
Csr<T> transpose_of(const Csr<T>& a, const Division& rows, const Division& cols, bool conjugates);

// The rows of `a` that the columns in `needed` name, from whichever ranks have them.
template <Scalar T>
Csr<T> fetch_rows(const Csr<T>& a, const Division& rows, std::vector<std::int32_t> needed);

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
