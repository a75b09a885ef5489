// Seeded programs that use every feature at once, on three small buffers. Their arithmetic wraps,
// so a correct run equals the sequential one bit for bit.
#pragma once

#include <hetra/hetra.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace hetra::test {

using Word = std::uint32_t;

inline constexpr std::array<Extent<3>, 3> program_extents{{{1, 1, 96}, {1, 12, 10}, {5, 6, 7}}};

struct Region {
  std::size_t buffer = 0;
  Box<3> box;
};

enum class StepKind : std::uint8_t {
  task,      // on the CPU, in any mode
  variants,  // the same, on any device that has the variant
  map,       // these five are kernels, from one input
  stencil,
  masked,
  gather,
  histogram,
  parent,  // holds its output and inputs for its children
  host_view,
  wait,
};

struct Step {
  StepKind kind = StepKind::task;
  Word id = 0;
  Mode mode = Mode::inout;  // of the output
  Region output;
  std::vector<Region> inputs;
  int priority = 0;
  bool weak = false;
  std::vector<Step> children;
};

// RANDOM_PROGRAMS multiplies the number of seeds, for a longer or a shorter search.
std::uint64_t seeds(std::uint64_t usual);

std::vector<Step> random_program(std::uint64_t seed, int steps);

// Every word that the program saw in a host view or after a wait, and all of them at its end.
using Observations = std::vector<Word>;

Observations run_sequentially(const std::vector<Step>& program);
// Whether boxes of the buffers keep being given to ranks.
enum class Spread : std::uint8_t { never, at_random };

// Throws what a wait or a host view threw, once no task is left.
Observations run_on(Runtime& runtime, const std::vector<Step>& program,
                    Spread spread = Spread::never);

}  // namespace hetra::test
