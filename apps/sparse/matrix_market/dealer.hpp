#pragma once

#include <map>
#include <utility>

#include "assembler.hpp"
#include "division.hpp"
#include "matrix_market/header.hpp"

namespace hetra::sparse {

// Assembles this rank's rows, and keeps the other entries for their owners.
template <class T>
class Dealer {
  struct Entry {
    std::int32_t row;
    std::int32_t column;  // its complement, for a mirror image
    T value;
  };

 public:
  using EntriesByRank = std::map<int, std::vector<Entry>>;

  Dealer(Runtime& runtime, const Header& header)
      : rows_(Division::even(runtime, header.made_rows())),
        assembler_(header.made_rows(), header.made_cols(), header.expanded(),
                   {{runtime.rank(), runtime.ranks()}}) {}

  void add(std::int32_t row, std::int32_t column, T value, Origin origin) {
    if (rows_.owns(row)) return assembler_.add(row, column, value, origin);
    leaving_[rows_.owner_of(row)].push_back(
        {row, origin == Origin::given ? column : ~column, value});
  }

  // All ranks call it, also one that has failed. Returns what is for take().
  EntriesByRank exchange() { return rows_.runtime.all_to_all(std::exchange(leaving_, {})); }

  void take(const EntriesByRank& arrived) {
    for (const auto& [from, entries] : arrived) {
      for (const auto& [row, column, value] : entries)
        assembler_.add(row, std::max(column, ~column), value,
                       column < 0 ? Origin::mirrored : Origin::given);
    }
  }

  Csr<T> finish() && { return std::move(assembler_).finish(); }

 private:
  const Division rows_;
  Assembler<T> assembler_;
  EntriesByRank leaving_;
};

}  // namespace hetra::sparse
