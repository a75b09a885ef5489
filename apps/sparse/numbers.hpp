// What code for both real and complex numbers needs, on the host and in kernels.
#pragma once

#include <hetra/k.hpp>
#include <hetra/sparse/csr.hpp>

#include <fmt/core.h>

#include <limits>
#include <string>

#define HETRA_FOR_EACH_SCALAR(DO) \
  DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)

namespace hetra::sparse {

template <class T>
using RealOf = decltype(std::abs(T{}));

template <class T>
inline constexpr double epsilon_of = std::numeric_limits<RealOf<T>>::epsilon();

template <class View>
using ElementOf = std::remove_const_t<typename View::value_type>;

auto conjugate(const auto& value) {
  if constexpr (std::is_floating_point_v<k::Plain<decltype(value)>>) {
    return +value;
  } else {
    return k::conj(value);
  }
}

// The real part of conj(a) b.
auto real_dot(const auto& a, const auto& b) {
  if constexpr (std::is_floating_point_v<k::Plain<decltype(a)>>) {
    return a * b;
  } else {
    return k::real(a) * k::real(b) + k::imag(a) * k::imag(b);
  }
}

template <Scalar T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

template <Scalar T>
std::string spelled(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return fmt::format("{}", value);
  } else {
    return fmt::format("{}{:+}i", value.real(), value.imag());
  }
}

}  // namespace hetra::sparse
