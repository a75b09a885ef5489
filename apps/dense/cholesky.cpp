#include "checks.hpp"
#include "routines.hpp"

namespace hetra::dense {

template <class T>
void submit_cholesky(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a) {
  const Checks checks(graph, tiling);
  for (const Span panel : tiling.panels()) {
    const double width = panel.length();
    const Index urgent = tiling.priority(panel, panel);
    const Buffer<Pivot> info = graph.numbers(1);
    graph.submit(
        {"potrf", width * width * width / 3, urgent, Reach::lapack, {}, checks.gate(panel)},
        [](const Algebra<T>& algebra, Tile<T> tile, Tile<Pivot> status) {
          algebra.cholesky(tile, status);
        },
        update(a(panel, panel)), overwrite(info));
    checks.submit(
        panel, a(panel, panel),
        [panel, is_checked = tiling.is_checked](Tile<T> tile, Tile<Pivot> status) {
          require_definite(tile, panel.begin, status(0, 0), !is_checked);
        },
        read(info));

    for (const Span rows : tiling.pieces_from(panel.end)) {
      graph.submit(
          {"trsm", rows.length() * width * width, urgent},
          [](const Algebra<T>& algebra, Tile<T> l, Tile<T> below) {
            algebra.solve_right(1, Triangular<T>::lower(l).adjoint(), below);
          },
          read(a(panel, panel)), update(a(rows, panel)));
      graph.send_home(a(rows, panel));
    }
    for (const Span column : tiling.columns_after(panel)) {
      const Index priority = tiling.priority(panel, column);
      graph.submit(
          {"syrk", column.length() * column.length() * width, priority},
          [](const Algebra<T>& algebra, Tile<T> l, Tile<T> tile) {
            algebra.subtract_square(l, tile);
          },
          read(a(column, panel)), update(a(column, column)));
      for (const Span rows : tiling.pieces_from(column.end)) {
        submit_product(graph, priority, a(rows, panel), a(column, panel).adjoint(),
                       a(rows, column));
      }
    }
    graph.drop_copies(a({0, a.rows()}, panel));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) \
  template void submit_cholesky(const Graph<T>&, const Tiling&, const Part<T>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
