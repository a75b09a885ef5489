// What each problem's file gives to make_problem.
#pragma once

#include <hetra/kernels/problem.hpp>

namespace hetra::kernels {

// Options that have been checked and completed.
struct Setup {
  Runtime& runtime;
  Index size;
  Index block;
  bool wrapped;
};

// Counts of doubles. They are real numbers, so that an absurd size cannot overflow.
struct Room {
  double data;
  double checking;  // the copy of the result, and what the reference holds
};

struct Entry {
  ProblemInfo info;
  Room (*room)(double size);
  std::unique_ptr<Problem> (*make)(const Setup& setup);
};

template <class Concrete>
constexpr Entry entry_for(ProblemInfo info) {
  return {info, Concrete::room, [](const Setup& setup) -> std::unique_ptr<Problem> {
            return std::make_unique<Concrete>(setup);
          }};
}

extern const Entry saxpy_entry;
extern const Entry nbody_entry;
extern const Entry mandelbrot_entry;
extern const Entry perlin_entry;
extern const Entry matmul_entry;
extern const Entry jacobi_entry;
extern const Entry transpose_entry;
extern const Entry matvec_entry;
extern const Entry histogram_entry;
extern const Entry cholesky_entry;

}  // namespace hetra::kernels
