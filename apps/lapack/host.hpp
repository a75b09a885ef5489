// The runtime that LAPACK's calls share, inside a program that knows nothing of it.
#pragma once

#include <hetra/dense/solver.hpp>

#include <functional>

namespace hetra::lapack {

// One call's use of the runtime.
struct Call {
  Runtime& runtime;
  const dense::Solver& solver;  // an unchecked one
  bool has_begun = false;       // the caller's arrays may have changed
};

// Runs `work` and waits for it, unless the call has too few real operations or the runtime is busy,
// absent or unable to take it. Then it returns false, and the arrays are as they were.
bool run_on_hetra(double flops, const std::function<void(Call&)>& work) noexcept;

// The routine of that name in the next library. Without one, it ends the program.
void* next_routine(const char* name) noexcept;

}  // namespace hetra::lapack
