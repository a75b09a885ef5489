#include "passes/tiles.hpp"

#include <algorithm>

namespace hetra::codegen {
namespace {

constexpr Index widest_halo = 8;

struct Shifted {
  int symbol = Tile::nothing;
  Index offset = 0;
};

std::optional<Shifted> shifted_symbol(const ir::Kernel& kernel, Id id, std::optional<Id> loop) {
  const ir::Node& node = kernel[id];
  if (!is_signed_integer(node.type)) return std::nullopt;
  if (id == loop) return Shifted{Tile::counter};
  if (node.op == Op::index) return Shifted{node.part};
  if (node.op == Op::constant) return Shifted{Tile::nothing, static_cast<Index>(node.bits)};
  if (node.op == Op::convert && node.type == Type::i64) {
    return shifted_symbol(kernel, node.operands[0], loop);
  }
  if (node.op != Op::add && node.op != Op::subtract) return std::nullopt;
  const bool constant_first = node.op == Op::add && kernel[node.operands[0]].op == Op::constant;
  const ir::Node& constant = kernel[node.operands[constant_first ? 0 : 1]];
  auto result = shifted_symbol(kernel, node.operands[constant_first ? 1 : 0], loop);
  if (!result || constant.op != Op::constant) return std::nullopt;
  result->offset += (node.op == Op::add ? 1 : -1) * static_cast<Index>(constant.bits);
  return result;
}

std::optional<Tile> tile_of_load(const ir::Kernel& kernel, Id id, std::optional<Id> loop) {
  const ir::Node& node = kernel[id];
  if (node.op != Op::load) return std::nullopt;
  const ir::Parameter& view = kernel.parameters[node.parameter];
  if (view.kind != ir::ParameterKind::input || !view.is_number()) return std::nullopt;
  Tile tile{.parameter = node.parameter, .loop = loop, .loads = {id}};
  for (const Id index : node.operands) {
    const auto term = shifted_symbol(kernel, index, loop);
    if (!term) return std::nullopt;
    if (term->symbol != Tile::nothing && std::ranges::count(tile.symbols, term->symbol) > 0) {
      return std::nullopt;
    }
    tile.symbols.push_back(term->symbol);
    tile.lo.push_back(term->offset);
  }
  tile.hi = tile.lo;
  if (loop && std::ranges::count(tile.symbols, Tile::counter) == 0) return std::nullopt;
  return tile;
}

bool absorb(Tile& tile, const Tile& other) {
  if (tile.parameter != other.parameter || tile.loop != other.loop ||
      tile.symbols != other.symbols) {
    return false;
  }
  Tile both = tile;
  for (std::size_t d = 0; d < tile.lo.size(); ++d) {
    both.lo[d] = std::min(tile.lo[d], other.lo[d]);
    both.hi[d] = std::max(tile.hi[d], other.hi[d]);
    if (both.hi[d] - both.lo[d] > widest_halo) return false;
  }
  both.loads.push_back(other.loads.front());
  tile = std::move(both);
  return true;
}

bool repays_staging(const Tile& tile, int rank) {
  const auto indices = std::ranges::count_if(tile.symbols, [](int symbol) { return symbol >= 0; });
  if (indices == 0 && !tile.loop) return false;
  const bool is_scattered = tile.symbols.back() != rank - 1;
  return indices < rank || tile.lo != tile.hi || is_scattered;
}

}  // namespace

std::vector<Tile> tiles_of(const ir::Kernel& kernel) {
  std::vector<Tile> tiles;
  const auto add = [&](Id id, std::optional<Id> loop) {
    const auto tile = tile_of_load(kernel, id, loop);
    if (tile && std::ranges::none_of(tiles, [&](Tile& known) { return absorb(known, *tile); })) {
      tiles.push_back(*tile);
    }
  };
  for (const Id id : kernel.body) {
    add(id, std::nullopt);
    const ir::Node& node = kernel[id];
    // The whole group has to make the same trips.
    if (is_counted_loop(node.op) && !can_stop_early(kernel, node) &&
        is_launch_wide(kernel, node.operands[0]) && is_launch_wide(kernel, node.operands[1])) {
      for (const Id inner : node.blocks[0]) add(inner, id);
    }
  }
  std::erase_if(tiles, [&](const Tile& tile) { return !repays_staging(tile, kernel.rank); });
  return tiles;
}

}  // namespace hetra::codegen
