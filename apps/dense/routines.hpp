// The task graphs. Sizes have been checked, and `a` has the tiling's.
#pragma once

#include "flops.hpp"
#include "graph.hpp"
#include "tiling.hpp"

namespace hetra::dense {

template <class T>
void submit_cholesky(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a);

template <class T>
void submit_lu(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a,
               const Buffer<Pivot>& pivots);

template <class T>
void submit_inversion(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a);

// Each panel's triangle stands in `triangles`, in the panel's columns.
template <class T>
void submit_qr(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, const Buffer<T>& tau,
               const Part<T>& triangles);

// c = Q c, or Q^H c.
template <class T>
void submit_reflections(const Graph<T>& graph, Index block, const Part<T>& a,
                        const Part<T>& triangles, bool transposed, const Part<T>& c);

// `b` = `a`^-1 `b`, with a triangle of the square that `a` starts with.
template <class T>
void submit_substitution(const Graph<T>& graph, Index block, const Part<T>& a, bool is_lower,
                         typename Triangular<T>::Diagonal diagonal, const Part<T>& b);

// Solves with the factors or their adjoint, and tests nothing.
template <class T>
void submit_lu_solve(const Graph<T>& graph, Index block, const Part<T>& a,
                     const Buffer<Pivot>& pivots, bool is_adjoint, const Part<T>& b);
template <class T>
void submit_cholesky_solve(const Graph<T>& graph, Index block, const Part<T>& l, const Part<T>& b);

// c -= a b
template <class T>
void submit_product(const Graph<T>& graph, Index priority, const Part<T>& a, const Part<T>& b,
                    const Part<T>& c) {
  const auto flops = 2 * static_cast<double>(c.rows() * c.cols()) * static_cast<double>(a.cols());
  graph.submit(
      {"gemm", flops, priority},
      [](const Algebra<T>& algebra, Tile<T> left, Tile<T> right, Tile<T> target) {
        algebra.multiply(-1, left, right, 1, target);
      },
      read(a), read(b), update(c));
}

}  // namespace hetra::dense
