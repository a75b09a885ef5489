#include "defaults.hpp"

#include <algorithm>

#include "passes/cut.hpp"
#include "passes/shapes.hpp"
#include "passes/tiles.hpp"

namespace hetra::codegen {
namespace {

using detail::Nested;
using detail::Pass;
using detail::Recipe;

// A larger body has enough loads in flight as it is, and copies of it would cost registers.
constexpr std::size_t most_nodes_to_widen = 100;

// As in a matrix product: in a loop, many items of a group read the same elements.
bool is_reused(const Tile& tile, int rank) {
  const auto indices = std::ranges::count_if(tile.symbols, [](int symbol) { return symbol >= 0; });
  return tile.loop && indices > 0 && indices < rank;
}

// As in a transpose: neighbouring items read different rows, which the group reads in full.
bool is_against_the_grain(const Tile& tile, int rank) {
  const int along_rows = tile.symbols.back();
  return along_rows != rank - 1 && std::ranges::count(tile.symbols, rank - 1) > 0 &&
         (along_rows == Tile::counter || (along_rows >= 0 && along_rows == rank - 2));
}

// As in a matrix-vector product: each item would walk along a row of its own.
bool sums_along_rows(const ir::Kernel& kernel) {
  const auto cut = Cut::of(kernel);
  if (!cut) return false;
  const ir::Node& loop = kernel[cut->loop()];
  const ir::Node& begin = kernel[loop.operands[0]];
  const ir::Node& end = kernel[loop.operands[1]];
  // The cache holds such short rows from one trip to the next.
  if (begin.op == Op::constant && end.op == Op::constant && end.bits - begin.bits < 32)
    return false;
  const Shapes across(kernel, kernel.body, Shapes::index(kernel, kernel.rank - 1));
  const Shapes along(kernel, loop.blocks[0], [&](Id id) { return id == cut->loop(); });
  const auto count = [&](auto holds) { return std::ranges::count_if(loop.blocks[0], holds); };
  return count([&](Id id) { return along.is_contiguous(id) && !across.is_uniform(id); }) >
         count([&](Id id) { return across.is_contiguous(id); });
}

// The size of the largest element, if the body is short and straight, and neighbouring items reach
// only neighbouring elements or the same one. Otherwise 0.
std::size_t streamed_element_size(const ir::Kernel& kernel) {
  if (kernel.nodes.size() > most_nodes_to_widen) return 0;
  const Shapes across(kernel, kernel.body, Shapes::index(kernel, kernel.rank - 1));
  std::size_t largest = 0;
  for (const Id id : kernel.body) {
    const ir::Node& node = kernel[id];
    if (!node.blocks.empty()) return 0;
    if (!is_access(node) || across.is_uniform(id)) continue;
    const ir::Parameter& view = kernel.parameters[node.parameter];
    if (!across.is_contiguous(id) || view.kind == ir::ParameterKind::reduced || view.is_struct())
      return 0;
    largest = std::max(largest, size_of(view.type) * view.components);
  }
  return largest;
}

// A GPU reaches its bandwidth only with about 16 bytes of each array in flight for every item.
Recipe passes_for_streams(const ir::Kernel& kernel, const std::vector<Tile>& tiles) {
  const std::size_t size = streamed_element_size(kernel);
  if (size == 0 || size >= 16) return {};
  const int count = static_cast<int>(std::min<std::size_t>(16 / size, 4));
  // Rows begin anywhere, so vectors along them would seldom be aligned. And the rows of a stencil
  // share their loads.
  if (kernel.rank > 1) return Recipe().set(Pass::outputs, count);
  const bool is_stencil =
      std::ranges::any_of(tiles, [](const Tile& tile) { return tile.lo != tile.hi; });
  return is_stencil ? Recipe() : Recipe().set(Pass::vector, count);
}

}  // namespace

Recipe passes_for_gpus(const ir::Kernel& kernel, const detail::Specialisation& specialisation) {
  const Recipe& asked = specialisation.recipe;
  if (has_uneven_loop(kernel)) return Recipe().set(Pass::nested, Nested::by_length);

  const std::vector<Tile> tiles = tiles_of(kernel);
  const auto any_tile = [&](auto holds) {
    return std::ranges::any_of(tiles, [&](const Tile& tile) { return holds(tile, kernel.rank); });
  };
  // An incomplete tile runs without local memory, and a narrow range would have no other.
  const bool may_stage = specialisation.is_broad && !asked.is_on(Pass::collapse) &&
                         !specialisation.aliased && specialisation.reductions.empty();
  const bool is_short = kernel.nodes.size() <= most_nodes_to_widen;
  if (may_stage && any_tile(is_reused))
    return Recipe::parse(is_short ? "stage=16,outputs=4,vector=2" : "stage=16");

  const bool widens =
      asked[Pass::vector] > 1 || asked[Pass::outputs] > 1 || asked.is_on(Pass::stage);
  if (!widens && sums_along_rows(kernel)) return Recipe().set(Pass::nested, Nested::by_length);
  if (may_stage && any_tile(is_against_the_grain))
    return Recipe::parse(is_short && kernel.rank > 1 ? "stage=16,outputs=4" : "stage=16");
  return specialisation.is_broad && !widens ? passes_for_streams(kernel, tiles) : Recipe();
}

}  // namespace hetra::codegen
