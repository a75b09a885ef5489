#include "mapping.hpp"

#include <fmt/format.h>

#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

class MappingWriter {
 public:
  MappingWriter(Text& text, const Lowered& lowered, const Spelling& spelling)
      : text_(text),
        layout_(lowered.layout),
        spelling_(spelling),
        index_(spelling.index()),
        rank_(lowered.body.rank) {}

  void open_loops() {
    if (layout_.mapping == Mapping::blocks) return open_block_loops();
    if (layout_.mapping == Mapping::strided) return open_strided_loop();
    layout_.tile ? find_staged_tile() : open_tile_loops();
  }

  // Whether all of the item's cell is in the chunk, or with staging all of the group's tile.
  std::string is_whole() const {
    std::vector<std::string> tests;
    for (int d = 0; d < rank_; ++d) {
      const Index size = cell(d) * (layout_.tile ? (*layout_.tile)[padded(d)] : 1);
      if (size == 1) continue;
      tests.push_back(
          fmt::format("{0}{1} + {2} <= end{1}", layout_.tile ? "tile_begin" : "i", d, size));
    }
    return fmt::format("{}", fmt::join(tests, " && "));
  }

  void end_trip() {
    if (!layout_.shares_loops || !layout_.reduces()) return;
    // The other phases go round within the body.
    text_.line("if ({}first + {} * {} >= {}) break;",
               layout_.has_phases()
                   ? fmt::format("phase != {} || ", static_cast<int>(Phase::produce))
                   : "",
               spelling_.group_count(0), layout_.group, cells());
  }

  void open_edge_loops() {
    for (int d = 0; d < rank_; ++d) {
      if (cell(d) == 1 && !layout_.tile) continue;
      constant(fmt::format("edge{}", d), fmt::format("i{}", d));
      spelling_.forbid_unrolling(text_);
      text_.open("for ({0} i{1} = edge{1}; i{1} < min(edge{1} + {2}, end{1}); ++i{1})", index_, d,
                 cell(d));
    }
  }

 private:
  int padded(int d) const { return 3 - rank_ + d; }
  Index cell(int d) const { return layout_.cell[padded(d)]; }
  std::string cells() const { return product_of("count", 0, rank_); }

  void constant(const std::string& name, const std::string& value) {
    text_.line("const {} {} = {};", index_, name, value);
  }

  // The first index of a cell. `at` binds at least as tightly as a product.
  std::string start_of(int d, const std::string& at) const {
    return fmt::format("begin{} + {}{}", d, at, cell(d) == 1 ? "" : fmt::format(" * {}", cell(d)));
  }

  // Defines the first `rank` indices from their position in row-major order.
  void unflatten(const std::string& position, int rank) {
    for (int d = 0; d < rank; ++d) {
      std::string at = position;
      for (int inner = rank - 1; inner > d; --inner) at += fmt::format(" / count{}", inner);
      if (d > 0) at += fmt::format(" % count{}", d);
      constant(fmt::format("i{}", d), start_of(d, at));
    }
  }

  void open_block_loops() {
    const int last = rank_ - 1;
    constant("first", "item * block");
    constant("last", fmt::format("min(first + block, {})", cells()));
    if (last > 0) {
      text_.open("for ({0} row = first / count{1}; row * count{1} < last; ++row)", index_, last);
      unflatten("row", last);
      constant("from", fmt::format("max(first - row * count{0}, ({1})0)", last, index_));
      constant("to", fmt::format("min(last - row * count{0}, count{0})", last));
    }
    text_.open("for ({0} i{1} = {2}; i{1} < {3}; i{1} += {4})", index_, last,
               start_of(last, last > 0 ? "from" : "first"),
               start_of(last, last > 0 ? "to" : "last"), cell(last));
  }

  // The loops run more than once only where the chunk has more tiles than a grid can have groups.
  void open_tile_loops() {
    std::string rest = spelling_.local_id();
    for (int d = rank_ - 1; d >= 0; --d) {
      constant(fmt::format("lane{}", d),
               d == 0 ? rest : fmt::format("({}) & ((1 << tile_bits{}) - 1)", rest, d));
      rest += fmt::format(" >> tile_bits{}", d);
    }
    for (int d = 0; d < rank_; ++d) {
      const int axis = rank_ - 1 - d;
      spelling_.forbid_unrolling(text_);
      text_.line("for ({0} at{1} = ({2} << tile_bits{1}) + lane{1}; at{1} < count{1};", index_, d,
                 spelling_.group_id(axis));
      text_.open("     at{0} += {1} << tile_bits{0})", d, spelling_.group_count(axis));
      constant(fmt::format("i{}", d), start_of(d, fmt::format("at{}", d)));
    }
  }

  // There is a group for every tile, since PoCL 3.1 miscompiles barriers in a loop over tiles.
  void find_staged_tile() {
    const detail::Extent3& items = *layout_.tile;
    for (int d = 0; d < rank_; ++d) {
      const int axis = rank_ - 1 - d;
      const Index size = items[padded(d)] * cell(d);
      constant(fmt::format("tile_begin{}", d),
               fmt::format("begin{} + {} * {}", d, spelling_.group_id(axis), size));
      const std::string lane =
          axis > 1 ? "0"
                   : fmt::format("{} {} {}", spelling_.local_id(), axis == 0 ? '%' : '/', items[2]);
      constant(fmt::format("i{}", d), fmt::format("tile_begin{} + {} * {}", d, lane, cell(d)));
    }
  }

  void open_strided_loop() {
    const bool has_own_copy = layout_.copies == Copies::for_items;
    const std::string items =
        has_own_copy ? "copies" : fmt::format("{} * {}", spelling_.group_count(0), layout_.group);
    if (!layout_.shares_loops) {
      // With reductions there are few groups, and unrolling puts more loads in flight.
      if (!layout_.reduces()) spelling_.forbid_unrolling(text_);
      text_.open("for ({} at = {}; at < {}; at += {})", index_, spelling_.global_id(), cells(),
                 items);
      return unflatten("at", rank_);
    }
    // Only private copies make fewer groups than the cells need. A group then goes round together.
    // The test is at the end, since PoCL 3.1 miscompiles this loop if it may be skipped.
    if (layout_.reduces()) {
      text_.open("for ({0} first = {1} * {2};; first += {3})", index_, spelling_.group_id(0),
                 layout_.group, items);
    }
    constant("at", layout_.reduces() ? "first + " + spelling_.local_id() : spelling_.global_id());
    text_.line("const bool in_range = {}at < {};",
               layout_.has_phases()
                   ? fmt::format("phase == {} && ", static_cast<int>(Phase::produce))
                   : "",
               cells());
    unflatten("at", rank_);
  }

  Text& text_;
  const Layout& layout_;
  const Spelling& spelling_;
  std::string_view index_;
  int rank_;
};

}  // namespace

void write_mapping(Text& text, const Lowered& lowered, const Spelling& spelling,
                   const std::function<void(const ir::Kernel&)>& write_body) {
  const std::size_t depth = text.depth();
  MappingWriter writer(text, lowered, spelling);
  writer.open_loops();
  if (lowered.edge) {
    text.open("if (!({}))", writer.is_whole());
    const std::size_t inside = text.depth();
    writer.open_edge_loops();
    write_body(*lowered.edge);
    text.close_to(inside);
    text.line("{};", lowered.layout.tile ? "return" : "continue");
    text.close();
  }
  write_body(lowered.body);
  writer.end_trip();
  text.close_to(depth);
}

std::string product_of(const std::string& stem, int first, int last) {
  std::string result = stem + std::to_string(first);
  for (int d = first + 1; d < last; ++d) result += fmt::format(" * {}{}", stem, d);
  return result;
}

}  // namespace hetra::codegen
