// Compares what two launches over one table of boxes touch. Their subscripts come from the table's
// rows, so nothing is known of their values, but equal formulas give equal values.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ir.hpp"

namespace hetra::detail {

// Of a launch over a table. The one before it is the number of iterations in a layer.
inline constexpr std::size_t table_parameter = 1;

struct TableAccess {
  struct Subscript {
    // Set if it depends only on the iteration and the table. Equal formulas have equal numbers.
    std::optional<int> formula;
    std::optional<std::uint64_t> constant;

    bool operator==(const Subscript&) const = default;
  };

  std::vector<Subscript> subscripts;
  bool writes = false;
  // Every iteration stores at these subscripts. Iterations never write the same element, so each
  // then has an element of its own there.
  bool is_own = false;
};

using TableAccesses = std::vector<TableAccess>;

class TableFormulas {
 public:
  // For each of its parameters.
  std::vector<TableAccesses> accesses_of(const ir::Kernel& kernel);

 private:
  // An operation, its type, its part, its bits and its operands' formulas.
  using Formula = std::tuple<ir::Op, ir::Type, int, std::uint64_t, std::vector<int>>;

  int number_of(Formula formula);
  std::vector<std::optional<int>> formulas_of(const ir::Kernel& kernel);

  std::map<Formula, int> numbers_;
};

// For two launches over the same table and layers, and one view: whether each element that one
// writes and the other touches belongs to the same iteration in both.
bool are_pointwise(const TableAccesses& one, const TableAccesses& other);

}  // namespace hetra::detail
