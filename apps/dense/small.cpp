#include "small.hpp"

#include <vector>

#include "algebra.hpp"
#include "backends.hpp"
#include "checks.hpp"
#include "cpu/cpu_kernels.hpp"
#include "pivot_test.hpp"

namespace hetra::dense {
namespace {

template <class T>
Tile<T> tile_in(std::vector<T>& memory, Index rows, Index cols) {
  memory.resize(static_cast<std::size_t>(rows * cols));
  return {memory.data(), nullptr, 0, rows, cols, rows};
}

template <class T>
void solve_with_lu(const Algebra<T>& algebra, const Tile<T>& a, const Tile<Pivot>& pivots,
                   bool is_adjoint, const Tile<T>& b) {
  const auto l = Triangular<T>::lower(a, Triangular<T>::ones);
  const auto u = Triangular<T>::upper(a);
  if (!is_adjoint) algebra.swap_rows(b, pivots, 0);
  algebra.solve(1, is_adjoint ? u.adjoint() : l, b);
  algebra.solve(1, is_adjoint ? l.adjoint() : u, b);
  if (is_adjoint) undo_exchanges(b, pivots);
}

template <class T>
void test_solution(Routine routine, const Tile<T>& factors, const Tile<T>& x) {
  require_significant_pivots(routine, factors);
  require_finite(x, 0, "the solution");
}

template <class T>
double flops_of(Routine routine, const Matrix<T>& a) {
  return Problem{routine, a.rows(), a.cols(), is_single<T>, is_complex<T>}.flops();
}

template <class T>
double solve_flops(const Matrix<T>& a, const Matrix<T>& b) {
  return (is_complex<T> ? 8 : 2) * static_cast<double>(a.columns.size()) *
         static_cast<double>(b.cols());
}

}  // namespace

// As a variant with a small cost, the task runs inside this call if its data is ready.
template <class T>
void Small<T>::submit(const char* name, double flops, auto body, auto... accesses) const {
  factored_.backends->runtime().submit(
      name,
      Variants{cpu([body, is_checked = factored_.pivot_test != nullptr](const auto&... views) {
        const auto run = [&](Kernels<T>& kernels) { body(kernels, is_checked, tile_of(views)...); };
        run_on_cpu<T>(std::cref(run));
      })},
      std::move(accesses)..., cost(Cost{flops}));
}

template <class T>
void Small<T>::cholesky(bool is_upper) const {
  submit(
      "potrf", flops_of(Routine::cholesky, factored_.matrix),
      [is_upper](Kernels<T>& kernels, bool is_checked, Tile<T> a) {
        Pivot info = 0;
        kernels.potrf(is_upper ? a.adjoint() : a, {&info, nullptr, 0, 1, 1});
        require_definite(a, 0, info, !is_checked);
      },
      inout(factored_.matrix.columns));
}

template <class T>
void Small<T>::lu(const Buffer<Pivot>& pivots) const {
  submit(
      "getrf", flops_of(Routine::lu, factored_.matrix),
      [](Kernels<T>& kernels, bool is_checked, Tile<T> a, Tile<Pivot> found) {
        kernels.getrf(a, found, 0);
        if (is_checked) require_regular(a, 0);
      },
      inout(factored_.matrix.columns), hetra::overwrite(pivots));
}

template <class T>
void Small<T>::qr(const Buffer<T>& tau, const Matrix<T>& triangle) const {
  submit(
      "geqrf", flops_of(Routine::qr, factored_.matrix),
      [](Kernels<T>& kernels, bool is_checked, Tile<T> a, Tile<T> scalars, Tile<T> t) {
        std::vector<T> work;
        Algebra<T>(kernels).qr(a, scalars, t, tile_in(work, a.cols, a.cols), 16);
        if (is_checked) require_finite(a, 0, "the factors");
      },
      inout(factored_.matrix.columns), hetra::overwrite(tau), hetra::overwrite(triangle.columns));
}

// It solves for the rows of the inverse, as LAPACK does, so that X A is near the identity.
template <class T>
void Small<T>::invert() const {
  submit(
      "invert", flops_of(Routine::invert, factored_.matrix),
      [](Kernels<T>& kernels, bool /*is_checked*/, Tile<T> a) {
        const Algebra<T> algebra(kernels);
        std::vector<Pivot> rows;
        std::vector<T> work;
        const Tile<Pivot> pivots = tile_in(rows, a.rows, 1);
        const Tile<T> x = tile_in(work, a.rows, a.rows);
        kernels.getrf(a, pivots, 0);
        require_regular(a, 0);
        require_significant_pivots(Routine::lu, a);
        algebra.fill(1, x.diagonal());
        solve_with_lu(algebra, a, pivots, true, x);
        algebra.copy(x.adjoint(), a);
        require_finite(a, 0, "the elimination");
      },
      inout(factored_.matrix.columns));
}

template <class T>
bool Small<T>::takes(const Matrix<T>& b) const {
  return factored_.is_small && solve_flops(factored_.matrix, b) <= most_flops_for_one_task;
}

template <class T>
void Small<T>::solve_by_cholesky(bool is_upper, const Matrix<T>& b) const {
  submit(
      "potrs", solve_flops(factored_.matrix, b),
      [is_upper](Kernels<T>& kernels, bool is_checked, Tile<T> a, Tile<T> x) {
        const auto l = Triangular<T>::lower(is_upper ? a.adjoint() : a);
        Algebra<T>(kernels).solve(1, l, x);
        Algebra<T>(kernels).solve(1, l.adjoint(), x);
        if (is_checked) test_solution(Routine::cholesky, l.tile, x);
      },
      in(factored_.matrix.columns), inout(b.columns));
}

template <class T>
void Small<T>::solve_by_lu(const Buffer<Pivot>& pivots, bool is_adjoint, const Matrix<T>& b) const {
  submit(
      "getrs", solve_flops(factored_.matrix, b),
      [is_adjoint](Kernels<T>& kernels, bool is_checked, Tile<T> a, Tile<Pivot> rows, Tile<T> x) {
        solve_with_lu(Algebra<T>(kernels), a, rows, is_adjoint, x);
        if (is_checked) test_solution(Routine::lu, a, x);
      },
      in(factored_.matrix.columns), in(pivots), inout(b.columns));
}

template <class T>
void Small<T>::solve_by_qr(const Matrix<T>& triangle, const Matrix<T>& b) const {
  submit(
      "gels", 2 * solve_flops(factored_.matrix, b),
      [](Kernels<T>& kernels, bool is_checked, Tile<T> a, Tile<T> t, Tile<T> x) {
        const Algebra<T> algebra(kernels);
        std::vector<T> work;
        if (is_checked) require_regular(a.top(a.cols), 0);
        algebra.reflect(a, Triangular<T>::upper(t).adjoint(), x, tile_in(work, a.cols, x.cols));
        algebra.solve(1, Triangular<T>::upper(a.top(a.cols)), x.top(a.cols));
        if (is_checked) test_solution(Routine::qr, a, x.top(a.cols));
      },
      in(factored_.matrix.columns), in(triangle.columns), inout(b.columns));
}

#define INSTANTIATE(T) template class Small<T>;
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
