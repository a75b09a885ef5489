#include <algorithm>
#include <map>

#include "passes/tiles.hpp"

namespace hetra::codegen {
namespace {

class TileStager {
 public:
  TileStager(const ir::Kernel& kernel, const Staging& staging, std::vector<Tile> tiles)
      : staging_(staging), tiles_(std::move(tiles)), to_(kernel), cloner_(kernel, to_) {
    cloner_.replace = [this](Id id) { return replace(id); };
  }

  ir::Kernel run() {
    with_tiles(std::nullopt, {}, [&] { cloner_.block(cloner_.from.body); });
    return to_.finish();
  }

 private:
  struct Trips {
    Id first;
    Id count;
  };
  struct Filled {
    int array = 0;
    std::vector<Id> origin;
    std::vector<Index> pitches;
  };

  Index span_of(int symbol) const {
    if (symbol < 0) return symbol == Tile::counter ? staging_.depth : 1;
    return staging_.tile[static_cast<std::size_t>(symbol)];
  }

  Id place_in(const Filled& filled, const std::function<Id(std::size_t)>& coordinate) {
    Id at = to_.apply(Op::multiply, coordinate(0), filled.pitches[0]);
    for (std::size_t d = 1; d < filled.pitches.size(); ++d) {
      at = to_.apply(Op::add, at, to_.apply(Op::multiply, coordinate(d), filled.pitches[d]));
    }
    return at;
  }

  // Neighbouring items fetch neighbouring elements, whatever the body does with them.
  Filled fill(const Tile& tile, Trips trips) {
    const std::size_t rank = tile.symbols.size();
    Filled filled{.origin = std::vector<Id>(rank), .pitches = std::vector<Index>(rank)};
    std::vector<Index> sizes(rank);
    Index elements = 1;
    Index room = 1;
    for (std::size_t d = rank; d-- > 0;) {
      const int symbol = tile.symbols[d];
      sizes[d] = span_of(symbol) + tile.hi[d] - tile.lo[d];
      elements *= sizes[d];
      filled.pitches[d] = room;
      // An odd pitch spreads a column over the banks.
      room *= d > 0 && tile.symbols[d - 1] == cloner_.from.rank - 1 ? sizes[d] | 1 : sizes[d];
      const Id base = symbol >= 0               ? to_.grid(Grid::tile_begin, symbol)
                      : symbol == Tile::counter ? trips.first
                                                : to_.index(0);
      filled.origin[d] = to_.apply(Op::add, base, tile.lo[d]);
    }
    ir::Node load = cloner_.from[tile.loads.front()];
    filled.array = to_.array(ir::ParameterKind::local, load.type, room);
    const Id item = to_.grid(Grid::local_id);
    const Id end = to_.index(elements);
    to_.loop({.op = Op::loop, .bits = stays_rolled}, item, end, to_.index(staging_.group),
             [&](Id rest) {
               std::vector<Id> at(rank);
               std::optional<Id> exists;
               for (std::size_t d = rank; d-- > 0;) {
                 at[d] = d == 0 ? rest : to_.apply(Op::remainder, rest, sizes[d]);
                 rest = to_.apply(Op::divide, rest, sizes[d]);
                 load.operands[d] = to_.apply(Op::add, filled.origin[d], at[d]);
                 if (tile.symbols[d] != Tile::counter) continue;
                 exists = to_.apply(Op::less, at[d],
                                    to_.apply(Op::add, trips.count, tile.hi[d] - tile.lo[d]));
               }
               const auto fetch = [&] {
                 const Id place = place_in(filled, [&](std::size_t d) { return at[d]; });
                 to_.store(filled.array, place, to_.emit(load));
               };
               exists ? to_.when(*exists, fetch) : fetch();
             });
    return filled;
  }

  void with_tiles(std::optional<Id> loop, Trips trips, const Builder::Code& use) {
    const bool has_any = std::ranges::count(tiles_, loop, &Tile::loop) > 0;
    for (const Tile& tile : tiles_) {
      if (tile.loop != loop) continue;
      const Filled filled = fill(tile, trips);
      for (const Id load : tile.loads) sources_[load] = filled;
    }
    if (has_any) to_.barrier();
    use();
    to_.barrier();
  }

  void stage_loop(Id id) {
    const ir::Node& loop = cloner_.from[id];
    const Id begin = to_.convert(Type::i64, cloner_[loop.operands[0]]);
    const Id end = to_.convert(Type::i64, cloner_[loop.operands[1]]);
    to_.barrier();  // for PoCL 3.1, where the way round a loop with barriers has to be empty
    to_.loop({.op = Op::loop}, begin, end, to_.index(staging_.depth), [&](Id first) {
      const Id count = to_.apply(Op::min, to_.apply(Op::subtract, end, first), staging_.depth);
      with_tiles(id, {first, count}, [&] {
        to_.loop(loop, first, to_.apply(Op::add, first, count), std::nullopt, [&](Id counter) {
          cloner_[id] = to_.convert(loop.type, counter);
          cloner_.block(loop.blocks[0]);
        });
      });
    });
  }

  bool replace(Id id) {
    if (std::ranges::count(tiles_, id, &Tile::loop) > 0) {
      stage_loop(id);
      return true;
    }
    const auto source = sources_.find(id);
    if (source == sources_.end()) return false;
    const Filled& filled = source->second;
    cloner_[id] = to_.load(filled.array, place_in(filled, [&](std::size_t d) {
                             return to_.apply(Op::subtract, cloner_[cloner_.from[id].operands[d]],
                                              filled.origin[d]);
                           }));
    return true;
  }

  Staging staging_;
  std::vector<Tile> tiles_;
  Builder to_;
  Cloner cloner_;
  std::map<Id, Filled> sources_;
};

}  // namespace

std::optional<ir::Kernel> staged(const ir::Kernel& kernel, const Staging& staging) {
  std::vector<Tile> tiles = tiles_of(kernel);
  if (tiles.empty()) return std::nullopt;
  return TileStager(kernel, staging, std::move(tiles)).run();
}

}  // namespace hetra::codegen
