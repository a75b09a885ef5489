#pragma once

#include <hetra/buffer.hpp>

#include <complex>
#include <concepts>

namespace hetra::dense {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Element =
    Real<T> || std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

// A column-major matrix: element (i, j) is (j, i) of the buffer.
template <Element T>
struct Matrix {
  Buffer<T, 2> columns;

  Index rows() const { return columns.extent(1); }
  Index cols() const { return columns.extent(0); }
};

}  // namespace hetra::dense
