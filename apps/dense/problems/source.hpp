#pragma once

#include <hetra/runtime.hpp>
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
  // Each rank keeps only its own run of rows. All make this call, and make_symmetric(), column()
  // and summed(). If it `may_be_row`, a file of one row gives a column.
  Source(Runtime& runtime, const std::string& name, bool is_single_precision,
         bool may_be_row = false);

  bool is_generated() const { return generator_.has_value(); }
  Index rows() const { return generator_ ? generator_->size : csr_.rows; }
  Index cols() const { return generator_ ? generator_->size : csr_.cols; }

  // Throws Breakdown.
  void require_finite() const;
  // Throws UsageError, rounding aside. From then on, the upper triangle mirrors the lower.
  void make_symmetric();

  // With what is stored of a block, by column and row from `corner`. It may have other ranks' rows
  // only if the matrix is generated.
  template <class T>
  void fill(const View<T, 2>& block, const Extent<2>& corner) const {
    const Box<2> box{corner, {corner[0] + block.extent(0), corner[1] + block.extent(1)}};
    if (!generator_) std::ranges::fill(block, T{});
    for_each_stored(box, [&](Index i, Index j, double value) {
      block(j - corner[0], i - corner[1]) = static_cast<T>(value);
    });
  }
  template <class T>
  void fill(std::span<T> column_major) const {
    fill(View<T, 2>{column_major.data(), {cols(), rows()}, {rows(), 1}}, {});
  }
  // All of it, on every rank.
  std::vector<long double> column(Index j) const;

  // Adds up what the ranks have computed from their entries.
  std::vector<long double> summed(const std::vector<long double>& own) const;
  // Gives the row, column and value of each of this rank's entries, in the run's precision.
  void for_each(const auto& visit) const {
    for_each_stored(own_block(), [&](Index i, Index j, double value) {
      if (!is_mirrored_ || i >= j) visit(i, j, value);
      if (is_mirrored_ && i > j) visit(j, i, value);
    });
  }

 private:
  double rounded(double value) const {
    return is_single_precision_ ? static_cast<float>(value) : value;
  }
  // Of the first entry of that row in that column or a later one.
  Index position_of(Index row, Index col) const;
  double at(Index row, Index col) const;

  void take(sparse::Matrix matrix);
  Box<2> own_block() const;
  void compare_with_mirror(Index row, Index col, double mirror, std::span<const double> diagonal);

  void for_each_stored(const Box<2>& box, const auto& visit) const {
    for (Index j = box.lo[0]; generator_ && j < box.hi[0]; ++j) {
      for (Index i = box.lo[1]; i < box.hi[1]; ++i)
        visit(i, j, rounded(generator_->element(rows(), i, j)));
    }
    for (Index i = box.lo[1]; !generator_ && i < box.hi[1]; ++i) {
      for (Index k = position_of(i, box.lo[0]);
           k < csr_.start(i + 1) && csr_.columns[k] < box.hi[0]; ++k)
        visit(i, Index{csr_.columns[k]}, rounded(csr_.values[k]));
    }
  }

  Runtime* runtime_ = nullptr;  // if the ranks share the rows
  std::string name_;
  bool is_single_precision_ = false;
  bool is_mirrored_ = false;
  std::optional<sparse::DenseGenerator> generator_;
  sparse::Csr<double> csr_;
};

}  // namespace hetra::dense_runs
