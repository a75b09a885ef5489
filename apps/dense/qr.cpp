#include "checks.hpp"
#include "routines.hpp"
#include "strips.hpp"

namespace hetra::dense {
namespace {

template <class T>
void reflect_column(const Graph<T>& graph, Index priority, const Part<T>& a,
                    const Part<T>& triangles, Span panel, bool transposed, const Part<T>& column) {
  const Span rows{panel.begin, a.rows()};
  const Span cols{0, column.cols()};
  graph.submit(
      {"reflect", reflection_flops(rows.length(), panel.length(), cols.length()), priority},
      [transposed](const Algebra<T>& algebra, Tile<T> v, Tile<T> t, Tile<T> c, Tile<T> work) {
        const auto triangle = Triangular<T>::upper(t);
        algebra.reflect(v, transposed ? triangle.adjoint() : triangle, c, work);
      },
      read(a(rows, panel)), read(triangles({0, panel.size()}, panel)), update(column(rows, cols)),
      Workspace{panel.size(), cols.size()});
}

// Each rank's share of V^H C, for the rows below the panel's own.
template <class T>
void project_into_strips(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                         const Part<T>& a, Span panel) {
  const auto project = [&](Span strip, const std::vector<Span>& tiles, Span column) {
    const Index priority = tiling.priority(panel, column);
    const Part<T> sum = strips.work()(strip, column);
    graph.submit(
        {"clear", 0, priority},
        [](const Algebra<T>& algebra, Tile<T> tile) { algebra.fill(0, tile); }, overwrite(sum));
    for (const Span own : tiles) {
      for (const Span rows : cut(own, tiling.height))
        submit_product(graph, priority, a(rows, panel).adjoint(), a(rows, column), sum);
    }
  };
  strips.submit("project", panel, {{panel.end, a.rows()}, {panel.end, a.cols()}}, project,
                [&](const Group<T>& group, const auto& tiles_in) {
                  return std::tuple(group.reads(a, tiles_in(std::nullopt)),
                                    group.reads(a, tiles_in(panel)));
                });
}

// The owner of the panel's rows adds the shares up, and leaves t^H V^H C in its own strip.
template <class T>
void reflect_on_grid(const Graph<T>& graph, const Tiling& tiling, const Strips<T>& strips,
                     const Part<T>& a, const Part<T>& t, Span panel) {
  project_into_strips(graph, tiling, strips, a, panel);
  const Part<T>& work = strips.work();
  const Span own = strips.strip_of(panel.begin, panel);
  const Span before{0, own.begin};
  const Span after{own.begin + tiling.outer, strips.all().end};
  const auto combine = [step = tiling.outer](const Algebra<T>& algebra, Tile<T> v, Tile<T> triangle,
                                             Tile<T> earlier, Tile<T> later, Tile<T> sum,
                                             Tile<T> top, Tile<T> spare) {
    const auto head = Triangular<T>::lower(v, Triangular<T>::ones);
    // The shares are negative, since products subtract.
    algebra.scale(-1, sum);
    for (const Tile<T>& others : {earlier, later}) {
      for (Index row = 0; row < others.rows; row += step)
        algebra.subtract(others.below(row).top(sum.rows), sum);
    }
    algebra.copy(top, spare);
    algebra.multiply(-1, head.adjoint(), spare);
    algebra.subtract(spare, sum);
    algebra.multiply(1, Triangular<T>::upper(triangle).adjoint(), sum);
    algebra.copy(sum, spare);
    algebra.multiply(1, head, spare);
    algebra.subtract(spare, top);
  };
  const auto expand = [&](Rectangle part) {
    for (const Span column : cut(part.cols, tiling.outer)) {
      graph.submit({"reflect", 3 * panel.length() * panel.length() * column.length(),
                    tiling.priority(panel, column)},
                   combine, read(a(panel, panel)), read(t), read(work(before, column)),
                   read(work(after, column)), update(work(own, column)), update(a(panel, column)),
                   Workspace{panel.size(), column.size()});
    }
  };
  const Group<T> group(graph, a, {{panel.begin, panel.begin + 1}, {panel.end, a.cols()}});
  group.submit("reflect", expand, group.updates(a, in_columns(panel)),
               group.updates(work, in_columns(own)), group.reads(work, in_columns(before)),
               group.reads(work, in_columns(after)), group.reads(a, always({panel, panel})),
               in(t.stored.columns));
  subtract_from_rest(graph, tiling, a, panel, work, own);
}

}  // namespace

template <class T>
void submit_qr(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, const Buffer<T>& tau,
               const Part<T>& triangles) {
  const Checks checks(graph, tiling, tiling.is_checked);
  const Span all{0, a.rows()};
  const auto strips = Strips<T>::of(graph, tiling, a);
  for (const Span panel : tiling.panels()) {
    const Span rows{panel.begin, all.end};
    const Part<T> triangle = triangles({0, panel.size()}, panel);
    graph.submit(
        {"geqrf",
         qr_panel_flops(rows.length(), panel.length()),
         tiling.priority(panel, panel),
         Reach::lapack,
         {},
         checks.gate(panel)},
        [inner = tiling.inner](const Algebra<T>& algebra, Tile<T> tile, Tile<T> scalars, Tile<T> t,
                               Tile<T> work) { algebra.qr(tile, scalars, t, work, inner); },
        update(a(rows, panel)), overwrite(tau.slice(panel.begin, panel.end)), overwrite(triangle),
        Workspace{panel.size(), panel.size()});
    if (strips) {
      reflect_on_grid(graph, tiling, *strips, a, triangle, panel);
    } else {
      const auto reflect = [&](Span column) {
        reflect_column(graph, tiling.priority(panel, column), a, triangles, panel, true,
                       a(all, column));
      };
      for_columns(
          graph, a, panel, {rows, {panel.end, a.cols()}}, tiling.outer, reflect,
          [&](const Group<T>& /*group*/) { return std::tuple(in(triangle.stored.columns)); });
    }
    checks.submit(panel, checks.tile_for(a, panel),
                  [panel](Tile<T> tile) { require_finite(tile, panel.begin, "the factors"); });
    graph.send_home(a(all, panel));
    graph.drop_copies(a(all, panel));
  }
}

template <class T>
void submit_reflections(const Graph<T>& graph, Index block, const Part<T>& a,
                        const Part<T>& triangles, bool transposed, const Part<T>& c) {
  std::vector<Span> panels = cut({0, triangles.cols()}, block);
  if (!transposed) std::ranges::reverse(panels);
  const bool is_dealt = graph.has_owners(c);
  for (const Span panel : panels) {
    for (const Span column : cut({0, c.cols()}, block)) {
      reflect_column(graph, 0, a, triangles, panel, transposed, c({0, c.rows()}, column));
    }
    graph.drop_copies(a);
    if (is_dealt) graph.drop_copies(c);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                           \
  template void submit_qr(const Graph<T>&, const Tiling&, const Part<T>&, const Buffer<T>&,      \
                          const Part<T>&);                                                       \
  template void submit_reflections(const Graph<T>&, Index, const Part<T>&, const Part<T>&, bool, \
                                   const Part<T>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
