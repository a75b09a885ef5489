#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace hetra::detail {

struct Term {
  std::size_t unknown = 0;
  double factor = 0;
};

// A small weighted linear problem, in which every unknown has an equation of its own.
class LeastSquares {
 public:
  explicit LeastSquares(std::size_t unknowns)
      : size_(unknowns), normal_(unknowns * unknowns), right_(unknowns) {}

  void add(const std::vector<Term>& terms, double value, double weight) {
    for (const Term& row : terms) {
      right_[row.unknown] += weight * row.factor * value;
      for (const Term& column : terms) {
        at(row.unknown, column.unknown) += weight * row.factor * column.factor;
      }
    }
  }

  // The normal equations are positive definite, so elimination needs no pivoting.
  std::vector<double> solve() {
    for (std::size_t k = 0; k < size_; ++k) {
      for (std::size_t i = k + 1; i < size_; ++i) {
        const double factor = at(k, i) / at(k, k);
        for (std::size_t j = i; j < size_; ++j) at(i, j) -= factor * at(k, j);
        right_[i] -= factor * right_[k];
      }
    }
    for (std::size_t k = size_; k-- > 0;) {
      for (std::size_t j = k + 1; j < size_; ++j) right_[k] -= at(k, j) * right_[j];
      right_[k] /= at(k, k);
    }
    return right_;
  }

  // Of the normal equations, after solve().
  double log_determinant() const {
    double sum = 0;
    for (std::size_t k = 0; k < size_; ++k) sum += std::log(normal_[k * size_ + k]);
    return sum;
  }

 private:
  double& at(std::size_t row, std::size_t column) { return normal_[row * size_ + column]; }

  std::size_t size_;
  std::vector<double> normal_;
  std::vector<double> right_;
};

}  // namespace hetra::detail
