#pragma once

#include <hetra/buffer.hpp>

#include <concepts>

namespace hetra::dense {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

// A column-major matrix: element (i, j) is (j, i) of the buffer.
template <Real T>
struct Matrix {
  Buffer<T, 2> columns;

  Index rows() const { return columns.extent(1); }
  Index cols() const { return columns.extent(0); }
};

}  // namespace hetra::dense
