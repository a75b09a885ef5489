// Source code for a portable kernel, and how to call it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "device.hpp"

namespace hetra::codegen {

enum class Dialect : std::uint8_t { opencl, cuda };

struct Target {
  Dialect dialect = Dialect::opencl;
  bool runs_on_host = false;  // neighbouring work items share a core, not a memory transaction
  std::size_t largest_group = 256;
};

// Sizes are in the device's order: x, the unit-stride dimension, comes first.
using GridSize = std::array<std::size_t, 3>;

struct Source {
  std::string text;
  std::string entry;
  GridSize group{1, 1, 1};  // fixed for all launches; the code guards the tail
};

// One parameter of the generated function.
struct Parameter {
  bool is_memory = false;
  void* memory = nullptr;  // RawView::memory, which may be null
  std::size_t size = 0;    // of `value`
  alignas(16) std::array<std::byte, 16> value{};
};

struct Call {
  GridSize groups{1, 1, 1};  // within CUDA's limits: 2^31 - 1, 65535 and 65535
  std::vector<Parameter> parameters;
};

Source emit(const ir::Kernel& kernel, const Target& target, detail::Specialisation specialisation);

Call make_call(const Source& source, const detail::Launch& launch);

}  // namespace hetra::codegen
