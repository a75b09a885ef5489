#pragma once

#include <hetra/hetra.hpp>

#include <vector>

#include "division.hpp"
#include "numbers.hpp"

namespace hetra::sparse {

// Vectors of one size and division, and the kernels on them. A call only submits, unless it returns
// a number.
template <Scalar T>
class VectorSpace {
 public:
  using Real = RealOf<T>;
  using In = Buffer<const T>;

  explicit VectorSpace(Division rows) : division(std::move(rows)) {}

  Buffer<T> make() const;
  // Each rank gives the elements of its own rows.
  In from_own(std::vector<T> own) const;

  // y = factor x, and the same with y[i] also multiplied by scales[i].
  void scale(T factor, const In& x, const Buffer<T>& y) const;
  void scale(T factor, const In& scales, const In& x, const Buffer<T>& y) const;
  // y = alpha x + beta y
  void combine(T alpha, const In& x, T beta, const Buffer<T>& y) const;
  // y = weights[0] y + weights[1] u + weights[2] v. A vector whose weight is 0 may hold NaNs.
  void accumulate(const In& weights, const In& u, const In& v, const Buffer<T>& y) const;
  // Adds conj(a) . b and conj(a) . a, with both vectors times `factor`, to the two of `sums`.
  void add_dots(const In& a, const In& b, const Buffer<T>& sums, Real factor = 1) const;

  T dot(const In& a, const In& b, Real factor = 1) const;
  // Infinity if there is a NaN.
  double largest(const In& x) const;
  double norm(const In& x) const;
  // The power of two that brings a positive number near 1.
  static Real normaliser_of(double size);

  void launch(const auto& kernel, const auto&... arguments) const {
    runtime().parallel_for(division.size, kernel, arguments..., on(division.distribution));
  }
  // Of a pass that moves that many vectors, with that many operations for each element.
  auto streaming(double flops, double vectors) const {
    const auto n = static_cast<double>(division.size);
    return cost(Cost{flops * n * sizeof(T) / sizeof(Real), n * vectors * sizeof(T)});
  }
  Runtime& runtime() const { return division.runtime; }

  const Division division;
};

// A kernel for a launch of one item, which is not worth compiling for each instruction set.
template <class Body>
constexpr auto scalar_kernel(const char* name, Body body) {
  return Kernel{name, body, cpu([](Box<1> /*item*/, auto... views) { Body{}(0, views...); })};
}

// A few numbers that all ranks have, set on the host.
template <class Number>
void set_numbers(Runtime& runtime, const Buffer<Number>& numbers,
                 std::type_identity_t<Number> value = {}) {
  std::ranges::fill(runtime.host_view(overwrite(numbers)), value);
}

}  // namespace hetra::sparse
