#include "solvers/hessenberg.hpp"

#include <cmath>
#include <utility>

namespace hetra::sparse {

void Hessenberg::Rotation::apply(Number& upper, Number& lower) const {
  const Number old = upper;
  upper = std::conj(cosine) * old + std::conj(sine) * lower;
  lower = cosine * lower - sine * old;
}

bool Hessenberg::add(std::vector<Number> column, double rounding) {
  const std::size_t last = columns_.size();
  double length = 0;
  for (const Number element : column) length = std::hypot(length, std::abs(element));
  for (std::size_t at = 0; at < last; ++at) rotations_[at].apply(column[at], column[at + 1]);
  const double pivot = std::hypot(std::abs(column[last]), std::abs(column[last + 1]));
  if (!(pivot > rounding * length)) return false;
  rotations_.push_back({column[last] / pivot, column[last + 1] / pivot});
  column[last] = pivot;
  columns_.push_back(std::move(column));
  right_.emplace_back();
  rotations_.back().apply(right_[last], right_[last + 1]);
  return true;
}

std::vector<Hessenberg::Number> Hessenberg::solution() const {
  std::vector<Number> y(right_.begin(), right_.end() - 1);
  for (std::size_t j = y.size(); j-- > 0;) {
    y[j] /= columns_[j][j];
    for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
  }
  return y;
}

}  // namespace hetra::sparse
