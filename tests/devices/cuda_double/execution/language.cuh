// The part of CUDA C++ that Hetra's kernels use, for the host's compiler. Anything else fails to
// compile, and so cannot be run wrongly.
//
// A kernel is compiled with g++'s instrumentation for ThreadSanitizer but without its library. The
// hooks at the end thus tell the double of every load and store.
#pragma once

#include "interface.hpp"

#define HETRA_UNWATCHED __attribute__((no_sanitize_thread, noinline))
#define HETRA_EXPORTED extern "C" __attribute__((visibility("default")))

namespace cuda = hetra::test::cuda;

extern "C" {
__attribute__((visibility("default"))) cuda::Executor* hetra_executor;
}

#define __global__
#define __device__
#define __launch_bounds__(threads)
// No array is as large as this alignment, so an index past its end reaches no other.
#define __shared__ static __attribute__((aligned(1 << 16), used))

HETRA_UNWATCHED inline cuda::Position hetra_position() { return hetra_executor->position(); }
#define threadIdx (hetra_position().thread)
#define blockIdx (hetra_position().block)
#define blockDim (hetra_position().block_size)
#define gridDim (hetra_position().grid_size)

// Barriers and shuffles.

HETRA_UNWATCHED inline void __syncthreads(int line = __builtin_LINE()) {
  hetra_executor->barrier(line);
}

template <class T>
HETRA_UNWATCHED T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = hetra_executor->shuffle_down(mask, bits, delta, width);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// Atomics. NVRTC has already refused the types that CUDA lacks, and only one thread runs at a time.

template <class T>
struct HetraSame {
  using Type = T;
};

#define HETRA_ATOMIC(name, result, ...)                                    \
  template <class T, class Value = typename HetraSame<T>::Type>            \
  HETRA_UNWATCHED T name(T* at, __VA_ARGS__) {                             \
    hetra_executor->access(at, sizeof(T), sizeof(T), cuda::Access::atomic, \
                           __builtin_return_address(0));                   \
    const T old = *at;                                                     \
    *at = result;                                                          \
    return old;                                                            \
  }
HETRA_ATOMIC(atomicAdd, old + T(value), Value value)
HETRA_ATOMIC(atomicMin, T(value) < old ? T(value) : old, Value value)
HETRA_ATOMIC(atomicMax, old < T(value) ? T(value) : old, Value value)
HETRA_ATOMIC(atomicExch, T(value), Value value)
HETRA_ATOMIC(atomicCAS, old == expected ? T(value) : old, typename HetraSame<T>::Type expected,
             Value value)

// Arithmetic.

template <class A, class B>
auto min(A a, B b) -> decltype(a + b) {
  return b < a ? b : a;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b) {
  return a < b ? b : a;
}

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }

inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

#define HETRA_MATH_1(name)        \
  extern "C" double name(double); \
  extern "C" float name##f(float);
#define HETRA_MATH_2(name)                \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float);
// clang-format off
HETRA_MATH_1(sqrt) HETRA_MATH_1(cbrt) HETRA_MATH_1(exp) HETRA_MATH_1(exp2) HETRA_MATH_1(expm1)
HETRA_MATH_1(log) HETRA_MATH_1(log2) HETRA_MATH_1(log10) HETRA_MATH_1(log1p) HETRA_MATH_1(sin)
HETRA_MATH_1(cos) HETRA_MATH_1(tan) HETRA_MATH_1(asin) HETRA_MATH_1(acos) HETRA_MATH_1(atan)
HETRA_MATH_1(sinh) HETRA_MATH_1(cosh) HETRA_MATH_1(tanh) HETRA_MATH_1(asinh) HETRA_MATH_1(acosh)
HETRA_MATH_1(atanh) HETRA_MATH_1(erf) HETRA_MATH_1(erfc) HETRA_MATH_1(tgamma) HETRA_MATH_1(floor)
HETRA_MATH_1(ceil) HETRA_MATH_1(round) HETRA_MATH_1(trunc) HETRA_MATH_1(rint) HETRA_MATH_1(fabs)
HETRA_MATH_2(pow) HETRA_MATH_2(atan2) HETRA_MATH_2(hypot) HETRA_MATH_2(fmod) HETRA_MATH_2(copysign)
HETRA_MATH_2(fmin) HETRA_MATH_2(fmax)
extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);
// clang-format on
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite
#define signbit __builtin_signbit

// Calls of a kernel, by the double and by another kernel.

template <class T>
inline constexpr bool hetra_is_pointer = false;
template <class T>
inline constexpr bool hetra_is_pointer<T*> = true;

template <class... Parameters>
struct HetraSignature {
  static constexpr cuda::ParameterType types[]{
      {sizeof(Parameters), hetra_is_pointer<Parameters>}..., {}};

  template <unsigned... at>
  HETRA_UNWATCHED static void unpack(void (*address)(), const void* const* values) {
    reinterpret_cast<void (*)(Parameters...)>(address)(
        *static_cast<const Parameters*>(values[at])...);
  }
};

template <class... Parameters>
HETRA_UNWATCHED cuda::HostKernel hetra_describe(void (*kernel)(Parameters...)) {
  using Signature = HetraSignature<Parameters...>;
  return {reinterpret_cast<void (*)()>(kernel),
          &Signature::template unpack<__integer_pack(unsigned(sizeof...(Parameters)))...>,
          Signature::types, sizeof...(Parameters)};
}

enum HetraStream { cudaStreamFireAndForget };
enum cudaError_t { cudaSuccess, cudaErrorLaunchPendingCountExceeded };

HETRA_UNWATCHED inline cudaError_t cudaGetLastError() {
  return hetra_executor->take_launch_error() ? cudaErrorLaunchPendingCountExceeded : cudaSuccess;
}

template <class... Parameters>
struct HetraChild {
  void (*kernel)(Parameters...);
  unsigned blocks;
  unsigned threads;

  HETRA_UNWATCHED void operator()(Parameters... parameters) const {
    const void* const values[]{&parameters..., nullptr};
    hetra_executor->launch(hetra_describe(kernel), {blocks}, {threads}, values);
  }
};

// The double writes `kernel<<<a, b, c, d>>>` as `hetra_child(kernel, a, b, c, d)`.
template <class... Parameters>
HetraChild<Parameters...> hetra_child(void (*kernel)(Parameters...), unsigned blocks,
                                      unsigned threads, unsigned /*shared_bytes*/, HetraStream) {
  return {kernel, blocks, threads};
}

// The hooks.

#define HETRA_HOOK(name, bytes, alignment, how, ...)                                              \
  extern "C" HETRA_UNWATCHED void name(void* at, ##__VA_ARGS__) {                                 \
    hetra_executor->access(at, bytes, alignment, cuda::Access::how, __builtin_return_address(0)); \
  }                                                                                               \
  asm(".hidden " #name);
#define HETRA_HOOKS(bytes)                           \
  HETRA_HOOK(__tsan_read##bytes, bytes, bytes, read) \
  HETRA_HOOK(__tsan_write##bytes, bytes, bytes, write)
// clang-format off
HETRA_HOOKS(1) HETRA_HOOKS(2) HETRA_HOOKS(4) HETRA_HOOKS(8) HETRA_HOOKS(16)
HETRA_HOOK(__tsan_read_range, bytes, 1, read, long bytes)
HETRA_HOOK(__tsan_write_range, bytes, 1, write, long bytes)
extern "C" HETRA_UNWATCHED void __tsan_init() {}
asm(".hidden __tsan_init");
extern "C" HETRA_UNWATCHED void __ubsan_handle_divrem_overflow(void*, void*, void*) {
  hetra_executor->divide_by_zero();
}
asm(".hidden __ubsan_handle_divrem_overflow");
// clang-format on
