#pragma once

#include <hetra/kernel.hpp>
#include <hetra/view.hpp>

#include "elements.hpp"

namespace hetra::dense {

// A block of a column-major array where a task runs, or its transpose or adjoint.
template <class T>
struct Tile {
  T* base = nullptr;          // on the CPU or under CUDA
  _cl_mem* memory = nullptr;  // under OpenCL
  Index offset = 0;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  bool is_transposed = false;
  bool is_conjugated = false;  // never for real numbers

  T* data() const { return base + offset; }
  bool empty() const { return rows == 0 || cols == 0; }
  Index row_step() const { return is_transposed ? ld : 1; }
  Index col_step() const { return is_transposed ? 1 : ld; }
  // Only on the CPU, and as it is stored: without conjugation.
  T& operator()(Index row, Index col) const { return data()[row * row_step() + col * col_step()]; }

  Tile part(Index row, Index col, Index height, Index width) const {
    const Index start = offset + row * row_step() + col * col_step();
    return {base, memory, start, height, width, ld, is_transposed, is_conjugated};
  }
  Tile top(Index count) const { return part(0, 0, count, cols); }
  Tile below(Index row) const { return part(row, 0, rows - row, cols); }
  Tile left(Index count) const { return part(0, 0, rows, count); }
  Tile right_of(Index col) const { return part(0, col, rows, cols - col); }
  Tile transposed() const {
    return {base, memory, offset, cols, rows, ld, !is_transposed, is_conjugated};
  }
  Tile conjugated() const {
    return {base, memory, offset, rows, cols, ld, is_transposed, is_complex<T> && !is_conjugated};
  }
  Tile adjoint() const { return transposed().conjugated(); }
  // Of a square, as a column.
  Tile diagonal() const { return {base, memory, offset, rows, 1, ld + 1, true, is_conjugated}; }
};

template <class T, int Rank>
Tile<std::remove_const_t<T>> tile_of(const View<T, Rank>& view) {
  auto* const data = const_cast<std::remove_const_t<T>*>(view.data());
  const Index rows = view.extent(Rank - 1);
  if constexpr (Rank == 1) return {data, nullptr, 0, rows, 1, rows};
  return {data, nullptr, 0, rows, view.extent(0), std::max(rows, view.stride(0))};
}

// One triangle of a square tile.
template <class T>
struct Triangular {
  enum Diagonal : bool { stored, ones };

  static Triangular lower(const Tile<T>& tile, Diagonal diagonal = stored) {
    return {tile, true, diagonal};
  }
  static Triangular upper(const Tile<T>& tile) { return {tile, false, stored}; }

  Triangular adjoint() const { return {tile.adjoint(), !is_lower, diagonal}; }
  Triangular corner(Index first, Index order) const {
    return {tile.part(first, first, order, order), is_lower, diagonal};
  }

  Tile<T> tile;
  bool is_lower = true;
  Diagonal diagonal = stored;
};

// The arguments that make BLAS apply `a` from the left to `b`, though either may be an adjoint.
struct TriangularCall {
  template <class T>
  TriangularCall(const Triangular<T>& a, const Tile<T>& b)
      : is_right(b.is_transposed),
        is_lower(a.is_lower != a.tile.is_transposed),
        is_adjoint(a.tile.is_transposed != b.is_transposed),
        has_ones(a.diagonal == Triangular<T>::ones),
        m(is_right ? b.cols : b.rows),
        n(is_right ? b.rows : b.cols) {}

  bool is_right;
  bool is_lower;
  bool is_adjoint;
  bool has_ones;
  Index m;
  Index n;
};

}  // namespace hetra::dense
