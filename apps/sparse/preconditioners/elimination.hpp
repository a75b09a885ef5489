// Incomplete Gaussian elimination on the host, row by row.
#pragma once

#include <hetra/sparse/preconditioners.hpp>

#include <optional>
#include <vector>

#include "preconditioners/stages.hpp"

namespace hetra::sparse {

// What is factorised is the matrix with its rows and columns scaled, and then put in these orders.
struct Arrangement {
  Order rows;
  Order columns;
  std::vector<double> row_scales;  // by the old index, as are the columns'
  std::vector<double> column_scales;
};

// L has ones on its diagonal, and U the pivots.
template <Scalar T>
struct FactorValues {
  std::vector<T> entries;  // in the order of a FactorPattern
  std::vector<T> pivots;
};

// Saad's ILUTP, which finds the pattern as it goes. The matrix's own entries always stay. With
// `pivots`, it exchanges the arrangement's columns. A pivot that vanishes is replaced by a small
// one.
template <Scalar T>
FactorValues<T> eliminate_by_threshold(const Csr<T>& a, const IluSettings& settings, bool pivots,
                                       Arrangement& arrangement, FactorPattern& pattern);

// In a pattern whose rows are sorted, with the diagonal times 1 + `shift`. Nothing if a pivot
// vanishes or, with `is_definite`, is not positive.
template <Scalar T>
std::optional<FactorValues<T>> eliminate_in_pattern(const Csr<T>& a, const Arrangement& arrangement,
                                                    const FactorPattern& pattern, bool is_definite,
                                                    double shift);

}  // namespace hetra::sparse
