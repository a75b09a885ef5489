// The CPU code of a portable kernel: a loop over a chunk, once for each instruction set.
#pragma once

#include <hetra/box.hpp>

#include <cstdint>

// g++ leaves such a loop scalar, and short inner ones rolled, at -O2 unless the function asks for
// more.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define HETRA_VECTORISED \
  __attribute__((flatten, optimize("O3", "tree-vectorize", "vect-cost-model=dynamic")))
#else
#define HETRA_VECTORISED __attribute__((flatten))
#endif

// Versions for newer processors, unless the program is already compiled for one.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__AVX2__)
#define HETRA_INSTRUCTION_SETS
#endif

namespace hetra::detail {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

InstructionSet best_instruction_set();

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

// `loop` is taken by value, so that the compiler knows that no store changes what it holds.
template <class Loop>
HETRA_VECTORISED void run_baseline(Loop loop) {
  loop();
}

#ifdef HETRA_INSTRUCTION_SETS
template <class Loop>
HETRA_VECTORISED __attribute__((target("avx2,fma,bmi2"))) void run_avx2(Loop loop) {
  loop();
}

template <class Loop>
HETRA_VECTORISED __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma,bmi2"))) void
run_avx512(Loop loop) {
  loop();
}
#endif

template <class Loop>
void run_vectorised(const Loop& loop) {
#ifdef HETRA_INSTRUCTION_SETS
  const InstructionSet best = best_instruction_set();
  if (best == InstructionSet::avx512) return run_avx512(loop);
  if (best == InstructionSet::avx2) return run_avx2(loop);
#endif
  run_baseline(loop);
}

}  // namespace hetra::detail
