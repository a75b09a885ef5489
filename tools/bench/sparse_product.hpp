#pragma once

#include <hetra/kernels/problem.hpp>
#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/sparse_matrix.hpp>

#include <cmath>

namespace hetra::bench {

struct SparseInput {
  explicit SparseInput(const std::string& name)
      : a(std::get<sparse::Csr<double>>(sparse::load_matrix(name))), x(a.cols) {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1 + static_cast<double>(i % 7) / 8;
  }

  double row_product(std::int32_t row) const {
    double sum = 0;
    for (std::int64_t j = a.starts[row]; j < a.starts[row + 1]; ++j) {
      sum += a.values[j] * x[a.columns[j]];
    }
    return sum;
  }

  sparse::Csr<double> a;
  std::vector<double> x;
};

// y = A x, where y stays on the devices.
class SparseProduct final : public kernels::Problem {
 public:
  SparseProduct(Runtime& runtime, const SparseInput& input)
      : runtime_(runtime),
        input_(input),
        matrix_(runtime, input.a),
        x_(runtime.wrap(input.x)),
        y_(runtime.buffer<double>(input.a.rows)) {}

  void launch() override { matrix_.multiply(x_, y_); }
  Cost launch_cost() const override {
    const auto entries = static_cast<double>(input_.a.entries());
    return {2 * entries, entries * (sizeof(double) + sizeof(std::int32_t))};
  }
  std::string_view format() const { return matrix_.format_on(DeviceKind::cpu); }
  // What the CPU has to move in its format, without padding, if x is read once.
  double least_bytes() const {
    const bool is_csr = format() == "csr";
    return static_cast<double>(input_.a.entries()) * (is_csr ? 12 : 8.625) +
           input_.a.rows * (is_csr ? 16.0 : 9.0) + input_.a.cols * 8.0;
  }

  std::vector<double> result() const override {
    const auto y = runtime_.host_view(in(y_));
    return {y.begin(), y.end()};
  }

  void check(std::span<const double> y) const override {
    for (std::int32_t row = 0; row < input_.a.rows; ++row) {
      const double expected = input_.row_product(row);
      if (!(std::abs(y[row] - expected) <= 1e-9 * (1 + std::abs(expected)))) {
        throw Error("wrong product");
      }
    }
  }

 private:
  Runtime& runtime_;
  const SparseInput& input_;
  sparse::SparseMatrix<double> matrix_;
  Buffer<const double> x_;
  Buffer<double> y_;
};

}  // namespace hetra::bench
