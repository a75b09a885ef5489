// LAPACK's routines on Hetra, for arguments that are valid. Each returns `info`, or nothing if the
// next library is to make the call.
#pragma once

#include <algorithm>
#include <complex>
#include <optional>

#include "host.hpp"

namespace hetra::lapack {

template <class T>
struct Array {
  T* data;
  int rows;
  int cols;
  int ld;

  T& operator()(Index row, Index col) const { return data[col * ld + row]; }
  bool empty() const { return rows == 0 || cols == 0; }
  Array top(int count) const { return {data, count, cols, ld}; }
  dense::Matrix<T> in(const Call& call) const { return call.solver.wrap(data, rows, cols, ld); }
  // Counted from 1, or 0.
  int first_zero_on_diagonal() const {
    for (int i = 0; i < std::min(rows, cols); ++i) {
      if ((*this)(i, i) == T{}) return i + 1;
    }
    return 0;
  }
};

template <class T>
class Routines {
 public:
  using Info = std::optional<int>;

  // Without right-hand sides, posv is potrf and gesv is getrf.
  static Info posv(dense::Triangle triangle, Array<T> a, Array<T> b) {
    return run(a, flops_of(dense::Routine::cholesky, a) + solve_flops(a, b), [&](Call& call) {
      const auto [matrix, sides] = begin(call, a, b);
      const auto factor = call.solver.cholesky(matrix, triangle);
      // The right-hand sides have to stay as they are if it fails.
      try {
        call.runtime.wait();
      } catch (const dense::Breakdown& error) {
        return static_cast<int>(error.column());
      }
      if (!b.empty()) factor.solve(sides);
      return 0;
    });
  }

  static Info potrs(dense::Triangle triangle, Array<T> a, Array<T> b) {
    return run(b, solve_flops(a, b), [&](Call& call) {
      const auto [matrix, sides] = begin(call, a, b);
      call.solver.cholesky_from(matrix, triangle).solve(sides);
      return 0;
    });
  }

  static Info gesv(Array<T> a, int* pivots, Array<T> b) {
    return run(a, flops_of(dense::Routine::lu, a) + solve_flops(a, b), [&](Call& call) {
      const auto [matrix, sides] = begin(call, a, b);
      const auto factors = call.solver.lu(matrix);
      call.runtime.wait();
      std::ranges::copy(call.runtime.host_view(in(factors.pivots())), pivots);
      const int info = a.first_zero_on_diagonal();
      if (info == 0 && !b.empty()) factors.solve(sides);
      return info;
    });
  }

  static Info getrs(dense::Operation operation, Array<T> a, const int* pivots, Array<T> b) {
    return run(b, solve_flops(a, b), [&](Call& call) {
      const auto factors = call.solver.lu_from(a.in(call), {pivots, std::size_t(a.rows)});
      factors.solve(begin(call, a, b).second, operation);
      return 0;
    });
  }

  static Info getri(Array<T> a, const int* pivots) {
    if (const int info = a.first_zero_on_diagonal()) return info;
    return run(a, 2 * flops_of(dense::Routine::lu, a), [&](Call& call) {
      const auto factors = call.solver.lu_from(a.in(call), {pivots, std::size_t(a.rows)});
      call.has_begun = true;
      factors.invert();
      return 0;
    });
  }

  static Info geqrf(Array<T> a, T* tau) {
    return run(a, flops_of(dense::Routine::qr, a), [&](Call& call) {
      const auto factors = call.solver.qr(begin(call, a, none(a)).first);
      std::ranges::copy(call.runtime.host_view(in(factors.tau())), tau);
      return 0;
    });
  }

  // `b` has as many rows as the longer side of `a`.
  static Info gels(bool is_adjoint, Array<T> a, Array<T> b) {
    return run(b.empty() ? b : a, flops_of(dense::Routine::qr, a) + 2 * solve_flops(a, b),
               [&](Call& call) {
                 // LAPACK rescales such a problem, and gives zeros for a matrix of zeros.
                 if (!is_well_scaled(a, false) ||
                     !is_well_scaled(b.top(is_adjoint ? a.cols : a.rows), true))
                   return 0;
                 // L Q is the adjoint of the adjoint's Q R, and is stored as that too.
                 const bool is_wide = a.rows < a.cols;
                 std::vector<T> copy(is_wide ? std::size_t(a.rows) * a.cols : 0);
                 const Array<T> tall = is_wide ? Array<T>{copy.data(), a.cols, a.rows, a.cols} : a;
                 if (is_wide) copy_adjoint(a, tall);
                 const auto [matrix, sides] = begin(call, tall, b);
                 const auto factors = call.solver.qr(matrix);
                 call.runtime.wait();
                 if (is_wide) copy_adjoint(tall, a);
                 const int info = tall.first_zero_on_diagonal();
                 if (info == 0)
                   factors.solve(sides, is_adjoint == is_wide ? dense::Operation::none
                                                              : dense::Operation::adjoint);
                 call.runtime.wait();
                 return info;
               });
  }

  static Array<T> none(const Array<T>& a) { return {nullptr, a.rows, 0, a.ld}; }

 private:
  using Real = decltype(std::abs(T{}));
  static constexpr bool is_complex = !std::is_same_v<T, Real>;

  // An empty result is the next library's to deal with.
  static Info run(const Array<T>& result, double flops, const auto& work) {
    int info = 0;
    const auto call_work = [&](Call& call) { info = work(call); };
    return !result.empty() && run_on_hetra(flops, std::cref(call_work)) ? Info(info) : std::nullopt;
  }

  // Whatever refuses the arguments has to do so before this returns.
  static std::pair<dense::Matrix<T>, dense::Matrix<T>> begin(Call& call, const Array<T>& a,
                                                             const Array<T>& b) {
    const std::pair both{a.in(call), b.in(call)};
    if (both.first.columns.overlaps(both.second.columns)) throw UsageError("the arrays overlap");
    call.solver.blocks_for({dense::Routine::lu, a.rows, a.cols, sizeof(Real) == 4, is_complex});
    call.has_begun = true;
    return both;
  }

  static double flops_of(dense::Routine routine, const Array<T>& a) {
    return dense::Problem{routine, a.rows, a.cols, sizeof(Real) == 4, is_complex}.flops();
  }
  static double solve_flops(const Array<T>& a, const Array<T>& b) {
    return (is_complex ? 8.0 : 2.0) * a.rows * a.cols * b.cols;
  }

  static bool is_well_scaled(const Array<T>& a, bool allows_zero) {
    constexpr Real least =
        2 * std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon();
    Real largest = 0;
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i)
        largest = std::max({largest, std::abs(std::real(a(i, j))), std::abs(std::imag(a(i, j)))});
    }
    return largest == 0 ? allows_zero : largest >= least && largest <= 1 / least;
  }

  // In blocks, so that the lines of both arrays stay in the cache.
  static void copy_adjoint(const Array<T>& from, const Array<T>& to) {
    constexpr Index block = 32;
    for (Index first = 0; first < from.cols; first += block) {
      for (Index i = 0; i < from.rows; ++i) {
        for (Index j = first; j < std::min<Index>(first + block, from.cols); ++j) {
          to(j, i) = from(i, j);
          if constexpr (is_complex) to(j, i) = std::conj(to(j, i));
        }
      }
    }
  }
};

}  // namespace hetra::lapack
