#include "checks.hpp"
#include "group.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

template <class T>
void solve_below(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, Span panel) {
  const double width = panel.length();
  const Group<T> group(graph, a, {{panel.end, a.rows()}, {panel.begin, panel.begin + 1}});
  const auto solve = [&](Rectangle part) {
    for (const Span rows : cut(part.rows, tiling.height)) {
      graph.submit(
          {"trsm", rows.length() * width * width, tiling.priority(panel, panel)},
          [](const Algebra<T>& algebra, Tile<T> l, Tile<T> below) {
            algebra.solve_right(1, Triangular<T>::lower(l).adjoint(), below);
          },
          read(a(panel, panel)), update(a(rows, panel)));
      graph.send_home(a(rows, panel));
    }
  };
  group.submit("trsm", solve, group.updates(a, in_rows(panel)),
               group.reads(a, always({panel, panel})));
}

// Only what lies on or below the diagonal.
template <class T>
void update_part(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, Span panel,
                 Rectangle part) {
  for (const Span column : cut(part.cols, tiling.outer)) {
    const Index priority = tiling.priority(panel, column);
    const auto subtract = [&](Span rows, Span cols) {
      submit_product(graph, priority, a(rows, panel), a(cols, panel).adjoint(), a(rows, cols));
    };
    const Span square{std::max(column.begin, part.rows.begin), std::min(column.end, part.rows.end)};
    if (square.size() > 0) {
      graph.submit(
          {"syrk", square.length() * square.length() * panel.length(), priority},
          [](const Algebra<T>& algebra, Tile<T> l, Tile<T> tile) {
            algebra.subtract_square(l, tile);
          },
          read(a(square, panel)), update(a(square, square)));
      if (square.begin > column.begin) subtract(square, {column.begin, square.begin});
    }
    for (const Span rows :
         cut({std::max(column.end, part.rows.begin), part.rows.end}, tiling.height))
      subtract(rows, column);
  }
}

template <class T>
void update_rest(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, Span panel) {
  const Span rest{panel.end, a.rows()};
  const Group<T> group(graph, a, {rest, rest});
  const auto for_rows = [=](Rectangle part) {
    return Rectangle{{std::max(part.rows.begin, part.cols.begin), part.rows.end}, panel};
  };
  const auto for_columns = [=](Rectangle part) {
    return Rectangle{{part.cols.begin, std::min(part.cols.end, part.rows.end)}, panel};
  };
  group.submit(
      "update", [&](Rectangle part) { update_part(graph, tiling, a, panel, part); },
      group.reads(a, for_rows), group.reads(a, for_columns));
}

}  // namespace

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

    solve_below(graph, tiling, a, panel);
    update_rest(graph, tiling, a, panel);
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
