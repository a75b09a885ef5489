// Forward substitution with a right-hand side in each lane of a vector. An upper triangle is a
// lower one read backwards.
#include "cpu/substitution.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

namespace hetra::dense {
namespace {

constexpr Index group = 4;  // rows that are solved together, in registers

template <class T>
struct Strided {
  T* start;
  Index row_step;
  Index col_step;

  T& operator()(Index row, Index col) const { return start[row * row_step + col * col_step]; }
};

// For each group of rows: their coefficients up to the diagonal, column by column, with
// reciprocals on it. The last group is filled up with zeros.
template <class T>
void pack_triangle(Strided<T> a, Index order, bool has_ones, T* packed) {
  for (Index first = 0; first < order; first += group) {
    const Index rows = std::min(group, order - first);
    for (Index col = 0; col < first; ++col) {
      for (Index i = 0; i < group; ++i) *packed++ = i < rows ? a(first + i, col) : 0;
    }
    for (Index j = 0; j < group; ++j) {
      for (Index i = 0; i < group; ++i) {
        *packed++ = i >= rows || i < j ? 0
                    : i > j            ? a(first + i, first + j)
                    : has_ones         ? 1
                                       : 1 / a(first + i, first + i);
      }
    }
  }
}

template <class T, int VectorBytes, int Vectors>
struct Strip {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias in a template
  typedef T Vector __attribute__((vector_size(VectorBytes)));
  static constexpr Index lanes = Index{Vectors} * VectorBytes / Index{sizeof(T)};

  void load(Strided<T> b, Index order, Index count) {
    if (count < lanes) std::memset(x, 0, order * sizeof x[0]);
    std::memset(x + order, 0, (-order & (group - 1)) * sizeof x[0]);
    each_element(b, order, count, [](T& element, T& unknown) { unknown = element; });
  }

  void store(Strided<T> b, Index order, Index count) {
    each_element(b, order, count, [](T& element, T& unknown) { element = unknown; });
  }

  void each_element(Strided<T> b, Index order, Index count, const auto& visit) {
    if (b.col_step == 1 && count == lanes) {
      for (Index i = 0; i < order; ++i) {
        T* __restrict row = &b(i, 0);
        for (Index j = 0; j < lanes; ++j) visit(row[j], x[i][j]);
      }
    } else {
      for (Index j = 0; j < count; ++j) {
        for (Index i = 0; i < order; ++i) visit(b(i, j), x[i][j]);
      }
    }
  }

  void solve(T alpha, const T* packed, Index order, const auto& between_groups) {
    const auto row = [&](Index i) { return reinterpret_cast<Vector*>(x[i]); };
    for (Index first = 0; first < order; first += group) {
      between_groups(first);
      Vector sums[group][Vectors];
      each([&](Index i, int v) { sums[i][v] = alpha * row(first + i)[v]; });
      for (Index col = 0; col < first; ++col, packed += group) {
        each([&](Index i, int v) { sums[i][v] -= packed[i] * row(col)[v]; });
      }
#pragma GCC unroll 4
      for (Index j = 0; j < group; ++j, packed += group) {
        each([&](Index i, int v) {
          if (i == j) row(first + j)[v] = sums[j][v] *= packed[j];
          if (i > j) sums[i][v] -= packed[i] * sums[j][v];
        });
      }
    }
  }

  static void each(const auto& visit) {
#pragma GCC unroll 4
    for (Index i = 0; i < group; ++i) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) visit(i, v);
    }
  }

  alignas(64) T x[largest_substitution][lanes];
};

template <class T>
struct System {
  T alpha;
  const T* packed;
  Strided<T> b;
  Index order;
  Index count;
};

template <int VectorBytes, int Vectors, class T>
void solve_strips(const System<T>& system) {
  const auto [alpha, packed, b, order, count] = system;
  Strip<T, VectorBytes, Vectors> strip;
  constexpr Index lanes = decltype(strip)::lanes;
  for (Index first = 0; first < count; first += lanes) {
    const Strided<T> part{&b(0, first), b.row_step, b.col_step};
    const Index width = std::min(lanes, count - first);
    strip.load(part, order, width);
    // No hardware prefetcher follows the hundreds of columns that the next strip touches.
    strip.solve(alpha, packed, order, [&, order = order, count = count](Index row) {
      if (first + 2 * lanes > count) return;
      const Index step = part.col_step == 1 ? 64 / Index{sizeof(T)} : 1;
      const Index end = part.col_step == 1 ? std::min(row + group, order) : row + 1;
      for (Index i = row; i < end; ++i) {
        for (Index j = 0; j < lanes; j += step) __builtin_prefetch(&part(i, lanes + j), 1, 2);
      }
    });
    strip.store(part, order, width);
  }
}

#ifdef __x86_64__
template <class T>
[[gnu::target("avx512f,fma"), gnu::flatten]] void solve_with_avx512(const System<T>& system) {
  solve_strips<64, 2>(system);
}

template <class T>
[[gnu::target("avx2,fma"), gnu::flatten]] void solve_with_avx2(const System<T>& system) {
  solve_strips<32, 2>(system);
}
#endif

template <class T>
[[gnu::flatten]] void solve_anywhere(const System<T>& system) {
  solve_strips<16, 2>(system);
}

}  // namespace

template <class T>
void substitute(T alpha, const Triangular<T>& a, const Tile<T>& b) {
  if (!has_reciprocals(a)) return substitute_by_division(alpha, a, b);
  const Index order = b.rows;
  const Index first = a.is_lower ? 0 : order - 1;
  const Index sign = a.is_lower ? 1 : -1;
  const Strided<T> triangle{&a.tile(first, first), sign * a.tile.row_step(),
                            sign * a.tile.col_step()};
  const Strided<T> sides{&b(first, 0), sign * b.row_step(), b.col_step()};
  const bool has_ones = a.diagonal == Triangular<T>::ones;
  const auto packed = std::make_unique_for_overwrite<T[]>((order + 8) * (order + 8) / 2);
  pack_triangle(triangle, order, has_ones, packed.get());
  const System<T> system{alpha, packed.get(), sides, order, b.cols};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return solve_with_avx512(system);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return solve_with_avx2(system);
  }
#endif
  solve_anywhere(system);
}

template void substitute(float, const Triangular<float>&, const Tile<float>&);
template void substitute(double, const Triangular<double>&, const Tile<double>&);

}  // namespace hetra::dense
