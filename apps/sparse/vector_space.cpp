#include "vector_space.hpp"

#include <hetra/sparse/vectors.hpp>

#include <fmt/core.h>

#include <cmath>

namespace hetra::sparse {
namespace {

constexpr Kernel scale_vector{"scale",
                              [](auto i, auto factor, auto x, auto y) { y[i] = factor * x[i]; }};
constexpr Kernel scale_elements{"scale elements", [](auto i, auto factor, auto scales, auto x,
                                                     auto y) { y[i] = factor * scales[i] * x[i]; }};
constexpr Kernel combine_vectors{"combine", [](auto i, auto alpha, auto x, auto beta, auto y) {
                                   y[i] = alpha * x[i] + beta * y[i];
                                 }};
constexpr Kernel accumulate_vectors{"accumulate", [](auto i, auto weights, auto u, auto v, auto y) {
                                      const auto term = [&](Index at, const auto& element) {
                                        constexpr ElementOf<decltype(y)> zero{};
                                        return k::select(weights[at] == zero, zero,
                                                         weights[at] * element);
                                      };
                                      y[i] = term(0, y[i]) + term(1, u[i]) + term(2, v[i]);
                                    }};
constexpr Kernel two_dots{"dots", [](auto i, auto factor, auto a, auto b, auto ab, auto aa) {
                            const auto left = conjugate(factor * a[i]);
                            ab[0] += left * (factor * b[i]);
                            aa[0] += left * (factor * a[i]);
                          }};
constexpr Kernel largest_element{
    "largest", [](auto i, auto x, auto largest) {
      const auto size = k::abs(x[i]);
      constexpr auto infinity = std::numeric_limits<ElementOf<decltype(largest)>>::infinity();
      largest[0] = k::max(largest[0], k::select(k::isnan(size), infinity, size));
    }};

void require_same_size(Index x, Index y) {
  if (x != y) throw UsageError(fmt::format("the vectors have {} and {} elements", x, y));
}

}  // namespace

template <Scalar T>
Buffer<T> VectorSpace<T>::make() const {
  const auto made = runtime().template buffer<T>(division.size);
  if (!division.portions.empty()) runtime().distribute(made, division.distribution);
  return made;
}

template <Scalar T>
Buffer<const T> VectorSpace<T>::from_own(std::vector<T> own) const {
  if (division.portions.empty()) return runtime().adopt(std::move(own));
  const Buffer<T> made = make();
  runtime().submit_group("own rows", overwrite(made), [&](Box<1> rows) {
    const auto copy = [values = std::move(own)](View<T> to) {
      std::ranges::copy(values, to.data());
    };
    runtime().submit("own rows", copy, overwrite(made.slice(rows)));
  });
  return made;
}

template <Scalar T>
void VectorSpace<T>::scale(T factor, const In& x, const Buffer<T>& y) const {
  launch(scale_vector, factor, in(x), out(y));
}

template <Scalar T>
void VectorSpace<T>::scale(T factor, const In& scales, const In& x, const Buffer<T>& y) const {
  launch(scale_elements, factor, in(scales), in(x), out(y));
}

template <Scalar T>
void VectorSpace<T>::combine(T alpha, const In& x, T beta, const Buffer<T>& y) const {
  launch(combine_vectors, alpha, in(x), beta, inout(y));
}

template <Scalar T>
void VectorSpace<T>::accumulate(const In& weights, const In& u, const In& v,
                                const Buffer<T>& y) const {
  launch(accumulate_vectors, in(weights), in(u), in(v), inout(y));
}

template <Scalar T>
void VectorSpace<T>::add_dots(const In& a, const In& b, const Buffer<T>& sums, Real factor) const {
  launch(two_dots, factor, in(a), in(b), reduce(sums.slice(0, 1), plus),
         reduce(sums.slice(1, 2), plus));
}

template <Scalar T>
T VectorSpace<T>::dot(const In& a, const In& b, Real factor) const {
  const auto sums = runtime().template buffer<T>(2);
  set_numbers(runtime(), sums);
  add_dots(a, b, sums, factor);
  return runtime().host_view(in(sums))[0];
}

template <Scalar T>
double VectorSpace<T>::largest(const In& x) const {
  const auto found = runtime().template buffer<Real>(1);
  set_numbers(runtime(), found);
  launch(largest_element, in(x), reduce(found, maximum));
  return runtime().host_view(in(found))[0];
}

template <Scalar T>
RealOf<T> VectorSpace<T>::normaliser_of(double size) {
  constexpr int most = std::numeric_limits<Real>::max_exponent - 24;
  return std::ldexp(Real{1}, -std::clamp(std::ilogb(size), -most, most));
}

template <Scalar T>
double VectorSpace<T>::norm(const In& x) const {
  const double size = largest(x);
  if (size == 0) return 0;
  const Real factor = std::isinf(size) ? 1 : normaliser_of(size);
  return std::sqrt(double{std::real(dot(x, x, factor))}) / factor;
}

template <Scalar T>
T detail::VectorCalls<T>::dot(Runtime& runtime, const Buffer<const T>& x,
                              const Buffer<const T>& y) {
  require_same_size(x.size(), y.size());
  return VectorSpace<T>(Division::unknown(runtime, x.size())).dot(x, y);
}

template <Scalar T>
double detail::VectorCalls<T>::norm(Runtime& runtime, const Buffer<const T>& x) {
  return VectorSpace<T>(Division::unknown(runtime, x.size())).norm(x);
}

template <Scalar T>
void detail::VectorCalls<T>::axpby(Runtime& runtime, T alpha, const Buffer<const T>& x, T beta,
                                   const Buffer<T>& y) {
  require_same_size(x.size(), y.size());
  const VectorSpace<T> space(Division::unknown(runtime, x.size()));
  beta == T{} ? space.scale(alpha, x, y) : space.combine(alpha, x, beta, y);
}

#define INSTANTIATE(T)           \
  template class VectorSpace<T>; \
  template struct detail::VectorCalls<T>;
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
