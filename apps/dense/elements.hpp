// What code for all four types of element needs.
#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#define HETRA_FOR_EACH_ELEMENT(DO) \
  DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)

namespace hetra::dense {

template <class T>
using RealOf = decltype(std::abs(T{}));

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;
template <class T>
inline constexpr bool is_single = std::is_same_v<RealOf<T>, float>;

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

// Within a factor of 1.5 of the absolute value, and far cheaper for a complex number.
template <class T>
RealOf<T> magnitude(T value) {
  if constexpr (!is_complex<T>) return std::abs(value);
  return std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
}

template <class T>
bool is_finite(T value) {
  constexpr auto largest = std::numeric_limits<RealOf<T>>::max();
  return std::abs(std::real(value)) <= largest && std::abs(std::imag(value)) <= largest;
}

// Libraries in C name a routine after its type, with the letters s, d, c and z.
template <class T>
constexpr auto by_type(auto s, auto d, auto c, auto z) {
  if constexpr (is_complex<T>) {
    if constexpr (is_single<T>)
      return c;
    else
      return z;
  } else {
    if constexpr (is_single<T>)
      return s;
    else
      return d;
  }
}

}  // namespace hetra::dense
