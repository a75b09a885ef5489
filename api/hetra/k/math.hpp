// Maths functions for portable kernels. They promote their arguments as those of <cmath> do.
#pragma once

#include <hetra/detail/native_math.hpp>
#include <hetra/detail/symbolic/operators.hpp>

#include <cmath>
#include <complex>
#include <concepts>
#include <type_traits>

namespace hetra::detail::symbolic {

template <class... Operands>
using Floating = std::conditional_t<(std::same_as<Native<Operands>, float> && ...), float, double>;

template <class First, class... Rest>
inline constexpr bool differ = !(std::is_same_v<First, Rest> && ...);

template <class... X>
concept Mixed = Symbolic<X...> && differ<X...>;

template <class... X>
concept SymbolicInteger = Symbolic<X...> && (IntegerOperand<X> && ...);

}  // namespace hetra::detail::symbolic

namespace hetra::k {

#define HETRA_FUNCTION(name, arity, Result) HETRA_FUNCTION_FROM(std, name, arity, Result)
#define HETRA_FUNCTION_FROM(space, name, arity, Result)                        \
  template <detail::symbolic::RealOperand... X>                                \
    requires(sizeof...(X) == (arity))                                          \
  auto name(const X&... x) {                                                   \
    using T = detail::symbolic::Floating<X...>;                                \
    if constexpr (detail::symbolic::Symbolic<X...>) {                          \
      return detail::symbolic::applied<Result, T>(detail::ir::Op::name, x...); \
    } else {                                                                   \
      return space::name(static_cast<T>(x)...);                                \
    }                                                                          \
  }
HETRA_FUNCTION_FROM(detail::native, sqrt, 1, T)
HETRA_FUNCTION(cbrt, 1, T)
HETRA_FUNCTION(exp, 1, T)
HETRA_FUNCTION(exp2, 1, T)
HETRA_FUNCTION(expm1, 1, T)
HETRA_FUNCTION(log, 1, T)
HETRA_FUNCTION(log2, 1, T)
HETRA_FUNCTION(log10, 1, T)
HETRA_FUNCTION(log1p, 1, T)
HETRA_FUNCTION(sin, 1, T)
HETRA_FUNCTION(cos, 1, T)
HETRA_FUNCTION(tan, 1, T)
HETRA_FUNCTION(asin, 1, T)
HETRA_FUNCTION(acos, 1, T)
HETRA_FUNCTION(atan, 1, T)
HETRA_FUNCTION(sinh, 1, T)
HETRA_FUNCTION(cosh, 1, T)
HETRA_FUNCTION(tanh, 1, T)
HETRA_FUNCTION(asinh, 1, T)
HETRA_FUNCTION(acosh, 1, T)
HETRA_FUNCTION(atanh, 1, T)
HETRA_FUNCTION(erf, 1, T)
HETRA_FUNCTION(erfc, 1, T)
HETRA_FUNCTION(tgamma, 1, T)
HETRA_FUNCTION(floor, 1, T)
HETRA_FUNCTION(ceil, 1, T)
HETRA_FUNCTION(round, 1, T)
HETRA_FUNCTION(trunc, 1, T)
HETRA_FUNCTION(rint, 1, T)
HETRA_FUNCTION(pow, 2, T)
HETRA_FUNCTION(atan2, 2, T)
HETRA_FUNCTION(hypot, 2, T)
HETRA_FUNCTION(fmod, 2, T)
HETRA_FUNCTION(copysign, 2, T)
HETRA_FUNCTION_FROM(detail::native, fmin, 2, T)
HETRA_FUNCTION_FROM(detail::native, fmax, 2, T)
HETRA_FUNCTION(fma, 3, T)
HETRA_FUNCTION(isnan, 1, bool)
HETRA_FUNCTION(isinf, 1, bool)
HETRA_FUNCTION(isfinite, 1, bool)
HETRA_FUNCTION(signbit, 1, bool)
#undef HETRA_FUNCTION
#undef HETRA_FUNCTION_FROM

// 1 / sqrt(x).
template <detail::symbolic::RealOperand X>
auto rsqrt(const X& x) {
  using T = detail::symbolic::Floating<X>;
  if constexpr (detail::symbolic::Symbolic<X>) {
    return detail::symbolic::applied<T, T>(detail::ir::Op::rsqrt, x);
  } else {
    return 1 / k::sqrt(x);
  }
}

template <detail::symbolic::Operand X>
auto abs(const X& x) {
  using namespace detail::symbolic;
  using T = Promoted<X>;
  if constexpr (std::is_unsigned_v<T>) {
    return +x;
  } else if constexpr (!Symbolic<X>) {
    return std::abs(static_cast<T>(x));
  } else if constexpr (ComplexOperand<X>) {
    return k::hypot(x.real(), x.imag());
  } else {
    return applied<T, T>(Op::abs, x);
  }
}

// As std::min, std::max and std::clamp, but by value and for operands of different types.
template <detail::symbolic::RealOperand A, detail::symbolic::RealOperand B>
auto min(A a, B b) {
  using namespace detail::symbolic;
  using T = std::common_type_t<Native<A>, Native<B>>;
  if constexpr (Symbolic<A, B>) {
    return applied<T, T>(Op::min, a, b);
  } else {
    return static_cast<T>(b) < static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
  }
}

template <detail::symbolic::RealOperand A, detail::symbolic::RealOperand B>
auto max(A a, B b) {
  using namespace detail::symbolic;
  using T = std::common_type_t<Native<A>, Native<B>>;
  if constexpr (Symbolic<A, B>) {
    return applied<T, T>(Op::max, a, b);
  } else {
    return static_cast<T>(a) < static_cast<T>(b) ? static_cast<T>(b) : static_cast<T>(a);
  }
}

template <class X, class Low, class High>
auto clamp(const X& x, const Low& low, const High& high) {
  return k::min(k::max(x, low), high);
}

template <detail::symbolic::RealOperand Real, detail::symbolic::RealOperand Imaginary>
auto complex(const Real& re, const Imaginary& im) {
  using namespace detail::symbolic;
  using T = Floating<Real, Imaginary>;
  return Like<std::complex<T>, Real, Imaginary>(static_cast<Like<T, Real>>(re),
                                                static_cast<Like<T, Imaginary>>(im));
}

// The next four keep a real argument real, so that one body serves all four floating types.
template <detail::symbolic::Operand Z>
auto real(const Z& z) {
  if constexpr (detail::symbolic::ComplexOperand<Z>) {
    return z.real();
  } else {
    return z;
  }
}

template <detail::symbolic::Operand Z>
auto imag([[maybe_unused]] const Z& z) {
  if constexpr (detail::symbolic::ComplexOperand<Z>) {
    return z.imag();
  } else {
    return Z{};
  }
}

template <detail::symbolic::Operand Z>
Z conj(const Z& z) {
  if constexpr (detail::symbolic::ComplexOperand<Z>) {
    return {z.real(), -z.imag()};
  } else {
    return z;
  }
}

// The squared magnitude.
template <detail::symbolic::Operand Z>
auto norm(Z z) {
  if constexpr (detail::symbolic::ComplexOperand<Z>) {
    return z.real() * z.real() + z.imag() * z.imag();
  } else {
    return z * z;
  }
}

template <detail::symbolic::Operand Z>
auto arg(const Z& z) {
  return k::atan2(k::imag(z), k::real(z));
}

template <detail::symbolic::RealOperand Magnitude, detail::symbolic::RealOperand Angle>
auto polar(Magnitude magnitude, Angle angle) {
  return k::complex(magnitude * k::cos(angle), magnitude * k::sin(angle));
}

template <detail::symbolic::ComplexOperand Z>
Z exp(const Z& z) {
  return k::polar(k::exp(z.real()), z.imag());
}

template <detail::symbolic::ComplexOperand Z>
Z log(const Z& z) {
  return k::complex(k::log(k::abs(z)), k::arg(z));
}

}  // namespace hetra::k

// Without these, std::max(x[i], 0.0) and std::sqrt(i) would be answered with a list of the
// library's overloads. They take only Hetra's own types, and never compile.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
#define HETRA_REFUSED(name, Kind)                                                                 \
  template <hetra::detail::symbolic::RealOperand... X>                                            \
    requires hetra::detail::symbolic::Kind<X...>                                                  \
  auto name(const X&... x) {                                                                      \
    static_assert(sizeof...(X) == 0, "in a portable kernel, write k::" #name " for std::" #name); \
    return hetra::k::name(x...);                                                                  \
  }
HETRA_REFUSED(min, Mixed)
HETRA_REFUSED(max, Mixed)
HETRA_REFUSED(clamp, Mixed)
HETRA_REFUSED(sqrt, SymbolicInteger)
HETRA_REFUSED(exp, SymbolicInteger)
HETRA_REFUSED(log, SymbolicInteger)
HETRA_REFUSED(sin, SymbolicInteger)
HETRA_REFUSED(cos, SymbolicInteger)
#undef HETRA_REFUSED
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
