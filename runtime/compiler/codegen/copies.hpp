// Where the work items of a launch keep what they reduce into.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/codegen.hpp"
#include "ir.hpp"

namespace hetra::codegen {

// Where the body finds a reduced `arg1`.
enum class Kept : std::uint8_t {
  in_own_copy,      // `arg1`, moved to the item's copy
  in_register,      // `arg1_total`
  in_local_memory,  // `arg1_shared`, which the group updates with atomics
  in_shared_copy,   // `arg1`, moved to a copy that many groups update with atomics
};

struct ReducedArgument {
  Kept kept = Kept::in_own_copy;
  ir::Combine combine = ir::Combine::other;
  Index most_elements = 1;
  // A floating-point sum, whose rounding errors are collected and added back. A register does that
  // with `arg1_moved`, and an element with the one `arg1_errors` places further on.
  bool is_compensated = false;
};

// Each has an entry for every parameter. Those of parameters that are not reduced mean nothing.
using ReducedArguments = std::vector<ReducedArgument>;

// Every item has a copy to itself.
ReducedArguments kept_by_items(const ir::Kernel& kernel,
                               const detail::Specialisation& specialisation);

struct SharedCopies {
  ReducedArguments arguments;
  ir::Kernel body;              // with atomic updates
  std::size_t local_bytes = 0;  // that the arguments take
};

// A group has one copy of numbers, and many groups have one of arrays. Nothing if the device or the
// body does not allow that. `kernel` has its updates folded.
std::optional<SharedCopies> kept_by_groups(const ir::Kernel& kernel, const Target& target,
                                           const detail::Specialisation& specialisation);

}  // namespace hetra::codegen
