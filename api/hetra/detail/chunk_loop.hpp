// The CPU code of a portable kernel: a loop over a chunk, once for each instruction set.
#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/local_array.hpp>

#include <cstdint>

// g++ leaves such a loop scalar, and short inner ones rolled, at -O2 unless the function asks for
// more. Nor does it compute both sides of a condition while floating-point traps are to be kept.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define HETRA_VECTORISED(...)                                                         \
  __attribute__((flatten, optimize("O3", "tree-vectorize", "vect-cost-model=dynamic", \
                                   "no-trapping-math" __VA_OPT__(, ) __VA_ARGS__)))
#else
#define HETRA_VECTORISED(...) __attribute__((flatten))
#endif

// Versions for newer processors, unless the program is already compiled for one.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__AVX2__)
#define HETRA_INSTRUCTION_SETS
#endif

namespace hetra::detail {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

InstructionSet best_instruction_set();

// A trace says whether this function, which is about to run, was vectorised. Null if it has been
// compiled without optimisation.
void note_cpu_loop(void (*function)());

// The compiler is told if the iterations are independent.
template <bool Independent, class Step>
inline void loop_over(Index begin, Index end, const Step& step) {
  if constexpr (Independent) {
#if !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
    for (Index i = begin; i < end; ++i) step(i);
  } else {
    for (Index i = begin; i < end; ++i) step(i);
  }
}

// Calls `visit` with all indices but the last.
template <int Rank, class Visit>
inline void for_each_row(const Box<Rank>& chunk, const Visit& visit) {
  if constexpr (Rank == 1) {
    visit();
  } else if constexpr (Rank == 2) {
    for (Index i = chunk.lo[0]; i < chunk.hi[0]; ++i) visit(i);
  } else {
    for (Index i = chunk.lo[0]; i < chunk.hi[0]; ++i) {
      for (Index j = chunk.lo[1]; j < chunk.hi[1]; ++j) visit(i, j);
    }
  }
}

template <class Body, bool Independent, int Rank, class... Args>
inline void loop_over(const Box<Rank>& chunk, const Args&... args) {
  const Index begin = chunk.lo[Rank - 1];
  const Index end = chunk.hi[Rank - 1];
  for_each_row(chunk, [&](auto... row) {
    loop_over<Independent>(begin, end, [&](Index last) { Body{}(row..., last, args...); });
  });
}

// It is a function of its own so that g++ flattens and simplifies it early, as ordinary code.
template <class Loop>
__attribute__((flatten)) inline void run_flattened(const Loop& loop) {
  if (checks_indices()) __builtin_unreachable();
  loop();
}

// A function without arithmetic of its own takes on the floating-point options of what g++ inlines
// into it, which would bring the traps back.
#define HETRA_RUN(loop)          \
  volatile float arithmetic = 0; \
  arithmetic = arithmetic + 1;   \
  run_flattened(loop)

// `loop` is taken by value, so that the compiler knows that no store changes what it holds.
#define HETRA_VERSION_OF_LOOP(name, ...)    \
  template <class Loop>                     \
  __VA_ARGS__ static void name(Loop loop) { \
    HETRA_RUN(loop);                        \
  }

#ifndef HETRA_INSTRUCTION_SETS
#define HETRA_VERSIONS_OF_LOOP(...) \
  HETRA_VERSION_OF_LOOP(run_baseline, HETRA_VECTORISED(__VA_ARGS__))
#else
#define HETRA_AVX2 __attribute__((target("avx2,fma,bmi2")))
#define HETRA_AVX512 __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma,bmi2")))
// Only old processors run the first, and vectorising it too would take a quarter of the compiler's
// time.
#define HETRA_VERSIONS_OF_LOOP(...)                                         \
  HETRA_VERSION_OF_LOOP(run_baseline, )                                     \
  HETRA_VERSION_OF_LOOP(run_avx2, HETRA_VECTORISED(__VA_ARGS__) HETRA_AVX2) \
  HETRA_VERSION_OF_LOOP(run_avx512, HETRA_VECTORISED(__VA_ARGS__) HETRA_AVX512)
#endif

// g++ fuses a product with a sum only if no branch lies between them. A body with conditions may
// therefore round differently in a loop's vectors and in its remainder.
struct FusingProducts {
  HETRA_VERSIONS_OF_LOOP()
};

// Any iteration then has the same bits wherever its row is cut.
struct RoundingProducts {
  HETRA_VERSIONS_OF_LOOP("fp-contract=off")
};

#undef HETRA_AVX2
#undef HETRA_AVX512
#undef HETRA_RUN
#undef HETRA_VERSION_OF_LOOP
#undef HETRA_VERSIONS_OF_LOOP

// A loop that cannot be vectorised as a whole is not worth compiling for AVX-512 too.
template <bool Widest = true, class Versions = FusingProducts, class Loop>
void run_vectorised(const Loop& loop) {
  void (*run)(Loop) = Versions::run_baseline;
#ifdef HETRA_INSTRUCTION_SETS
  const InstructionSet best = best_instruction_set();
  if (best != InstructionSet::baseline) run = Versions::run_avx2;
  if constexpr (Widest) {
    if (best == InstructionSet::avx512) run = Versions::run_avx512;
  }
#endif
#ifdef __OPTIMIZE__
  note_cpu_loop(reinterpret_cast<void (*)()>(run));
#else
  note_cpu_loop(nullptr);
#endif
  run(loop);
}

}  // namespace hetra::detail
