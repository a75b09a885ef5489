// Solves go tile by tile, so each starts on the first panels while the last are being factorised.
#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include "checks.hpp"
#include "pivot_test.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

// `b` = `a`^-1 `b`, with a triangle of the square that `a` starts with.
template <class T>
void submit_substitution(const Graph<T>& graph, Index block, const Part<T>& a, bool is_lower,
                         typename Triangular<T>::Diagonal diagonal, const Part<T>& b) {
  std::vector<Span> tiles = cut({0, b.rows()}, block);
  if (!is_lower) std::ranges::reverse(tiles);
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
  }
}

template <class T>
void submit_solution_check(const Graph<T>& graph, Index block, const Part<T>& x) {
  for (const Span column : cut({0, x.cols()}, block)) {
    graph.submit(
        {.name = "check", .reach = Reach::host},
        [column](const Algebra<T>& /*algebra*/, Tile<T> tile) {
          require_finite(tile, column.begin, "the solution");
        },
        update(x({0, x.rows()}, column)));
  }
}

// Its failure spoils no result, only a number that nothing reads.
template <class T>
void submit_pivot_test(const detail::Factored<T>& factored, bool is_transposed) {
  if (factored.matrix.columns.size() == 0) return;
  const Graph<T> graph(factored.backends);
  factored.pivot_test->submit(graph, factored.blocks.outer, Part<T>{factored.matrix, is_transposed},
                              graph.matrix(1, 1));
}

// False if there is nothing to do.
template <class T>
bool accepts(const char* call, const Matrix<T>& a, const Matrix<T>& b) {
  if (b.rows() != a.rows()) {
    throw UsageError(fmt::format("{}: the matrix has {} rows, but the right-hand sides have {}",
                                 call, a.rows(), b.rows()));
  }
  if (a.columns.overlaps(b.columns)) {
    throw UsageError(fmt::format("{}: the right-hand sides overlap the matrix", call));
  }
  return a.columns.size() > 0 && b.columns.size() > 0;
}

}  // namespace

template <Real T>
void Cholesky<T>::solve(const Matrix<T>& b) const {
  const auto& [backends, a, blocks, pivot_test] = factored_;
  if (!accepts("solve", a, b)) return;
  const Graph<T> graph(backends);
  const Part<T> l{a, triangle_ == Triangle::upper};
  submit_substitution(graph, blocks.outer, l, true, Triangular<T>::stored, {b});
  submit_substitution(graph, blocks.outer, l.transposed(), false, Triangular<T>::stored, {b});
  pivot_test->submit(graph, blocks.outer, l, {b});
  submit_solution_check(graph, blocks.outer, {b});
}

template <Real T>
void Cholesky<T>::check_pivots() const {
  submit_pivot_test(factored_, triangle_ == Triangle::upper);
}

template <Real T>
void Lu<T>::check_pivots() const {
  submit_pivot_test(factored_, false);
}

template <Real T>
void Qr<T>::check_pivots() const {
  submit_pivot_test(factored_, false);
}

template <Real T>
void Lu<T>::solve(const Matrix<T>& b) const {
  const auto& [backends, a, blocks, pivot_test] = factored_;
  if (a.rows() != a.cols()) {
    throw UsageError(fmt::format("solve: the matrix is {} x {}, not square", a.rows(), a.cols()));
  }
  if (!accepts("solve", a, b)) return;
  const Graph<T> graph(backends);
  for (const Span column : cut({0, b.cols()}, blocks.outer)) {
    graph.submit(
        {.name = "swap rows", .reach = Reach::host},
        [](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> tile) {
          algebra.swap_rows(tile, rows, 0);
        },
        read(pivots_), update(Part<T>{b}({0, b.rows()}, column)));
  }
  submit_substitution(graph, blocks.outer, {a}, true, Triangular<T>::ones, {b});
  submit_substitution(graph, blocks.outer, {a}, false, Triangular<T>::stored, {b});
  pivot_test->submit(graph, blocks.outer, Part<T>{a}, {b});
  submit_solution_check(graph, blocks.outer, {b});
}

template <Real T>
void Qr<T>::apply_q(const Matrix<T>& c) const {
  const auto& [backends, a, blocks, pivot_test] = factored_;
  if (!accepts("apply_q", a, c)) return;
  submit_reflections<T>(Graph<T>(backends), blocks.outer, {a}, {triangles_}, false, {c});
}

template <Real T>
void Qr<T>::apply_q_transposed(const Matrix<T>& c) const {
  const auto& [backends, a, blocks, pivot_test] = factored_;
  if (!accepts("apply_q_transposed", a, c)) return;
  submit_reflections<T>(Graph<T>(backends), blocks.outer, {a}, {triangles_}, true, {c});
}

template <Real T>
void Qr<T>::solve(const Matrix<T>& b) const {
  const auto& [backends, a, blocks, pivot_test] = factored_;
  if (a.rows() < a.cols()) {
    throw UsageError(
        fmt::format("solve: the matrix is {} x {}, and least squares needs at least "
                    "as many rows as columns",
                    a.rows(), a.cols()));
  }
  if (!accepts("solve", a, b)) return;
  apply_q_transposed(b);
  const Graph<T> graph(backends);
  const Part<T> r{a};
  const Part<T> x = Part<T>{b}({0, a.cols()}, {0, b.cols()});
  // A matrix of lower rank has a QR factorisation, so only a solve objects to it.
  for (const Span panel : cut({0, a.cols()}, blocks.outer)) {
    graph.submit(
        {.name = "check", .reach = Reach::host, .elements = 0},
        [panel](const Algebra<T>& /*algebra*/, Tile<T> tile, Tile<T> /*poisoned*/) {
          require_regular(tile, panel.begin);
        },
        read(r(panel, panel)), update(x(panel, {0, x.cols()})));
  }
  submit_substitution(graph, blocks.outer, r, false, Triangular<T>::stored, x);
  pivot_test->submit(graph, blocks.outer, r, x);
  submit_solution_check(graph, blocks.outer, x);
}

template class Cholesky<float>;
template class Cholesky<double>;
template class Lu<float>;
template class Lu<double>;
template class Qr<float>;
template class Qr<double>;

}  // namespace hetra::dense
