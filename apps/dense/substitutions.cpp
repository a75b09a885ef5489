// Solves go tile by tile, so each starts on the first panels while the last are being factorised.
#include "routines.hpp"

namespace hetra::dense {
namespace {

template <class T>
void submit_exchanges(const Graph<T>& graph, Index block, const Buffer<Pivot>& pivots, bool undoes,
                      const Part<T>& b) {
  for (const Span column : cut({0, b.cols()}, block)) {
    graph.submit(
        {.name = "swap rows", .reach = Reach::host},
        [undoes](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> tile) {
          undoes ? undo_exchanges(tile, rows) : algebra.swap_rows(tile, rows, 0);
        },
        read(pivots), update(b({0, b.rows()}, column)));
  }
}

}  // namespace

template <class T>
void submit_substitution(const Graph<T>& graph, Index block, const Part<T>& a, bool is_lower,
                         typename Triangular<T>::Diagonal diagonal, const Part<T>& b) {
  std::vector<Span> tiles = cut({0, b.rows()}, block);
  if (!is_lower) std::ranges::reverse(tiles);
  // The owners of `b` get tiles of `a`, and would end up with all of them. If nobody owns `b`, its
  // tiles travel instead.
  const bool is_dealt = graph.has_owners(b);
  for (auto known = tiles.begin(); known != tiles.end(); ++known) {
    for (const Span column : cut({0, b.cols()}, block)) {
      graph.submit(
          {"trsm", known->length() * known->length() * column.length(), 1},
          [=](const Algebra<T>& algebra, Tile<T> tile, Tile<T> x) {
            algebra.solve(1, {tile, is_lower, diagonal}, x);
          },
          read(a(*known, *known)), update(b(*known, column)));
      for (const Span rows : std::span(known + 1, tiles.end())) {
        submit_product(graph, 0, a(rows, *known), b(*known, column), b(rows, column));
      }
    }
    if (!is_dealt) continue;
    graph.drop_copies(a);
    graph.drop_copies(b);
  }
}

template <class T>
void submit_lu_solve(const Graph<T>& graph, Index block, const Part<T>& a,
                     const Buffer<Pivot>& pivots, bool is_adjoint, const Part<T>& b) {
  const auto diagonal = [](bool is_l) {
    return is_l ? Triangular<T>::ones : Triangular<T>::stored;
  };
  const Part<T> factors = is_adjoint ? a.adjoint() : a;
  if (!is_adjoint) submit_exchanges(graph, block, pivots, false, b);
  submit_substitution(graph, block, factors, true, diagonal(!is_adjoint), b);
  submit_substitution(graph, block, factors, false, diagonal(is_adjoint), b);
  if (is_adjoint) submit_exchanges(graph, block, pivots, true, b);
}

template <class T>
void submit_cholesky_solve(const Graph<T>& graph, Index block, const Part<T>& l, const Part<T>& b) {
  submit_substitution(graph, block, l, true, Triangular<T>::stored, b);
  submit_substitution(graph, block, l.adjoint(), false, Triangular<T>::stored, b);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                        \
  template void submit_substitution(const Graph<T>&, Index, const Part<T>&, bool,             \
                                    Triangular<T>::Diagonal, const Part<T>&);                 \
  template void submit_lu_solve(const Graph<T>&, Index, const Part<T>&, const Buffer<Pivot>&, \
                                bool, const Part<T>&);                                        \
  template void submit_cholesky_solve(const Graph<T>&, Index, const Part<T>&, const Part<T>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
