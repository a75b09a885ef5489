#pragma once

#include <fmt/core.h>

#include "dense/problems/source.hpp"

#include <hetra/dense/blocks.hpp>

namespace hetra::bench {

struct DenseRoutine {
  const char* name;
  dense::Routine routine;

  dense::Problem problem(Index n) const { return {routine, n, n}; }
  dense_runs::Source matrix(Index n, bool is_single_precision = false) const {
    const char* kind = routine == dense::Routine::cholesky ? "spd" : "random";
    return {fmt::format("{}:{}", kind, n), is_single_precision};
  }
};

inline constexpr DenseRoutine dense_routines[]{{"cholesky", dense::Routine::cholesky},
                                               {"lu", dense::Routine::lu},
                                               {"qr", dense::Routine::qr},
                                               {"invert", dense::Routine::invert}};

}  // namespace hetra::bench
