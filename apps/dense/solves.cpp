// What is done with factors: the calls of Cholesky, Lu and Qr.
#include <hetra/dense/solver.hpp>

#include <fmt/core.h>

#include "checks.hpp"
#include "condition.hpp"
#include "pivot_test.hpp"
#include "routines.hpp"
#include "small.hpp"

namespace hetra::dense {
namespace {

// A failure poisons the solution.
template <class T>
void submit_tests(const Graph<T>& graph, const detail::Factored<T>& factored,
                  const Part<T>& factors, const Part<T>& x) {
  if (!factored.pivot_test) return;
  factored.pivot_test->submit(graph, factored.blocks.outer, factors, x);
  for (const Span column : cut({0, x.cols()}, factored.blocks.outer)) {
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
void submit_pivot_test(Routine routine, const detail::Factored<T>& factored, bool is_adjoint) {
  if (factored.matrix.columns.size() == 0) return;
  const Graph<T> graph(factored.backends);
  const auto test =
      factored.pivot_test ? factored.pivot_test : std::make_shared<detail::PivotTest>(routine);
  test->submit(graph, factored.blocks.outer, Part<T>{factored.matrix, is_adjoint},
               graph.matrix(1, 1));
}

// The transposed system is the adjoint one for the conjugates of `b`, before and after.
template <class T>
void conjugate_for(Operation on_a, const detail::Factored<T>& factored, const Part<T>& b) {
  if (!is_complex<T> || on_a != Operation::transpose) return;
  const Graph<T> graph(factored.backends);
  for (const Span column : cut({0, b.cols()}, factored.blocks.outer)) {
    graph.submit(
        {"conjugate"},
        [](const Algebra<T>& algebra, Tile<T> tile) { algebra.copy(tile.conjugated(), tile); },
        update(b({0, b.rows()}, column)));
  }
}

template <class T>
void require_square(const char* call, const Matrix<T>& a) {
  if (a.rows() == a.cols()) return;
  throw UsageError(fmt::format("{}: the matrix is {} x {}, not square", call, a.rows(), a.cols()));
}

void require_factors(const char* call, bool is_inverted) {
  if (is_inverted) throw UsageError(fmt::format("{}: invert() has overwritten the factors", call));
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

template <Element T>
void Cholesky<T>::solve(const Matrix<T>& b) const {
  if (!accepts("solve", factored_.matrix, b)) return;
  const bool is_upper = triangle_ == Triangle::upper;
  if (const Small small(factored_); small.takes(b)) return small.solve_by_cholesky(is_upper, b);
  const Graph<T> graph(factored_.backends);
  const Part<T> l{factored_.matrix, is_upper};
  submit_cholesky_solve<T>(graph, factored_.blocks.outer, l, {b});
  submit_tests<T>(graph, factored_, l, {b});
}

template <Element T>
void Cholesky<T>::check_pivots() const {
  submit_pivot_test(Routine::cholesky, factored_, triangle_ == Triangle::upper);
}

template <Element T>
void Lu<T>::check_pivots() const {
  require_factors("check_pivots", *is_inverted_);
  submit_pivot_test(Routine::lu, factored_, false);
}

template <Element T>
void Qr<T>::check_pivots() const {
  submit_pivot_test(Routine::qr, factored_, false);
}

template <Element T>
double Cholesky<T>::condition(double norm) const {
  const Graph<T> graph(factored_.backends);
  const Part<T> l{factored_.matrix, triangle_ == Triangle::upper};
  return estimate_condition<T>(graph.runtime(), l.rows(), norm,
                               [&](const Matrix<T>& x, bool /*is_adjoint*/) {
                                 submit_cholesky_solve<T>(graph, factored_.blocks.outer, l, {x});
                               });
}

template <Element T>
double Lu<T>::condition(double norm) const {
  const Matrix<T>& a = factored_.matrix;
  require_square("condition", a);
  require_factors("condition", *is_inverted_);
  const Graph<T> graph(factored_.backends);
  return estimate_condition<T>(
      graph.runtime(), a.rows(), norm, [&](const Matrix<T>& x, bool is_adjoint) {
        submit_lu_solve<T>(graph, factored_.blocks.outer, {a}, pivots_, is_adjoint, {x});
      });
}

template <Element T>
void Lu<T>::solve(const Matrix<T>& b, Operation on_a) const {
  const Matrix<T>& a = factored_.matrix;
  require_square("solve", a);
  require_factors("solve", *is_inverted_);
  if (!accepts("solve", a, b)) return;
  const bool is_adjoint = on_a != Operation::none;
  conjugate_for<T>(on_a, factored_, {b});
  if (const Small small(factored_); small.takes(b)) {
    small.solve_by_lu(pivots_, is_adjoint, b);
  } else {
    const Graph<T> graph(factored_.backends);
    submit_lu_solve<T>(graph, factored_.blocks.outer, {a}, pivots_, is_adjoint, {b});
    submit_tests<T>(graph, factored_, {a}, {b});
  }
  conjugate_for<T>(on_a, factored_, {b});
}

// The inverse X solves X L U = I, but for the exchanges. Its rows are independent, and those of the
// inverse of U start on the diagonal.
template <Element T>
void Lu<T>::invert() const {
  require_square("invert", factored_.matrix);
  require_factors("invert", is_inverted_->exchange(true));
  const Graph<T> graph(factored_.backends);
  const Part<T> a{factored_.matrix};
  const Index block = factored_.blocks.outer;
  const Span all{0, a.rows()};
  if (all.size() == 0) return;
  const Part<T> x = graph.matrix(all.end, all.end);
  for (const Span rows : cut(all, block)) {
    for (const Span column : cut(all, block)) {
      graph.submit(
          {"identity"},
          [is_diagonal = rows.begin == column.begin](const Algebra<T>& algebra, Tile<T> tile) {
            is_diagonal ? algebra.set_scalar(1, tile) : algebra.fill(0, tile);
          },
          overwrite(x(rows, column)));
    }
    const Span rest{rows.begin, all.end};
    submit_substitution(graph, block, a(rest, rest).adjoint(), true, Triangular<T>::stored,
                        x(rows, rest).adjoint());
  }
  submit_substitution(graph, block, a.adjoint(), false, Triangular<T>::ones, x.adjoint());
  submit_tests(graph, factored_, a, x);
  for (const Span rows : cut(all, block)) {
    graph.submit(
        {.name = "exchange columns", .reach = Reach::host},
        [](const Algebra<T>& algebra, Tile<Pivot> pivots, Tile<T> from, Tile<T> to) {
          algebra.copy(from, to);
          for (Index j = to.cols; j-- > 0;) {
            const Index other = pivots(j, 0) - 1;
            if (other != j) std::swap_ranges(&to(0, j), &to(0, j) + to.rows, &to(0, other));
          }
        },
        read(pivots_), read(x(rows, all)), overwrite(a(rows, all)));
  }
}

template <Element T>
void Qr<T>::apply_q(const Matrix<T>& c) const {
  if (!accepts("apply_q", factored_.matrix, c)) return;
  submit_reflections<T>(Graph<T>(factored_.backends), factored_.blocks.outer, {factored_.matrix},
                        {triangles_}, false, {c});
}

template <Element T>
void Qr<T>::apply_q_transposed(const Matrix<T>& c) const {
  if (!accepts("apply_q_transposed", factored_.matrix, c)) return;
  submit_reflections<T>(Graph<T>(factored_.backends), factored_.blocks.outer, {factored_.matrix},
                        {triangles_}, true, {c});
}

template <Element T>
void Qr<T>::solve(const Matrix<T>& b, Operation on_a) const {
  const Matrix<T>& a = factored_.matrix;
  const Index block = factored_.blocks.outer;
  if (a.rows() < a.cols()) {
    throw UsageError(
        fmt::format("solve: the matrix is {} x {}, and least squares needs at least "
                    "as many rows as columns",
                    a.rows(), a.cols()));
  }
  const bool is_adjoint = on_a != Operation::none;
  const bool has_work = accepts("solve", a, b);
  const Part<T> whole{b};
  const Span sides{0, b.cols()};
  if (is_adjoint && a.rows() > a.cols() && b.cols() > 0) {
    Graph<T>(factored_.backends)
        .submit(
            {"clear"}, [](const Algebra<T>& algebra, Tile<T> tile) { algebra.fill(0, tile); },
            overwrite(whole({a.cols(), a.rows()}, sides)));
  }
  if (!has_work) return;
  if (const Small small(factored_); !is_adjoint && small.takes(b))
    return small.solve_by_qr(triangles_, b);

  const Graph<T> graph(factored_.backends);
  const Part<T> r{a};
  const Part<T> x = whole({0, a.cols()}, sides);
  is_adjoint ? conjugate_for(on_a, factored_, x) : apply_q_transposed(b);
  // A matrix of lower rank has a QR factorisation, so only a solve objects to it.
  for (const Span panel : cut({0, factored_.pivot_test ? a.cols() : 0}, block)) {
    graph.submit(
        {.name = "check", .reach = Reach::host, .elements = 0},
        [panel](const Algebra<T>& /*algebra*/, Tile<T> tile, Tile<T> /*poisoned*/) {
          require_regular(tile, panel.begin);
        },
        read(r(panel, panel)), update(x(panel, sides)));
  }
  submit_substitution(graph, block, is_adjoint ? r.adjoint() : r, is_adjoint, Triangular<T>::stored,
                      x);
  submit_tests(graph, factored_, r, x);
  if (!is_adjoint) return;
  apply_q(b);
  conjugate_for(on_a, factored_, whole);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)        \
  template class Cholesky<T>; \
  template class Lu<T>;       \
  template class Qr<T>;
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
