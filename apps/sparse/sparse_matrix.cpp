#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "inspected.hpp"
#include "same_matrix.hpp"

namespace hetra::sparse {
namespace {

struct Update {
  static constexpr bool reads_own_rows = false;

  // `adds` is a bool, which footprint inference can follow, so y is not sent where beta is 0.
  void operator()(auto row, auto sum, auto /*x*/, auto alpha, auto adds, auto beta, auto y) const {
    k::when(adds, [&] { y[row] = alpha * sum + beta * y[row]; }, [&] { y[row] = alpha * sum; });
  }
  template <class T>
  static void on_cpu(const CpuProduct<T>& a, Box<1> rows, auto x, T alpha, bool /*adds*/, T beta,
                     auto y) {
    a.update(rows, alpha, x.data(), beta, y.data());
  }
};

template <class T>
auto inspect(Runtime& runtime, const Csr<T>& csr, Formats formats) {
  runtime.together([&] {
    if (csr.rows >= 0 && csr.cols >= 0 && std::ssize(csr.starts) == Index{csr.rows} + 1 &&
        csr.columns.size() == csr.values.size()) {
      return;
    }
    throw UsageError(
        fmt::format("a CSR matrix of {} x {} cannot have {} row starts, {} columns and {} values",
                    csr.rows, csr.cols, csr.starts.size(), csr.columns.size(), csr.values.size()));
  });
  detail::require_same_matrix(runtime, csr);
  const std::vector<DeviceInfo> devices = runtime.devices();
  const auto is_cpu = [](const DeviceInfo& device) { return device.kind == DeviceKind::cpu; };
  // A core that strides through a slice, row by row, takes twice as long as it does with CSR.
  const auto is_gpu = [&](const DeviceInfo& device) {
    return !is_cpu(device) && (!device.runs_on_host || formats == Formats::as_for_gpus);
  };
  const bool converts = formats != Formats::csr;
  return std::make_shared<const detail::Inspected<T>>(
      runtime, csr, converts && std::ranges::any_of(devices, is_cpu),
      converts && std::ranges::any_of(devices, is_gpu));
}

}  // namespace

template <Scalar T>
SparseMatrix<T>::SparseMatrix(Runtime& runtime, const Csr<T>& csr, Formats formats)
    : state_(inspect(runtime, csr, formats)) {}

template <Scalar T>
Index SparseMatrix<T>::rows() const {
  return state_->csr.rows;
}

template <Scalar T>
Index SparseMatrix<T>::cols() const {
  return state_->csr.cols;
}

template <Scalar T>
std::string_view SparseMatrix<T>::format_on(DeviceKind kind) const {
  if (kind == DeviceKind::cpu) return state_->on_cpu.has_diagonals() ? "diagonals" : "csr";
  return state_->ellpack ? "sliced-ellpack" : "csr";
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(const Buffer<const T>& x, const Buffer<T>& y) const {
  return multiply(T{1}, x, T{}, y);
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(T alpha, const Buffer<const T>& x, T beta,
                                   const Buffer<T>& y) const {
  if (x.size() != cols() || y.size() != rows()) {
    throw UsageError(fmt::format("a {} x {} matrix cannot multiply {} elements into {}", rows(),
                                 cols(), x.size(), y.size()));
  }
  if (x.overlaps(y)) throw UsageError("x and y of a product must not overlap");
  const bool adds = beta != T{};
  return state_->template launch<Update>("spmv", x, alpha, adds, beta, adds ? inout(y) : out(y));
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
template class SparseMatrix<std::complex<float>>;
template class SparseMatrix<std::complex<double>>;

}  // namespace hetra::sparse
