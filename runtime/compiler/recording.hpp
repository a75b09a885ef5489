#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "ir.hpp"

namespace hetra::detail::symbolic {

// A node that indexes an array of the body, and the size of that array.
struct ArrayIndex {
  ir::Id node;
  std::size_t size = 0;
};

// Whether a recording computes what the body's C++ does.
enum class Fidelity : std::uint8_t { untested, faithful, unfaithful };

// All that one call of a body did, before any of it was simplified.
struct Recording {
  const ir::Kernel kernel;
  const std::vector<ArrayIndex> array_indices;
  std::atomic<Fidelity> fidelity{Fidelity::untested};
};

}  // namespace hetra::detail::symbolic
