#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/load.hpp>

#include <algorithm>
#include <span>
#include <string>

namespace hetra::dense_runs {

// A real matrix as it was given. It can be read again after a factorisation, without a dense copy.
class Source {
 public:
  Source() = default;
  // A file or a generator. Throws UsageError if it is complex.
  Source(const std::string& name, bool is_single_precision);

  Index rows() const { return generator_ ? generator_->size : csr_.rows; }
  Index cols() const { return generator_ ? generator_->size : csr_.cols; }

  // Of a matrix with one row.
  void transpose_row();
  // Throws Breakdown.
  void require_finite() const;
  // Throws UsageError, rounding aside. From then on, the upper triangle mirrors the lower.
  void make_symmetric();

  // With all of it.
  template <class T>
  void fill(std::span<T> column_major) const {
    std::ranges::fill(column_major, 0);
    if (column_major.empty()) return;
    for_each([&](Index i, Index j, double value) {
      column_major[j * rows() + i] = static_cast<T>(value);
    });
  }
  // One element, in the run's precision.
  double operator()(Index row, Index col) const {
    return is_mirrored_ && col > row ? at(col, row) : at(row, col);
  }

  // Gives the row, column and value of each entry, in the run's precision.
  void for_each(const auto& visit) const {
    for_each_stored([&](Index i, Index j, double value) {
      if (!is_mirrored_ || i >= j) visit(i, j, value);
      if (is_mirrored_ && i > j) visit(j, i, value);
    });
  }

 private:
  double rounded(double value) const {
    return is_single_precision_ ? static_cast<float>(value) : value;
  }
  double at(Index row, Index col) const;

  void for_each_stored(const auto& visit) const {
    for (Index j = 0; generator_ && j < cols(); ++j) {
      for (Index i = 0; i < rows(); ++i) visit(i, j, rounded(generator_->element(rows(), i, j)));
    }
    for (Index i = 0; i < csr_.rows; ++i) {
      for (Index k = csr_.starts[i]; k < csr_.starts[i + 1]; ++k) {
        visit(i, Index{csr_.columns[k]}, rounded(csr_.values[k]));
      }
    }
  }

  std::string name_;
  bool is_single_precision_ = false;
  bool is_mirrored_ = false;
  std::optional<sparse::DenseGenerator> generator_;
  sparse::Csr<double> csr_;
};

}  // namespace hetra::dense_runs
