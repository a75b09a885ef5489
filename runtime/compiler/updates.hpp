// What a body does to its reduced arguments. Private copies are combined with the reduction's
// operation, so a body that applies another gives a result that depends on the number of copies.
#pragma once

#include <string>
#include <vector>

#include "ir.hpp"

namespace hetra::detail {

struct Updates {
  // The operations that lead from an element's old value to its new one.
  enum Kind : std::uint8_t {
    add = 1,
    multiply = 2,
    min = 4,
    max = 8,
    bit_and = 16,
    bit_or = 32,
    other = 64,
  };

  // A minimum or maximum with a value that all iterations share has its bit this much higher.
  static constexpr int clamp_shift = 8;

  unsigned kinds = 0;
  bool assigns_constant = false;  // every iteration stores the same value to the same element
  bool assigns_variable = false;  // the same, with a value of its own
  bool leaks = false;             // an old value reaches an argument that is not reduced
  bool is_per_iteration = true;   // no two iterations share an element
};

// One for each parameter of a kernel as recorded.
std::vector<Updates> updates_in(const ir::Kernel& kernel);

// Why the body cannot be a reduction with this operation; empty unless that is proved.
std::string mismatch(const ir::Kernel& kernel, std::size_t parameter, ir::Combine operation);

}  // namespace hetra::detail
