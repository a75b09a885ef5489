// The grid and the parameters for one launch of generated code.
#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "box_list.hpp"
#include "codegen/codegen.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

using detail::Extent3;
using Input = Binding::Input;

// Enough blocks to balance any number of cores, and few enough that PoCL neither spends time on
// them nor compiles the kernel again for a large grid.
constexpr Index most_blocks = 1024;
// A block is a multiple of this, a few vectors, unless that leaves too few blocks to share out.
constexpr Index block_granule = 64;

// A tile is 64 iterations wide if the chunk allows, which coalesces and still reuses rows.
constexpr Index preferred_width_bits = 6;
// For each padded dimension. The last keeps the number of work items along x within 32 bits.
constexpr Extent3 most_groups{65535, 65535, 1 << 21};

Index ceil_divide(Index a, Index b) { return (a + b - 1) / b; }

Index bits_to_cover(Index count) {
  return std::countr_zero(std::bit_ceil(static_cast<std::size_t>(count)));
}

Index block_for(Index iterations) {
  const Index granule = std::clamp<Index>(iterations / (4 * block_granule), 1, block_granule);
  return ceil_divide(ceil_divide(iterations, most_blocks), granule) * granule;
}

// A thin dimension passes the items that it cannot use to the others.
Extent3 tile_bits_for(const Extent3& counts, Index group, Index cell_width) {
  const Index width_bits = preferred_width_bits - bits_to_cover(cell_width);
  Extent3 bits;
  Index left = bits_to_cover(group);
  for (int d = 2; d >= 0; --d) {
    bits[d] = std::min({bits_to_cover(counts[d]), left, d == 2 ? width_bits : left});
    left -= bits[d];
  }
  bits[2] += left;
  return bits;
}

Parameter bytes_of(const void* value, std::size_t size) {
  Parameter parameter{.size = size};
  std::memcpy(parameter.value.data(), value, size);
  return parameter;
}

// One launch, with its dimensions in the order of the generated code.
struct Geometry {
  detail::Box3 chunk;
  Extent3 counts;
  Extent3 tile_bits;
  Extent3 groups{1, 1, 1};
  Index block = 1;
  Index copies = 1;
  Phase phase = Phase::produce;
};

Index copies_or_pairs(const Layout& layout, const detail::Launch& launch) {
  return launch.private_copies / (layout.copy_needs.come_in_pairs ? 2 : 1);
}

Geometry geometry_of(const Layout& layout, const detail::Launch& launch) {
  Geometry shape;
  for (int d = 0; d < 3; ++d) {
    shape.chunk.lo[d] = launch.chunk.lo[layout.order[d]];
    shape.chunk.hi[d] = launch.chunk.hi[layout.order[d]];
    shape.counts[d] = ceil_divide(shape.chunk.hi[d] - shape.chunk.lo[d], layout.cell[d]);
  }
  shape.copies = copies_or_pairs(layout, launch);
  const Index cells = shape.counts.size();
  const auto group = static_cast<Index>(layout.group);
  if (layout.copies == Copies::shared) {
    shape.groups[2] = std::min(ceil_divide(cells, group), layout.filling_groups);
  } else if (layout.reduces()) {
    shape.block = ceil_divide(cells, shape.copies);
    shape.groups[2] = ceil_divide(shape.copies * layout.copy_needs.items_for_each, group);
  } else if (layout.mapping == Mapping::blocks) {
    shape.block = block_for(cells);
    shape.groups[2] = ceil_divide(cells, shape.block);
  } else if (layout.mapping == Mapping::strided) {
    const Index needed = ceil_divide(cells, group);
    shape.groups[2] = layout.shares_loops ? needed : std::min(needed, most_groups[2]);
  } else {
    shape.tile_bits = tile_bits_for(shape.counts, group, layout.cell[2]);
    for (int d = 0; d < 3; ++d) {
      const Index items = layout.tile ? (*layout.tile)[d] : Index{1} << shape.tile_bits[d];
      shape.groups[d] = ceil_divide(shape.counts[d], items);
      if (!layout.tile) shape.groups[d] = std::min(shape.groups[d], most_groups[d]);
    }
  }
  return shape;
}

Index index_for(const Binding& binding, const detail::Launch& launch, const Geometry& shape) {
  switch (binding.input) {
    case Input::begin:
      return shape.chunk.lo[binding.part];
    case Input::end:
      return shape.chunk.hi[binding.part];
    case Input::count:
      return shape.counts[binding.part];
    case Input::tile_bits:
      return shape.tile_bits[binding.part];
    case Input::block:
      return shape.block;
    case Input::copies:
      return shape.copies;
    case Input::offset:
      return launch.views[binding.argument].offset;
    case Input::stride:
      return launch.views[binding.argument].strides[binding.part];
    case Input::extent:
      return launch.views[binding.argument].extent[binding.part];
    case Input::phase:
      return static_cast<Index>(shape.phase);
    default:
      return 0;
  }
}

GridCall call_for(const Source& source, const detail::Launch& launch, const Geometry& shape,
                  void* workspace) {
  GridCall grid_call;
  for (int d = 0; d < 3; ++d) {
    grid_call.groups[static_cast<std::size_t>(2 - d)] = static_cast<std::size_t>(shape.groups[d]);
  }
  grid_call.parameters.reserve(source.bindings.size());
  for (const Binding& binding : source.bindings) {
    Parameter& parameter = grid_call.parameters.emplace_back();
    if (binding.input == Input::workspace || binding.input == Input::memory) {
      parameter = {
          true, binding.input == Input::memory ? launch.views[binding.argument].memory : workspace};
    } else if (binding.input == Input::value) {
      parameter =
          bytes_of(launch.call->arguments[binding.argument].bytes() + binding.part, binding.size);
    } else {
      const Index wide = index_for(binding, launch, shape);
      const auto narrow = static_cast<std::int32_t>(wide);
      parameter = binding.size == sizeof wide ? bytes_of(&wide, sizeof wide)
                                              : bytes_of(&narrow, sizeof narrow);
    }
  }
  return grid_call;
}

// Each with its number of groups.
std::vector<std::pair<Phase, Index>> phases_of(const Layout& layout, Index producing_groups) {
  // A group that has a copy of its own cannot be added later.
  const Index many = layout.copies == Copies::for_groups ? producing_groups : layout.filling_groups;
  std::vector<std::pair<Phase, Index>> phases{
      {Phase::reset, layout.copies == Copies::shared ? many : 1},
      {Phase::produce, producing_groups}};
  if (layout.has_worklist) phases.emplace_back(Phase::drain, many);
  // No more loops are listed than there are items that list them.
  if (layout.splits_loops) phases.emplace_back(Phase::finish, std::min(many, producing_groups));
  return phases;
}

// Each member has its own part of the private copies.
detail::Launch launch_of_member(const detail::Launch& whole, std::size_t number) {
  const detail::BoxList::Member& member = whole.call->boxes->members_in(whole.chunk)[number];
  detail::Launch launch{&member.call, whole.program, member.call.range,
                        member.views_among(whole.views),
                        std::max<Index>(1, whole.private_copies / whole.chunk.size())};
  for (std::size_t i = 0; i < launch.views.size(); ++i) {
    if (member.call.arguments[i].kind != detail::ArgumentKind::reduced) continue;
    launch.views[i].offset +=
        static_cast<Index>(number) * launch.private_copies * launch.views[i].extent.size();
  }
  return launch;
}

// A grid has a row of groups for each of its boxes, as long as the longest needs.
std::vector<GridCall> calls_for_boxes(const Source& source, const detail::Launch& launch) {
  const auto count = static_cast<std::size_t>(launch.chunk.size());
  std::vector<GridCall> calls;
  for (std::size_t first = 0; first < count; first += source.boxes) {
    const std::size_t rows = std::min(source.boxes, count - first);
    std::vector<GridCall> phases;
    std::vector<GridCall> own;
    for (std::size_t row = 0; row < source.boxes; ++row) {
      // Surplus parameters repeat the last box's, and no group reads them.
      if (row < rows) own = make_calls(source, launch_of_member(launch, first + row));
      phases.resize(own.size());
      for (std::size_t at = 0; GridCall & phase : phases) {
        phase.groups = {std::max(phase.groups[0], own[at].groups[0]), rows, 1};
        std::ranges::copy(own[at++].parameters, std::back_inserter(phase.parameters));
      }
    }
    std::ranges::move(phases, std::back_inserter(calls));
  }
  return calls;
}

}  // namespace

std::vector<GridCall> make_calls(const Source& source, const detail::Launch& launch,
                                 void* workspace) {
  if (launch.call != nullptr && launch.call->boxes) return calls_for_boxes(source, launch);
  Geometry shape = geometry_of(source.layout, launch);
  // Staged code has no loop over the grid, so a chunk that outgrows the grid takes several calls.
  for (int d = 0; source.layout.tile && d < 3; ++d) {
    if (shape.groups[d] <= most_groups[d]) continue;
    const int along = source.layout.order[d];
    const Index size = most_groups[d] * (*source.layout.tile)[d] * source.layout.cell[d];
    std::vector<GridCall> calls;
    for (detail::Launch part = launch; part.chunk.lo[along] < launch.chunk.hi[along];
         part.chunk.lo[along] += size) {
      part.chunk.hi[along] = std::min(part.chunk.lo[along] + size, launch.chunk.hi[along]);
      std::ranges::move(make_calls(source, part, workspace), std::back_inserter(calls));
    }
    return calls;
  }
  if (!source.layout.has_phases()) return {call_for(source, launch, shape, workspace)};
  std::vector<GridCall> calls;
  for (const auto& [phase, groups] : phases_of(source.layout, shape.groups[2])) {
    shape.phase = phase;
    shape.groups[2] = groups;
    calls.push_back(call_for(source, launch, shape, workspace));
  }
  return calls;
}

}  // namespace hetra::codegen
