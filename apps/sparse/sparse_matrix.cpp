#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include "inspected.hpp"
#include "rows.hpp"
#include "same_matrix.hpp"

namespace hetra::sparse {
namespace {

template <class T>
void require_own_rows(const Runtime& runtime, const Csr<T>& csr) {
  const bool may_be_part =
      runtime.ranks() > 1 && !csr.starts.empty() && csr.first_row >= 0 && csr.end_row() <= csr.rows;
  const bool is_whole = csr.first_row == 0 && csr.end_row() == csr.rows;
  if (csr.rows < 0 || csr.cols < 0 || !(is_whole || may_be_part) ||
      csr.columns.size() != csr.values.size()) {
    throw UsageError(fmt::format(
        "a CSR matrix of {} x {} cannot have {} row starts{}, {} column indices and {} values",
        csr.rows, csr.cols, csr.starts.size(),
        csr.first_row == 0
            ? ""
            : fmt::format(" from row {} (its size counts all ranks' rows)", csr.first_row),
        csr.columns.size(), csr.values.size()));
  }
  const Box<1> own = blocks(Extent{csr.rows}, runtime.ranks())[runtime.rank()].box;
  if (own.empty() || (csr.first_row <= own.lo[0] && own.hi[0] <= csr.end_row())) return;
  throw UsageError(fmt::format(
      "the CSR matrix of rank {} holds the rows from {} up to {}, but blocks() gives that rank "
      "those from {} up to {}",
      runtime.rank(), csr.first_row, csr.end_row(), own.lo[0], own.hi[0]));
}

template <class T>
Division checked_rows(Runtime& runtime, const Csr<T>& csr) {
  runtime.together([&] { require_own_rows(runtime, csr); });
  detail::require_same_matrix(runtime, csr);
  return Division::even(runtime, csr.rows);
}

template <class T>
auto taken_over(Runtime& runtime, Csr<T>&& csr, Formats formats) {
  Division rows = checked_rows(runtime, csr);
  return detail::Inspected<T>::owning(std::move(csr), std::move(rows), formats);
}

template <class T>
const detail::Inspected<T>& state_of(const SparseMatrix<T>& matrix) {
  return static_cast<const detail::Inspected<T>&>(*detail_state(matrix));
}

template <class T>
SparseMatrix<T> mirrored(const detail::Inspected<T>& a, bool conjugates) {
  return {a.runtime, transpose_of(a.csr, a.division, Division::even(a.runtime, a.cols), conjugates),
          a.formats};
}

}  // namespace

template <Scalar T>
SparseMatrix<T>::SparseMatrix(Runtime& runtime, const Csr<T>& csr, Formats formats)
    : LinearOperator<T>(std::make_shared<const detail::Inspected<T>>(
          csr, nullptr, checked_rows(runtime, csr), formats)) {}

template <Scalar T>
SparseMatrix<T>::SparseMatrix(Runtime& runtime, Csr<T>&& csr, Formats formats)
    : LinearOperator<T>(taken_over(runtime, std::move(csr), formats)) {}

template <Scalar T>
std::string_view SparseMatrix<T>::format_on(DeviceKind kind) const {
  const detail::Inspected<T>& a = state_of(*this);
  if (kind == DeviceKind::cpu) return a.on_cpu.has_diagonals() ? "diagonals" : "csr";
  return a.ellpack ? "sliced-ellpack" : "csr";
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(const Buffer<const T>& x, const Buffer<T>& y) const {
  return multiply(T{1}, x, T{}, y);
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(T alpha, const Buffer<const T>& x, T beta,
                                   const Buffer<T>& y) const {
  detail::require_fit(this->rows(), this->cols(), x.size(), y.size(), x.overlaps(y));
  return state_of(*this).update(alpha, x, beta, y);
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(const Buffer<const T, 2>& x, const Buffer<T, 2>& y) const {
  detail::require_fit(this->rows(), this->cols(), x.extent(0), y.extent(0), x.overlaps(y));
  if (x.extent(1) != y.extent(1))
    throw UsageError(fmt::format("x has {} vectors, but y has {}", x.extent(1), y.extent(1)));
  return state_of(*this).multiply_several(x, y);
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::transposed() const {
  return mirrored(state_of(*this), false);
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::adjoint() const {
  return mirrored(state_of(*this), true);
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::with_values(std::vector<T> values) const {
  const detail::Inspected<T>& a = state_of(*this);
  a.runtime.together([&] {
    if (values.size() == a.csr.values.size()) return;
    throw UsageError(fmt::format("with_values got {} values for the {} entries that the Csr holds",
                                 values.size(), a.csr.entries()));
  });
  return {a.runtime,
          Csr<T>{a.csr.rows, a.csr.cols, a.csr.starts, a.csr.columns, std::move(values),
                 a.csr.first_row},
          a.formats};
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
template class SparseMatrix<std::complex<float>>;
template class SparseMatrix<std::complex<double>>;

}  // namespace hetra::sparse
