// Operations that g++ or clang++ would not vectorise, in forms that they do.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

// std::sqrt may set errno, which makes it a call with a side effect. Only a flag for the whole file
// turns that off. So kernels take the same instruction under another name, declared to have none.
#if defined(__CUDACC__) || !defined(__OPTIMIZE__)
#define HETRA_SQRT_DOUBLE std::sqrt
#define HETRA_SQRT_FLOAT std::sqrt
#elif defined(__clang__)
extern "C" [[gnu::const]] double hetra_sqrt_double(double) noexcept asm("llvm.sqrt.f64");
extern "C" [[gnu::const]] float hetra_sqrt_float(float) noexcept asm("llvm.sqrt.f32");
#define HETRA_SQRT_DOUBLE hetra_sqrt_double
#define HETRA_SQRT_FLOAT hetra_sqrt_float
#else
using HetraFloat64 = decltype(__builtin_sqrtf64(0));
using HetraFloat32 = decltype(__builtin_sqrtf32(0));
extern "C" [[gnu::const]] HetraFloat64 __builtin_sqrtf64(HetraFloat64) noexcept;
extern "C" [[gnu::const]] HetraFloat32 __builtin_sqrtf32(HetraFloat32) noexcept;
#define HETRA_SQRT_DOUBLE(x) __builtin_sqrtf64(static_cast<HetraFloat64>(x))
#define HETRA_SQRT_FLOAT(x) __builtin_sqrtf32(static_cast<HetraFloat32>(x))
#endif

namespace hetra::detail::native {

inline double sqrt(double x) { return HETRA_SQRT_DOUBLE(x); }
inline float sqrt(float x) { return HETRA_SQRT_FLOAT(x); }

// g++ does not vectorise a `?:` whose condition is the same for a whole row, but it does a mask.
template <class T>
T select(bool condition, T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const Bits mask = Bits{0} - Bits{condition};
  return std::bit_cast<T>((std::bit_cast<Bits>(a) & mask) | (std::bit_cast<Bits>(b) & ~mask));
}

template <class T>
T fmin(T a, T b) {
  const T smaller = b < a ? b : a;
  return std::isnan(a) ? b : smaller;
}

template <class T>
T fmax(T a, T b) {
  const T larger = a < b ? b : a;
  return std::isnan(a) ? b : larger;
}

}  // namespace hetra::detail::native

#undef HETRA_SQRT_DOUBLE
#undef HETRA_SQRT_FLOAT
