#pragma once

#include <stdexcept>

namespace hetra::test::cuda {

// A kernel has broken a rule of CUDA. The text is the rule.
struct Misuse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hetra::test::cuda
