#pragma once

#include <complex>
#include <vector>

namespace hetra::sparse {

// The small least-squares problem of GMRES, min |length e1 - H y|, kept triangular by rotations.
class Hessenberg {
 public:
  using Number = std::complex<double>;

  explicit Hessenberg(double length) : right_{length} {}

  // The next column, with the element below its diagonal last. It is refused if it is a combination
  // of the earlier ones, to within `rounding` of its length.
  bool add(std::vector<Number> column, double rounding);
  int size() const { return static_cast<int>(columns_.size()); }
  double residual() const { return std::abs(right_.back()); }
  std::vector<Number> solution() const;

 private:
  struct Rotation {
    Number cosine;
    Number sine;

    void apply(Number& upper, Number& lower) const;
  };

  std::vector<std::vector<Number>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<Number> right_;
};

}  // namespace hetra::sparse
