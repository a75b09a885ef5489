#include "checks.hpp"
#include "routines.hpp"
#include "strips.hpp"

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

// Nobody knows the pivots when the messages are planned. So each rank exchanges rows between its
// tiles and its own copy of the panel's rows. That is right since only those rows ever move down.
template <class T>
void swap_into_strips(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                      const Part<T>& a, const Buffer<Pivot>& pivots, Span panel, Span cols) {
  const auto swap = [&](Span strip, const std::vector<Span>& tiles, Span column) {
    const Heading heading{.name = "swap rows",
                          .priority = tiling.priority(panel, column),
                          .elements = 2 * panel.length() * column.length()};
    graph.submit(
        heading,
        [panel](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> top, Tile<T> copy) {
          algebra.copy(top, copy);
          algebra.swap_between(copy, copy, rows, panel.begin);
        },
        read(pivots), read(a(panel, column)), overwrite(strips.work()(strip, column)));
    for (const Span own : tiles) {
      graph.submit(
          heading,
          [own](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> copy, Tile<T> tile) {
            algebra.swap_between(copy, tile, rows, own.begin);
          },
          read(pivots), update(strips.work()(strip, column)), update(a(own, column)));
    }
  };
  strips.submit("swap rows", panel, {{panel.end, a.rows()}, cols}, swap,
                [&](const Group<T>& group, const auto& tiles_in) {
                  return std::tuple(group.updates(a, tiles_in(std::nullopt)),
                                    group.reads(a, in_columns(panel)), in(pivots));
                });
}

// Each of the panel's rows is then taken from the strip of the rank that had its pivot.
template <class T>
void swap_on_grid(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                  const Part<T>& a, const Buffer<Pivot>& pivots, Span panel, Span cols) {
  swap_into_strips(graph, tiling, strips, a, pivots, panel, cols);
  const bool solves = cols.begin > panel.begin;
  const auto pick = [strips, panel](const Algebra<T>& /*algebra*/, Tile<Pivot> rows, Tile<T> all,
                                    Tile<T> top) {
    std::vector<Index> sources;
    sources.reserve(static_cast<std::size_t>(top.rows));
    for (Index i = 0; i < top.rows; ++i)
      sources.push_back(strips.strip_of(rows(i, 0) - 1, panel).begin + i);
    for (Index j = 0; j < top.cols; ++j) {
      for (Index i = 0; const Index source : sources) top(i++, j) = all(source, j);
    }
  };
  const auto solve = [](const Algebra<T>& algebra, Tile<T> l, Tile<T> u) {
    algebra.solve(1, Triangular<T>::lower(l, Triangular<T>::ones), u);
  };
  const auto finish = [&](Rectangle part) {
    for (const Span column : cut(part.cols, tiling.outer)) {
      const Index priority = tiling.priority(panel, column);
      graph.submit({"pick rows", 0, priority, Reach::host, 2 * panel.length() * column.length()},
                   pick, read(pivots), read(strips.work()(strips.all(), column)),
                   overwrite(a(panel, column)));
      if (!solves) continue;
      graph.submit({"trsm", panel.length() * panel.length() * column.length(), priority}, solve,
                   read(a(panel, panel)), update(a(panel, column)));
    }
  };
  const Group<T> group(graph, a, {{panel.begin, panel.begin + 1}, cols});
  group.submit("pick rows", finish, group.updates(a, in_columns(panel)),
               group.reads(strips.work(), in_columns(strips.all())),
               group.reads(a, always({panel, {panel.begin, solves ? panel.end : panel.begin}})),
               in(pivots));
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
      swap_on_grid(graph, tiling, *strips, a, own_pivots, panel, after);
      subtract_from_rest(graph, tiling, a, panel, a, panel);
      swap_on_grid(graph, tiling, *strips, a, own_pivots, panel, {0, panel.begin});
      graph.drop_copies(a(panel, {0, a.cols()}));
    } else {
      for_columns(
          graph, a, panel, {rows, after}, tiling.outer,
          [&](Span column) { eliminate_in(graph, tiling, a, own_pivots, panel, column); },
          [&](const Group<T>& /*group*/) { return std::tuple(in(own_pivots)); });
    }
    checks.submit(panel, checks.tile_for(a, panel),
                  [panel](Tile<T> tile) { require_regular(tile, panel.begin); });
    graph.send_home(a({0, a.rows()}, panel));
    graph.drop_copies(a({0, a.rows()}, panel));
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
