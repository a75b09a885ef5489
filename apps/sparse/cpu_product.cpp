#include "cpu_product.hpp"

#include <cstring>

namespace hetra::sparse {
namespace {

// One core's own prefetcher keeps too few lines in flight to reach the memory's bandwidth.
constexpr std::uintptr_t entries_ahead = 384;

template <class T>
void prefetch_ahead(const T* entry) {
  // As a number, since the address can lie past the array.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(entry) +
                                                   entries_ahead * sizeof(T)));
}

template <class Real>
struct Lanes {
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
};

// One vector does not repay its packing and its horizontal sum.
template <class Real>
Real short_row_product(const ProductArrays<Real>& a, Index j, Index end) {
  const auto term = [&](Index at) { return a.values[at] * a.x[a.columns[at]]; };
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
template <class Real>
Real row_product(const ProductArrays<Real>& a, Index j, Index end) {
  if (end - j < 8) return short_row_product(a, j, end);
  using Four = typename Lanes<Real>::Four;
  Four sums{};
  for (; j + 4 <= end; j += 4) {
    prefetch_ahead(a.values + j);
    prefetch_ahead(a.columns + j);
    const std::int32_t* c = a.columns + j;
    Four values;
    std::memcpy(&values, a.values + j, sizeof values);
    sums += values * Four{a.x[c[0]], a.x[c[1]], a.x[c[2]], a.x[c[3]]};
  }
  Real sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; j < end; ++j) sum += a.values[j] * a.x[a.columns[j]];
  return sum;
}

// The four real products are summed apart, which needs no shuffle of signs inside the loop.
template <class Real>
std::complex<Real> row_product(const ProductArrays<std::complex<Real>>& a, Index j, Index end) {
  using Four = typename Lanes<Real>::Four;
  Four sums{};
  for (; j < end; ++j) {
    prefetch_ahead(a.values + j);
    const std::complex<Real> v = a.values[j];
    const std::complex<Real> x = a.x[a.columns[j]];
    sums +=
        Four{v.real(), v.imag(), v.real(), v.imag()} * Four{x.real(), x.imag(), x.imag(), x.real()};
  }
  return {sums[0] - sums[1], sums[2] + sums[3]};
}

template <class T>
[[gnu::flatten]] void baseline_rows(ProductArrays<T> a, Index first, Index end) {
  for (Index row = first; row < end; ++row) {
    prefetch_ahead(a.values + a.starts[row]);
    prefetch_ahead(a.columns + a.starts[row]);
    a.y[row] = row_product(a, a.starts[row], a.starts[row + 1]);
  }
}

#if defined(__x86_64__)
template <class T>
[[gnu::flatten, gnu::target("avx2,fma")]] void avx2_rows(ProductArrays<T> a, Index first,
                                                         Index end) {
  baseline_rows(a, first, end);
}
#endif

}  // namespace

template <Scalar T>
void multiply_rows(const ProductArrays<T>& arrays, Index first, Index end) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2_rows(arrays, first, end);
  }
#endif
  baseline_rows(arrays, first, end);
}

template void multiply_rows(const ProductArrays<float>&, Index, Index);
template void multiply_rows(const ProductArrays<double>&, Index, Index);
template void multiply_rows(const ProductArrays<std::complex<float>>&, Index, Index);
template void multiply_rows(const ProductArrays<std::complex<double>>&, Index, Index);

}  // namespace hetra::sparse
