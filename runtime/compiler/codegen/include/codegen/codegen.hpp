// Source code for a portable kernel, and how to call it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device.hpp"

namespace hetra::codegen {

using Target = detail::CodeTarget;

// Sizes are in the device's order: x, the unit-stride dimension, comes first.
using GridSize = std::array<std::size_t, 3>;

// How the cells of a chunk are dealt to work items.
enum class Mapping : std::uint8_t {
  blocks,   // each item runs a contiguous block of them, in a loop that can be vectorised
  tiles,    // a group covers a tile
  strided,  // item t of n runs cells t, t + n and so on
};

// Who has a private copy of the reduced arguments.
enum class Copies : std::uint8_t {
  none,
  for_items,
  for_groups,
  shared,  // any number of groups update one with atomics
};

// Dimensions are padded, and in the order of the generated code.
struct Layout {
  Mapping mapping = Mapping::blocks;
  std::size_t group = 1;                // fixed for all launches; the code guards the tail
  std::array<int, 3> order{0, 1, 2};    // the launch's dimension for each
  detail::Extent3 cell{1, 1, 1};        // the iterations that an item runs at once
  std::optional<detail::Extent3> tile;  // in items; else its shape follows the chunk's
  Copies copies = Copies::none;
  detail::CopyNeeds copy_needs;
  bool shares_loops = false;  // then there are fewer than 2^29 cells
  bool has_worklist = false;
  bool splits_loops = false;  // into pieces on that list
  Index filling_groups = 1;   // enough for the whole device

  bool reduces() const { return copies != Copies::none; }
  // Whether a chunk takes several launches.
  bool has_phases() const { return has_worklist || copies == Copies::shared; }
};

// What one parameter of the generated function receives.
struct Binding {
  enum class Input : std::uint8_t {
    begin,  // of the chunk
    end,
    count,      // of cells
    tile_bits,  // the tile's size, as a power of two
    block,
    copies,
    value,  // a component of Argument::bytes()
    memory,
    offset,
    stride,
    extent,
    workspace,
    phase,
    first_listed,
  };

  Input input = Input::begin;
  int part = 0;  // a padded dimension, or the offset of a component
  std::size_t argument = 0;
  std::size_t size = 0;
};

struct Source {
  std::string text;
  std::string entry;
  detail::Recipe recipe;  // the passes that were applied, with every one set
  Layout layout;
  std::vector<Binding> bindings;
  // Code for a list of boxes has this many sets of those parameters, and a group's y says which is
  // its own.
  std::size_t boxes = 0;
  std::size_t workspace_bytes = 0;  // that its launches need, with any contents
  bool launches_children = false;   // so it must be linked with CUDA's device runtime
};

// One parameter of the generated function.
struct Parameter {
  bool is_memory = false;
  void* memory = nullptr;  // RawView::memory, which may be null
  std::size_t size = 0;    // of `value`
  alignas(16) std::array<std::byte, 16> value{};

  bool operator==(const Parameter&) const = default;
};

struct GridCall {
  GridSize groups{1, 1, 1};  // within CUDA's limits: 2^31 - 1, 65535 and 65535
  std::vector<Parameter> parameters;

  bool operator==(const GridCall&) const = default;
};

Source emit(const detail::ir::Kernel& kernel, const Target& target,
            const detail::Specialisation& specialisation);

// Source::recipe, without the rest.
detail::Recipe applied(const detail::ir::Kernel& kernel, const Target& target,
                       const detail::Specialisation& specialisation);

// Whether the iterations can differ in the length of a sum or for_each that items could share.
bool has_uneven_loop(const detail::ir::Kernel& kernel);

// They run one after another. A group has Layout::group items along x.
std::vector<GridCall> make_calls(const Source& source, const detail::Launch& launch,
                                 void* workspace = nullptr);

}  // namespace hetra::codegen
