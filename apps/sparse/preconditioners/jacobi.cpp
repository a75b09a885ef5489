#include "preconditioners/jacobi.hpp"

#include <hetra/sparse/preconditioners.hpp>

#include <fmt/core.h>

#include "inspected.hpp"
#include "rows.hpp"

namespace hetra::sparse {
namespace {

template <class T>
std::vector<T> reciprocals(std::vector<T> values) {
  for (T& value : values) value = T{1} / value;
  return values;
}

template <class T>
auto jacobi_state(const detail::Inspected<T>& a) {
  return std::make_shared<const detail::InverseDiagonal<T>>(
      a.division, detail::invertible_diagonal(a, "Jacobi"));
}

}  // namespace

template <Scalar T>
detail::InverseDiagonal<T>::InverseDiagonal(const Division& division, std::vector<T> diagonal)
    : OperatorState<T>(division.runtime, division.size, division.size),
      space(division),
      inverse(space.from_own(reciprocals(std::move(diagonal)))) {}

template <Scalar T>
std::vector<T> detail::invertible_diagonal(const Inspected<T>& a, const char* user) {
  require_square(a.rows, a.cols);
  std::vector<T> diagonal = diagonal_of(a.csr, a.division);
  const auto bad = std::ranges::find_if(
      diagonal, [](T entry) { return !is_finite(entry) || !is_finite(T{1} / entry); });
  std::string complaint;
  if (bad != diagonal.end()) {
    complaint = fmt::format("{0} divides by the diagonal, but ({1}, {1}) is {2}{3}", user,
                            a.division.own.lo[0] + (bad - diagonal.begin()) + 1, spelled(*bad),
                            is_finite(*bad) ? "; ILU allows a zero diagonal" : "");
  }
  complaint = a.division.first_of(complaint);
  if (!complaint.empty()) throw SetupFailure(complaint);
  return diagonal;
}

template <Scalar T>
Jacobi<T>::Jacobi(const SparseMatrix<T>& matrix)
    : LinearOperator<T>(jacobi_state(*detail::state_as<detail::Inspected>(matrix))) {}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                   \
  template class detail::InverseDiagonal<T>;                                             \
  template std::vector<T> detail::invertible_diagonal(const Inspected<T>&, const char*); \
  template class Jacobi<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
