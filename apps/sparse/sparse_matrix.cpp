#include <hetra/hetra.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <fmt/core.h>

#include "column_spans.hpp"
#include "cpu_product.hpp"

namespace hetra::sparse {
namespace {

constexpr Kernel spmv{"spmv",
                      [](auto row, auto starts, auto columns, auto values, auto x, auto y) {
                        y[row] = k::sum(starts[row], starts[row + 1],
                                        [&](auto j) { return values[j] * x[columns[j]]; });
                      },
                      cpu([](Box<1> rows, auto starts, auto columns, auto values, auto x, auto y) {
                        multiply_rows<typename decltype(y)::value_type>(
                            {starts.data(), columns.data(), values.data(), x.data(), y.data()},
                            rows.lo[0], rows.hi[0]);
                      })};

template <class T>
const Csr<T>& with_matching_sizes(const Csr<T>& csr) {
  if (csr.rows < 0 || csr.cols < 0 || std::ssize(csr.starts) != Index{csr.rows} + 1 ||
      csr.columns.size() != csr.values.size()) {
    throw UsageError(
        fmt::format("a CSR matrix of {} x {} cannot have {} row starts, {} columns and {} values",
                    csr.rows, csr.cols, csr.starts.size(), csr.columns.size(), csr.values.size()));
  }
  return csr;  // NOLINT(bugprone-return-const-ref-from-parameter): temporaries are refused
}

}  // namespace

template <Scalar T>
struct SparseMatrix<T>::State {
  Runtime& runtime;
  const Csr<T>& csr;
  ColumnSpans spans{csr.starts, csr.columns, csr.cols};
  Buffer<const std::int64_t> starts = runtime.wrap(csr.starts);
  Buffer<const std::int32_t> columns = runtime.wrap(csr.columns);
  Buffer<const T> values = runtime.wrap(csr.values);

  Box<1> entries_of(const Box<1>& rows) const {
    return {csr.starts[static_cast<std::size_t>(rows.lo[0])],
            csr.starts[static_cast<std::size_t>(rows.hi[0])]};
  }

  // Each row also reads its start, writes y, and on average brings in one new element of x.
  Cost cost_of(const Box<1>& rows) const {
    constexpr double flops = std::is_floating_point_v<T> ? 2 : 8;
    const auto entries = static_cast<double>(entries_of(rows).size());
    return {flops * entries,
            entries * (sizeof(T) + sizeof(std::int32_t)) +
                static_cast<double>(rows.size()) * (sizeof(std::int64_t) + 2 * sizeof(T))};
  }
};

template <Scalar T>
SparseMatrix<T>::SparseMatrix(Runtime& runtime, const Csr<T>& csr)
    : state_(std::make_shared<const State>(State{runtime, with_matching_sizes(csr)})) {}

template <Scalar T>
Index SparseMatrix<T>::rows() const {
  return state_->csr.rows;
}

template <Scalar T>
Index SparseMatrix<T>::cols() const {
  return state_->csr.cols;
}

template <Scalar T>
Future<> SparseMatrix<T>::multiply(const Buffer<const T>& x, const Buffer<T>& y) const {
  if (x.size() != cols() || y.size() != rows()) {
    throw UsageError(fmt::format("a {} x {} matrix cannot multiply {} elements into {}", rows(),
                                 cols(), x.size(), y.size()));
  }
  if (x.overlaps(y)) throw UsageError("x and y of a product must not overlap");
  const auto entries = [state = state_](const Box<1>& rows) { return state->entries_of(rows); };
  return state_->runtime.parallel_for(
      rows(), spmv, in(state_->starts), in(state_->columns, entries), in(state_->values, entries),
      in(x, [state = state_](const Box<1>& rows) { return state->spans.of(rows); }), out(y),
      cost([state = state_](const Box<1>& rows) { return state->cost_of(rows); }));
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;
template class SparseMatrix<std::complex<float>>;
template class SparseMatrix<std::complex<double>>;

}  // namespace hetra::sparse
