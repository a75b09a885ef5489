#include "diagonals.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "available_memory.hpp"
#include "memory.hpp"
#include "prefetch.hpp"
#include "slices.hpp"

namespace hetra::sparse {
namespace {

using Runs = Slicing<8, 1, 0>;

template <class T>
struct RunArrays {
  const std::int64_t* starts;
  const std::int32_t* columns;
  const std::uint8_t* masks;
  const T* values;
};

#if defined(__x86_64__)
bool has_masked_loads() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

// NOLINTBEGIN(portability-simd-intrinsics): C++ has no load that leaves masked lanes untouched
// A masked lane may lie outside x, or hold an infinity that a padding zero would turn into a NaN.
[[gnu::target("avx2,fma")]] void multiply_runs(RunArrays<double> a, Index slice, Index end,
                                               const double* x, double* sums) {
  const __m256i low_bits = _mm256_setr_epi64x(63, 62, 61, 60);
  const __m256i high_bits = _mm256_setr_epi64x(59, 58, 57, 56);
  for (; slice < end; ++slice, sums += Runs::height) {
    __m256d low = _mm256_setzero_pd();
    __m256d high = low;
    for (Index run = a.starts[slice], last = a.starts[slice + 1]; run < last; ++run) {
      const double* values = a.values + run * Runs::height;
      const double* from = x + a.columns[run];
      const __m256i mask = _mm256_set1_epi8(static_cast<char>(a.masks[run]));
      prefetch_ahead(values);
      low = _mm256_fmadd_pd(_mm256_loadu_pd(values),
                            _mm256_maskload_pd(from, _mm256_sllv_epi64(mask, low_bits)), low);
      high =
          _mm256_fmadd_pd(_mm256_loadu_pd(values + 4),
                          _mm256_maskload_pd(from + 4, _mm256_sllv_epi64(mask, high_bits)), high);
    }
    _mm256_storeu_pd(sums, low);
    _mm256_storeu_pd(sums + 4, high);
  }
}

[[gnu::target("avx2,fma")]] void multiply_runs(RunArrays<float> a, Index slice, Index end,
                                               const float* x, float* sums) {
  const __m256i bits = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
  for (; slice < end; ++slice, sums += Runs::height) {
    __m256 sum = _mm256_setzero_ps();
    for (Index run = a.starts[slice], last = a.starts[slice + 1]; run < last; ++run) {
      const float* values = a.values + run * Runs::height;
      const __m256i mask =
          _mm256_sllv_epi32(_mm256_set1_epi8(static_cast<char>(a.masks[run])), bits);
      prefetch_ahead(values);
      sum = _mm256_fmadd_ps(_mm256_loadu_ps(values), _mm256_maskload_ps(x + a.columns[run], mask),
                            sum);
    }
    _mm256_storeu_ps(sums, sum);
  }
}
// NOLINTEND(portability-simd-intrinsics)
#else
bool has_masked_loads() { return false; }
#endif

}  // namespace

template <Scalar T>
std::optional<Diagonals<T>> Diagonals<T>::of(Runtime& runtime, const Csr<T>& csr) {
  if (!std::is_floating_point_v<T> || !has_masked_loads()) return {};
  constexpr double place_bytes = sizeof(T) + 5.0 / height;
  auto starts = Runs::starts_of(runtime, csr, (sizeof(T) + sizeof(std::int32_t)) / place_bytes);
  if (!starts ||
      apps::shortage_of(2 * place_bytes * static_cast<double>(starts->back() * height))) {
    return {};
  }
  Diagonals made;
  made.first_slice_ = Runs::first_slice(csr);
  made.starts_ = std::move(*starts);
  const auto runs = static_cast<std::size_t>(made.starts_.back());
  made.columns_ = uninitialised_huge<std::int32_t>(runs);
  made.masks_ = uninitialised_huge<std::uint8_t>(runs);
  made.values_ = uninitialised_huge<T>(runs * height);
  inspect_in_parts(runtime, std::ssize(made.starts_) - 1, [&](Index slice, Index end) {
    for (Index run = made.starts_[slice] - 1; slice < end; ++slice) {
      T* values = nullptr;
      std::uint8_t* mask = nullptr;
      Runs::walk(
          csr, slice,
          [&](Index column) {
            made.columns_[++run] = static_cast<std::int32_t>(column);
            mask = &(made.masks_[run] = 0);
            values = &made.values_[run * height];
            std::fill_n(values, height, T{});
          },
          [&, from = csr.values.data()](int lane, Index /*beyond*/, Index entry) {
            values[lane] = from[entry];
            *mask |= 1U << lane;
          });
    }
  });
  return made;
}

template <Scalar T>
void Diagonals<T>::multiply([[maybe_unused]] Index first_slice, [[maybe_unused]] Index end_slice,
                            [[maybe_unused]] const T* x, [[maybe_unused]] T* sums) const {
#if defined(__x86_64__)
  if constexpr (std::is_floating_point_v<T>) {
    multiply_runs(RunArrays<T>{starts_.data(), columns_.get(), masks_.get(), values_.get()},
                  first_slice - first_slice_, end_slice - first_slice_, x, sums);
  }
#endif
}

template class Diagonals<float>;
template class Diagonals<double>;
template class Diagonals<std::complex<float>>;
template class Diagonals<std::complex<double>>;

}  // namespace hetra::sparse
