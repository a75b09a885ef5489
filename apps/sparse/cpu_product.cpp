#include "cpu_product.hpp"

#include <hetra/k.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "prefetch.hpp"
#include "row_entries.hpp"

namespace hetra::sparse {
namespace {

// Rows whose sums stay in the nearest cache until they are used.
constexpr Index batch_rows = 256;

template <class T, bool FetchesX>
struct ProductArrays {
  T x_for(Index entry) const {
    if constexpr (FetchesX) __builtin_prefetch(x + columns[entry + entries_to_fetch_x_ahead]);
    return x[columns[entry]];
  }

  const std::int64_t* starts;
  const std::int32_t* columns;
  const T* values;
  const T* x;
  Index first_row;
};

template <class Real>
struct Lanes {
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
};

// One vector does not repay its packing and its horizontal sum.
template <class Real, bool FetchesX>
Real short_row_product(const ProductArrays<Real, FetchesX>& a, Index j, Index end) {
  const auto term = [&](Index at) { return a.values[at] * a.x_for(at); };
  Real sum = 0;
  if (j + 4 <= end) {
    sum = (term(j) + term(j + 1)) + (term(j + 2) + term(j + 3));
    j += 4;
  }
  for (; j < end; ++j) sum += term(j);
  return sum;
}

// The elements of x are loaded one by one: gather instructions are no faster, and on many
// processors slower.
template <class Real, bool FetchesX>
Real row_product(const ProductArrays<Real, FetchesX>& a, Index j, Index end) {
  if (end - j < 8) return short_row_product(a, j, end);
  using Four = typename Lanes<Real>::Four;
  Four sums{};
  for (; j + 4 <= end; j += 4) {
    prefetch_ahead(a.values + j);
    prefetch_ahead(a.columns + j);
    Four values;
    std::memcpy(&values, a.values + j, sizeof values);
    sums += values * Four{a.x_for(j), a.x_for(j + 1), a.x_for(j + 2), a.x_for(j + 3)};
  }
  Real sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; j < end; ++j) sum += a.values[j] * a.x_for(j);
  return sum;
}

// The four real products are summed apart, which needs no shuffle of signs inside the loop.
template <class Real, bool FetchesX>
std::complex<Real> row_product(const ProductArrays<std::complex<Real>, FetchesX>& a, Index j,
                               Index end) {
  using Four = typename Lanes<Real>::Four;
  Four sums{};
  for (; j < end; ++j) {
    prefetch_ahead(a.values + j);
    const std::complex<Real> v = a.values[j];
    const std::complex<Real> x = a.x_for(j);
    sums +=
        Four{v.real(), v.imag(), v.real(), v.imag()} * Four{x.real(), x.imag(), x.imag(), x.real()};
  }
  return {sums[0] - sums[1], sums[2] + sums[3]};
}

// k::sum shares it with idle workers.
template <class T, bool FetchesX>
[[gnu::noinline]] T huge_row_product(const ProductArrays<T, FetchesX>& a, Index j, Index end) {
  const auto term = [&](Index at) { return a.values[at] * a.x_for(at); };
  const Index fours = (end - j) / 4;
  return k::sum(0, fours,
                [&](Index four) {
                  const Index at = j + 4 * four;
                  return (term(at) + term(at + 1)) + (term(at + 2) + term(at + 3));
                }) +
         row_product(a, j + 4 * fours, end);
}

template <class T, bool FetchesX>
[[gnu::flatten]] void baseline_rows(const ProductArrays<T, FetchesX>& arrays, Index first,
                                    Index end, T* sums) {
  const auto a = arrays;  // in registers, since its address is not taken
  for (Index row = first; row < end; ++row) {
    const Index from = a.starts[row - a.first_row];
    const Index to = a.starts[row - a.first_row + 1];
    prefetch_ahead(a.values + from);
    prefetch_ahead(a.columns + from);
    *sums++ = to - from < (1 << 17) ? row_product(a, from, to) : huge_row_product(arrays, from, to);
  }
}

#if defined(__x86_64__)
template <class T, bool FetchesX>
[[gnu::flatten, gnu::target("avx2,fma")]] void avx2_rows(const ProductArrays<T, FetchesX>& a,
                                                         Index first, Index end, T* sums) {
  baseline_rows(a, first, end, sums);
}
#endif

template <bool FetchesX, class T>
void multiply_rows(const Csr<T>& csr, Index first, Index end, const T* x, T* sums) {
  const ProductArrays<T, FetchesX> arrays{csr.starts.data(), csr.columns.data(), csr.values.data(),
                                          x, csr.first_row};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2_rows(arrays, first, end, sums);
  }
#endif
  baseline_rows(arrays, first, end, sums);
}

template <Index Width, class T>
void multiply_vectors(const Csr<T>& a, Index row, Index j, const View<const T, 2>& x,
                      const View<T, 2>& y) {
  std::array<T, Width> sums{};
  for (const Index at : entries_of_row(a, row)) {
    const T* const elements = &x(a.columns[at], j);
    for (Index lane = 0; lane < Width; ++lane) sums[lane] += a.values[at] * elements[lane];
  }
  std::ranges::copy(sums, &y(row, j));
}

// The batches begin at multiples of their size, and so of a slice's.
void for_batches(const Box<1>& rows, const auto& run) {
  for (Index first = rows.lo[0], end = 0; first < rows.hi[0]; first = end) {
    end = std::min(rows.hi[0], (first / batch_rows + 1) * batch_rows);
    run(first, end);
  }
}

}  // namespace

template <Scalar T>
void CpuProduct<T>::multiply_csr(Index first, Index end, const T* x, T* sums) const {
  const Index middle = std::clamp(rows_fetching_x_, first, end);
  if (first < middle) multiply_rows<true>(csr_, first, middle, x, sums);
  if (middle < end) multiply_rows<false>(csr_, middle, end, x, sums + (middle - first));
}

template <Scalar T>
void CpuProduct<T>::multiply(Index first, Index end, const T* x, T* sums) const {
  constexpr Index height = Diagonals<T>::height;
  const Index from = (first + height - 1) / height * height;
  const Index to = end / height * height;
  if (!diagonals_ || from >= to) return multiply_csr(first, end, x, sums);
  if (first < from) multiply_csr(first, from, x, sums);
  diagonals_->multiply(from / height, to / height, x, sums + (from - first));
  if (to < end) multiply_csr(to, end, x, sums + (to - first));
}

template <Scalar T>
void CpuProduct<T>::update(const Box<1>& rows, T alpha, const T* x, T beta, T* y) const {
  if (alpha == T{1} && beta == T{}) return multiply(rows.lo[0], rows.hi[0], x, y + rows.lo[0]);
  std::array<T, batch_rows> sums{};
  for_batches(rows, [&](Index first, Index end) {
    multiply(first, end, x, sums.data());
    for (Index row = first; row < end; ++row) {
      y[row] = beta == T{} ? alpha * sums[row - first] : alpha * sums[row - first] + beta * y[row];
    }
  });
}

template <Scalar T>
double CpuProduct<T>::multiply_and_dot(const Box<1>& rows, const T* x, T* y) const {
  const auto term = [&](Index row) -> double {
    if constexpr (std::is_floating_point_v<T>)
      return x[row] * y[row];
    else
      return x[row].real() * y[row].real() + x[row].imag() * y[row].imag();
  };
  double dot = 0;
  for_batches(rows, [&](Index row, Index end) {
    multiply(row, end, x, y + row);
    for (; row + 4 <= end; row += 4)
      dot += (term(row) + term(row + 1)) + (term(row + 2) + term(row + 3));
    for (; row < end; ++row) dot += term(row);
  });
  return dot;
}

template <Scalar T>
void CpuProduct<T>::relax(const Box<1>& rows, T weight, const T* scales, const T* b, const T* x,
                          T* y) const {
  std::array<T, batch_rows> sums{};
  for_batches(rows, [&](Index first, Index end) {
    multiply(first, end, x, sums.data());
    for (Index row = first; row < end; ++row)
      y[row] = x[row] + weight * scales[row] * (b[row] - sums[row - first]);
  });
}

template <Scalar T>
void CpuProduct<T>::residual(const Box<1>& rows, const T* b, const T* x, T* y) const {
  for_batches(rows, [&](Index row, Index end) {
    multiply(row, end, x, y + row);
    for (; row < end; ++row) y[row] = b[row] - y[row];
  });
}

template <Scalar T>
void CpuProduct<T>::multiply_several(const Box<2>& chunk, const View<const T, 2>& x,
                                     const View<T, 2>& y) const {
  for (Index row = chunk.lo[0]; row < chunk.hi[0]; ++row) {
    Index j = chunk.lo[1];
    for (; j + 8 <= chunk.hi[1]; j += 8) multiply_vectors<8>(csr_, row, j, x, y);
    for (; j + 2 <= chunk.hi[1]; j += 2) multiply_vectors<2>(csr_, row, j, x, y);
    if (j < chunk.hi[1]) multiply_vectors<1>(csr_, row, j, x, y);
  }
}

template class CpuProduct<float>;
template class CpuProduct<double>;
template class CpuProduct<std::complex<float>>;
template class CpuProduct<std::complex<double>>;

}  // namespace hetra::sparse
