// The matrices of one level of smoothed aggregation. All ranks call each of these.
#pragma once

#include <hetra/sparse/csr.hpp>

#include <vector>

#include "division.hpp"
#include "untouched_array.hpp"

namespace hetra::sparse {

template <Scalar T>
struct Prolongation {
  Csr<T> matrix;
  Division coarse;  // of its columns
};

// One level's matrix. A Hermitian one is measured as if its rows and columns were scaled to give it
// ones on the diagonal. In any other, a row's scale says nothing about its column.
template <Scalar T>
class Coarsening {
 public:
  // The diagonal is that of this rank's rows.
  Coarsening(const Csr<T>& a, const Division& rows, std::vector<T> diagonal, bool is_hermitian);

  // For this rank's rows, a diagonal M with which M A has no eigenvalue larger than 1.
  std::vector<T> smoother() const;
  Prolongation<T> prolongation(double strength, bool smooths) const;

 private:
  // Adds the other ranks' values for the columns that this one's rows have.
  template <class Item>
  apps::UntouchedArray<Item> for_columns(const std::vector<Item>& of_own_rows) const;
  std::vector<std::uint8_t> strong_entries(double strength) const;
  // How much a row's entries differ in size from their mirror images, from 0 to 1.
  double skewness_of(Index row) const;

  const Csr<T>& a_;
  const Division& rows_;
  bool is_hermitian_;
  std::vector<T> diagonal_;
  apps::UntouchedArray<double> scales_;  // of the columns that this rank's rows have
};

// R A P, in the rows that `coarse` gives this rank.
template <Scalar T>
Csr<T> galerkin_product(const Csr<T>& r, const Division& coarse, const Csr<T>& a,
                        const Division& fine, const Csr<T>& p);

// Whether a sample of its rows shows that R A P would have several times the entries of A.
template <Scalar T>
bool would_fill_in(const Csr<T>& r, const Division& coarse, const Csr<T>& a, const Csr<T>& p);

// The inverse of a small matrix, as a dense one. For a singular matrix it is that of a nonsingular
// one nearby, so that a problem with no fixed boundary can be solved too.
template <Scalar T>
Csr<T> dense_inverse(const Csr<T>& a, const Division& rows);

}  // namespace hetra::sparse
