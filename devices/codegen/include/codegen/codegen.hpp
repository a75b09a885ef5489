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

// How the iterations of a chunk are dealt to work items.
enum class Mapping : std::uint8_t {
  blocks,   // each item runs a contiguous block of them, in a loop that can be vectorised
  tiles,    // a group covers a tile, whose shape follows the chunk's
  strided,  // item t of n runs iterations t, t + n and so on
};

// What one parameter of the generated function receives.
struct Binding {
  enum class Input : std::uint8_t {
    begin,  // of the chunk
    count,
    tile_bits,  // the tile's size, as a power of two
    block,
    copies,
    value,  // a component of Argument::value
    memory,
    offset,
    stride,
    extent,
  };

  Input input = Input::begin;
  int part = 0;  // a padded dimension, or a component
  std::size_t argument = 0;
  std::size_t size = sizeof(Index);
};

struct Source {
  std::string text;
  std::string entry;
  GridSize group{1, 1, 1};  // fixed for all launches; the code guards the tail
  Mapping mapping = Mapping::blocks;
  bool reduces = false;
  std::vector<Binding> bindings;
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
