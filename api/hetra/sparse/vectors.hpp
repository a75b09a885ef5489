// Operations on vectors, on any devices and ranks. Each throws UsageError if the sizes differ.
#pragma once

#include <hetra/buffer.hpp>
#include <hetra/sparse/csr.hpp>

#include <type_traits>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

namespace detail {
template <Scalar T>
struct VectorCalls {
  static T dot(Runtime& runtime, const Buffer<const T>& x, const Buffer<const T>& y);
  static double norm(Runtime& runtime, const Buffer<const T>& x);
  static void axpby(Runtime& runtime, T alpha, const Buffer<const T>& x, T beta,
                    const Buffer<T>& y);
};
}  // namespace detail

// The sum of conj(x[i]) y[i]. It waits for that.
template <class X, class Y>
std::remove_const_t<X> dot(Runtime& runtime, const Buffer<X>& x, const Buffer<Y>& y) {
  return detail::VectorCalls<std::remove_const_t<X>>::dot(runtime, x, y);
}

// The Euclidean length, even where the squares would overflow or vanish. It waits for that.
template <class X>
double norm(Runtime& runtime, const Buffer<X>& x) {
  return detail::VectorCalls<std::remove_const_t<X>>::norm(runtime, x);
}

// Submits y = alpha x + beta y. If beta is 0, what y held is ignored. x may be y.
template <Scalar T>
void axpby(Runtime& runtime, std::type_identity_t<T> alpha,
           const Buffer<const std::type_identity_t<T>>& x, std::type_identity_t<T> beta,
           const Buffer<T>& y) {
  detail::VectorCalls<T>::axpby(runtime, alpha, x, beta, y);
}

}  // namespace hetra::sparse
