// The grid and the parameters for one launch of generated code.
#include <algorithm>
#include <bit>
#include <cstring>

#include "codegen/codegen.hpp"

namespace hetra::codegen {
namespace {

using detail::Extent3;
using Input = Binding::Input;

// Enough blocks to balance any number of cores, and few enough that PoCL neither spends time on
// them nor compiles the kernel again for a large grid.
constexpr Index most_blocks = 1024;
// A block is a multiple of this, a few vectors, unless that leaves too few blocks to share out.
constexpr Index block_granule = 64;

// A tile is 64 wide if the chunk allows, which coalesces and still reuses neighbouring rows.
constexpr Index preferred_width_bits = 6;
// For each padded dimension. The last keeps the number of work items along x within 32 bits.
constexpr Extent3 most_groups{65535, 65535, 1 << 23};

Index ceil_divide(Index a, Index b) { return (a + b - 1) / b; }

Index bits_to_cover(Index count) {
  return std::countr_zero(std::bit_ceil(static_cast<std::size_t>(count)));
}

Index block_for(Index iterations) {
  const Index granule = std::clamp<Index>(iterations / (4 * block_granule), 1, block_granule);
  return ceil_divide(ceil_divide(iterations, most_blocks), granule) * granule;
}

// A thin dimension passes the items that it cannot use to the others.
Extent3 tile_bits_for(const Extent3& counts, Index group) {
  Extent3 bits;
  Index left = bits_to_cover(group);
  for (int d = 2; d >= 0; --d) {
    bits[d] = std::min({bits_to_cover(counts[d]), left, d == 2 ? preferred_width_bits : left});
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

Parameter index_parameter(Index value) { return bytes_of(&value, sizeof value); }

struct Shape {
  Extent3 counts;
  Extent3 tile_bits;
  Index block = 1;
};

Parameter bound(const Binding& binding, const detail::Launch& launch, const Shape& shape) {
  switch (binding.input) {
    case Input::begin:
      return index_parameter(launch.chunk.lo[binding.part]);
    case Input::count:
      return index_parameter(shape.counts[binding.part]);
    case Input::tile_bits:
      return index_parameter(shape.tile_bits[binding.part]);
    case Input::block:
      return index_parameter(shape.block);
    case Input::copies:
      return index_parameter(launch.private_copies);
    case Input::value: {
      const auto& value = launch.work->arguments[binding.argument].value;
      return bytes_of(&value[static_cast<std::size_t>(binding.part) * binding.size], binding.size);
    }
    case Input::offset:
      return index_parameter(launch.views[binding.argument].offset);
    case Input::stride:
      return index_parameter(launch.views[binding.argument].strides[binding.part]);
    case Input::extent:
      return index_parameter(launch.views[binding.argument].extent[binding.part]);
    case Input::memory:
      break;
  }
  return {.is_memory = true, .memory = launch.views[binding.argument].memory};
}

}  // namespace

Call make_call(const Source& source, const detail::Launch& launch) {
  Shape shape{.counts = launch.chunk.extent()};
  const Index iterations = shape.counts.size();
  const auto group = static_cast<Index>(source.group[0]);
  Extent3 groups{1, 1, 1};
  if (source.reduces) {
    shape.block = ceil_divide(iterations, launch.private_copies);
    groups[2] = ceil_divide(launch.private_copies, group);
  } else if (source.mapping == Mapping::blocks) {
    shape.block = block_for(iterations);
    groups[2] = ceil_divide(iterations, shape.block);
  } else {
    shape.tile_bits = tile_bits_for(shape.counts, group);
    for (int d = 0; d < 3; ++d) {
      groups[d] =
          std::min(ceil_divide(shape.counts[d], Index{1} << shape.tile_bits[d]), most_groups[d]);
    }
  }

  Call call;
  for (int d = 0; d < 3; ++d) {
    call.groups[static_cast<std::size_t>(2 - d)] = static_cast<std::size_t>(groups[d]);
  }
  call.parameters.reserve(source.bindings.size());
  for (const Binding& binding : source.bindings) {
    call.parameters.push_back(bound(binding, launch, shape));
  }
  return call;
}

}  // namespace hetra::codegen
