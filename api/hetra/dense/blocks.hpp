// The sizes that a factorisation works in, and the model that chooses them.
#pragma once

#include <hetra/box.hpp>

#include <cstdint>

namespace hetra::dense {

enum class Routine : std::uint8_t { cholesky, lu, qr, invert };

struct Problem {
  Routine routine = Routine::cholesky;
  Index rows = 0;
  Index cols = 0;
  bool is_single_precision = false;
  bool is_complex = false;

  // LAPACK's count of real operations, to the leading order.
  double flops() const;
};

// A size of 0 leaves the choice to the model.
struct Blocks {
  Index outer = 0;  // columns that a task works on
  Index inner = 0;  // a panel is halved until it has at most this many

  friend bool operator==(const Blocks&, const Blocks&) = default;
};

struct Prediction {
  Blocks blocks;
  double seconds = 0;
};

}  // namespace hetra::dense
