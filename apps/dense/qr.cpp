#include "checks.hpp"
#include "group.hpp"
#include "routines.hpp"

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

}  // namespace

template <class T>
void submit_qr(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a, const Buffer<T>& tau,
               const Part<T>& triangles) {
  const Checks checks(graph, tiling, tiling.is_checked);
  const Span all{0, a.rows()};
  for (const Span panel : tiling.panels()) {
    const Span rows{panel.begin, all.end};
    graph.submit(
        {"geqrf",
         qr_panel_flops(rows.length(), panel.length()),
         tiling.priority(panel, panel),
         Reach::lapack,
         {},
         checks.gate(panel)},
        [inner = tiling.inner](const Algebra<T>& algebra, Tile<T> tile, Tile<T> scalars, Tile<T> t,
                               Tile<T> work) { algebra.qr(tile, scalars, t, work, inner); },
        update(a(rows, panel)), overwrite(tau.slice(panel.begin, panel.end)),
        overwrite(triangles({0, panel.size()}, panel)), Workspace{panel.size(), panel.size()});
    for_columns_after(graph, a, panel, tiling.outer,
                      triangles({0, panel.size()}, panel).stored.columns, [&](Span column) {
                        reflect_column(graph, tiling.priority(panel, column), a, triangles, panel,
                                       true, a(all, column));
                      });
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
  for (const Span panel : panels) {
    for (const Span column : cut({0, c.cols()}, block)) {
      reflect_column(graph, 0, a, triangles, panel, transposed, c({0, c.rows()}, column));
    }
    graph.drop_copies(a({0, a.rows()}, panel));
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
