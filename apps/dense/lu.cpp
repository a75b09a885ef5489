#include "checks.hpp"
#include "grid_swaps.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

template <class T>
void eliminate_in(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a,
                  const Buffer<Pivot>& pivots, Span panel, Span column) {
  const Index priority = tiling.priority(panel, column);
  const std::vector<Span> pieces = tiling.pieces_from(panel.end);
  // A column that is not cut takes one task. Else the first does only the panel's rows.
  const bool is_whole = pieces.size() <= 1;
  const Span own{panel.begin, is_whole ? a.rows() : panel.end};
  const double width = panel.length();
  graph.submit(
      {.name = is_whole ? "update column" : "swap and solve",
       .flops = (2 * own.length() - width) * width * column.length(),
       .priority = priority,
       .elements =
           own.length() * (width + 2 * column.length()) + swapped_elements(width, column.length())},
      [panel](const Algebra<T>& algebra, Tile<T> l, Tile<Pivot> rows, Tile<T> target) {
        const Tile<T> u = target.top(l.cols);
        algebra.swap_rows(target, rows, panel.begin);
        algebra.solve(1, Triangular<T>::lower(l.top(l.cols), Triangular<T>::ones), u);
        algebra.multiply(-1, l.below(l.cols), u, 1, target.top(l.rows).below(l.cols));
      },
      read(a(own, panel)), read(pivots), update(a({panel.begin, a.rows()}, column)));
  if (is_whole) return;
  for (const Span rows : pieces) {
    submit_product(graph, priority, a(rows, panel), a(panel, column), a(rows, column));
  }
}

}  // namespace

template <class T>
void submit_lu(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a,
               const Buffer<Pivot>& pivots) {
  const Checks checks(graph, tiling, tiling.is_checked);
  const auto strips = Strips<T>::of(graph, tiling, a);
  for (const Span panel : tiling.panels()) {
    const Span rows{panel.begin, a.rows()};
    const Span after{panel.end, a.cols()};
    const Buffer<Pivot> own_pivots = pivots.slice(panel.begin, panel.end);
    graph.submit(
        {"getrf",
         lu_flops(rows.length(), panel.length()),
         tiling.priority(panel, panel),
         Reach::lapack,
         {},
         checks.gate(panel)},
        [panel, inner = tiling.inner](const Algebra<T>& algebra, Tile<T> tile, Tile<Pivot> found) {
          algebra.lu(tile, found, panel.begin, inner);
        },
        update(a(rows, panel)), overwrite(own_pivots));
    if (strips) {
      swap_on_grid(graph, tiling, *strips, a, own_pivots, panel, after, true);
      subtract_from_rest(graph, tiling, a, panel, a, panel);
      swap_on_grid(graph, tiling, *strips, a, own_pivots, panel, {0, panel.begin}, false);
    } else {
      for_columns(
          graph, a, panel, {rows, after}, tiling.outer,
          [&](Span column) { eliminate_in(graph, tiling, a, own_pivots, panel, column); },
          [&](const Group<T>& /*group*/) { return std::tuple(in(own_pivots)); });
    }
    checks.submit(panel, checks.tile_for(a, panel),
                  [panel](Tile<T> tile) { require_regular(tile, panel.begin); });
    graph.send_home(a({0, a.rows()}, panel));
    graph.drop_copies(a);
  }
  if (strips) return;

  // L gets all of its later exchanges in one pass, while a column is in the cache.
  for (const Span panel : tiling.panels()) {
    if (panel.end == pivots.size()) break;
    for (const Span strip : cut(panel, tiling.host_strip())) {
      graph.submit(
          {.name = "swap rows of L", .reach = Reach::host},
          [panel](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> l) {
            algebra.swap_rows(l, rows, panel.end);
          },
          read(pivots.slice(panel.end, pivots.size())), update(a({panel.end, a.rows()}, strip)));
    }
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) \
  template void submit_lu(const Graph<T>&, const Tiling&, const Part<T>&, const Buffer<Pivot>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
