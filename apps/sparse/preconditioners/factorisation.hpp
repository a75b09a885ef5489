// An incomplete factorisation of one rank's matrix, from its ordering to its values.
#pragma once

#include <memory>

#include "preconditioners/elimination.hpp"

namespace hetra::sparse {

// All that depends on the matrix's values only by way of the choices that they led to.
struct FactorStructure {
  Arrangement arrangement;
  FactorPattern pattern;
  std::vector<Stage> stages;
  bool is_definite = false;
  std::optional<Index> unmatched_row;  // as in Matching
};

template <Scalar T>
struct Factorisation {
  std::shared_ptr<const FactorStructure> structure;
  FactorValues<T> values;
};

// With `is_definite`, the matrix must be Hermitian with a positive diagonal, and the result is
// positive definite. It reuses the structure of an `earlier` one, unless the new values need other
// pivots.
template <Scalar T>
Factorisation<T> factorise(const Csr<T>& a, const IluSettings& settings, bool is_definite,
                           std::shared_ptr<const FactorStructure> earlier);

}  // namespace hetra::sparse
