// Gauss-Jordan in place. With D the panel's diagonal tile after pivoting, a step turns the panel P
// into W, which is -P D^-1 but D^-1 on the diagonal. Every other column C gives up its rows B
// beside D, and gains W B. So all but the panel is one product, of the same size at every step.
#include "checks.hpp"
#include "grid_swaps.hpp"
#include "pivot_test.hpp"
#include "routines.hpp"

namespace hetra::dense {
namespace {

// `tile` is the rows `rows` of a panel whose part from the diagonal down holds its L and U, and
// `factors` is a copy of the diagonal tile.
template <class T>
void form_transformation(const Algebra<T>& algebra, const Tile<T>& factors, const Tile<T>& tile,
                         Span rows, Span panel) {
  const auto u = Triangular<T>::upper(factors);
  const Index above = std::clamp(panel.begin - rows.begin, Index{0}, tile.rows);
  const Index through = std::clamp(panel.end - rows.begin, Index{0}, tile.rows);
  if (through > above) algebra.set_scalar(-1, tile.top(through).below(above));
  algebra.solve_right(1, u, tile.top(through));
  algebra.solve_right(-1, Triangular<T>::lower(factors, Triangular<T>::ones), tile);
}

template <class T>
class Inversion {
 public:
  Inversion(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a)
      : graph_(graph),
        tiling_(tiling),
        checks_(graph, tiling),
        test_(graph, tiling, a),
        a_(a),
        lifted_(graph.matrix(std::min(tiling.outer, a.rows()), a.cols())),
        pivots_(graph.numbers(a.rows())),
        strips_(Strips<T>::of(graph, tiling, a)) {}

  void submit() const {
    const std::vector<Span> panels = tiling_.panels();
    for (const Span panel : panels) {
      transform(panel);
      eliminate_in(panel, {panel.end, a_.cols()});
      eliminate_in(panel, {0, panel.begin});
      graph_.drop_copies(a_);
    }
    for (const Span column : panels) graph_.send_home(a_({0, a_.rows()}, column));
    test_.submit();
    if (strips_) return exchange_columns_in(*strips_);
    if (tiling_.ranks > 1) return exchange_columns_among_ranks();
    for (const Span rows : cut({0, a_.rows()}, tiling_.host_strip())) {
      exchange_columns(a_(rows, {0, a_.cols()}));
    }
  }

 private:
  static constexpr auto add = [](const Algebra<T>& algebra, Tile<T> w, Tile<T> b, Tile<T> c) {
    algebra.multiply(1, w, b, 1, c);
  };

  // No step lifts rows of its own panel, so that place holds the factors of D.
  Part<T> lifted(Span panel, Span column) const { return lifted_({0, panel.size()}, column); }

  void transform(Span panel) const {
    const Span lower{panel.begin, a_.rows()};
    const Index urgent = tiling_.priority(panel, panel);
    const double width = panel.length();
    graph_.submit(
        {"getrf", lu_flops(lower.length(), width), urgent, Reach::lapack, {}, checks_.gate(panel)},
        [panel, inner = tiling_.inner](const Algebra<T>& algebra, Tile<T> tile, Tile<Pivot> found,
                                       Tile<T> factors) {
          algebra.lu(tile, found, panel.begin, inner);
          algebra.copy(tile.top(tile.cols), factors);
        },
        update(a_(lower, panel)), overwrite(pivots_.slice(panel.begin, panel.end)),
        overwrite(lifted(panel, panel)));
    checks_.submit(panel, lifted(panel, panel),
                   [panel](Tile<T> tile) { require_regular(tile, panel.begin); });
    test_.screen(panel, lifted(panel, panel));
    if (!strips_) return transform_rows(panel, tiling_.pieces_from(0));
    const Group<T> group(graph_, a_, {{0, a_.rows()}, {panel.begin, panel.begin + 1}});
    group.submit(
        "transform panel",
        [&](Rectangle part) { transform_rows(panel, cut(part.rows, tiling_.height)); },
        group.updates(a_, in_rows(panel)),
        group.reads(lifted_, always({{0, panel.size()}, panel})));
  }

  void transform_rows(Span panel, const std::vector<Span>& pieces) const {
    const Index urgent = tiling_.priority(panel, panel);
    const double width = panel.length();
    for (const Span rows : pieces) {
      const Span upper{rows.begin, std::clamp(panel.end, rows.begin, rows.end)};
      graph_.submit(
          {"transform panel", (rows.length() + upper.length()) * width * width, urgent},
          [rows, panel](const Algebra<T>& algebra, Tile<T> factors, Tile<T> tile) {
            form_transformation(algebra, factors, tile, rows, panel);
          },
          read(lifted(panel, panel)), update(a_(rows, panel)));
    }
  }

  void eliminate_in(Span panel, Span columns) const {
    if (strips_) return eliminate_on(*strips_, panel, columns);
    const Span all{0, a_.rows()};
    const Span lifted_rows{0, tiling_.height >= all.end ? 0 : panel.size()};
    for_columns(
        graph_, a_, panel, {all, columns}, tiling_.outer,
        [&](Span column) { eliminate(panel, column); },
        [&](const Group<T>& group) {
          return std::tuple(group.overwrites(lifted_, in_columns(lifted_rows)),
                            in(pivots_.slice(panel.begin, panel.end)));
        });
  }

  void eliminate(Span panel, Span column) const {
    const Span all{0, a_.rows()};
    const Index priority = tiling_.priority(panel, column);
    const double product = 2 * panel.length() * column.length();
    const double swapped = swapped_elements(panel.length(), column.length());
    const auto lift = [panel](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> b,
                              Tile<T> lower) {
      algebra.swap_rows(lower, rows, panel.begin);
      algebra.copy(lower.top(b.rows), b);
      algebra.fill(0, lower.top(b.rows));
    };
    const auto pivots = read(pivots_.slice(panel.begin, panel.end));
    if (tiling_.height >= all.end) {
      return graph_.submit(
          {"update column", product * all.length(), priority, Reach::blas,
           all.length() * (panel.length() + 2 * column.length()) + swapped},
          [=](const Algebra<T>& algebra, Tile<Pivot> rows, Tile<T> w, Tile<T> c, Tile<T> b) {
            lift(algebra, rows, b, c.below(panel.begin));
            add(algebra, w, b, c);
          },
          pivots, read(a_(all, panel)), update(a_(all, column)),
          Workspace{panel.size(), column.size()});
    }
    graph_.submit({"swap and lift", 0, priority, Reach::blas, swapped}, lift, pivots,
                  overwrite(lifted(panel, column)), update(a_({panel.begin, all.end}, column)));
    for (const Span rows : tiling_.pieces_from(0)) {
      graph_.submit({"gemm", product * rows.length(), priority}, add, read(a_(rows, panel)),
                    read(lifted(panel, column)), update(a_(rows, column)));
    }
  }

  // On a grid of ranks, B stays in the panel's rows until all others have gained from it.
  void eliminate_on(const Strips<T>& strips, Span panel, Span columns) const {
    swap_on_grid(graph_, tiling_, strips, a_, pivots_.slice(panel.begin, panel.end), panel, columns,
                 false);
    const auto add_products = [&](Rectangle part) {
      for (const Span column : cut(part.cols, tiling_.outer)) {
        for (const Span rows : cut(part.rows, tiling_.height)) {
          graph_.submit({"gemm", 2 * rows.length() * panel.length() * column.length(),
                         tiling_.priority(panel, column)},
                        add, read(a_(rows, panel)), read(a_(panel, column)),
                        update(a_(rows, column)));
        }
      }
    };
    for (const Span rows : {Span{panel.end, a_.rows()}, Span{0, panel.begin}}) {
      const Group<T> group(graph_, a_, {rows, columns});
      group.submit("update", add_products, group.reads(a_, in_rows(panel)),
                   group.reads(a_, in_columns(panel)));
    }
    const auto replace = [](const Algebra<T>& algebra, Tile<T> w, Tile<T> c, Tile<T> b) {
      algebra.copy(c, b);
      algebra.multiply(1, w, b, 0, c);
    };
    const auto replace_in = [&](Rectangle part) {
      for (const Span column : cut(part.cols, tiling_.outer)) {
        graph_.submit({"gemm", 2 * panel.length() * panel.length() * column.length(),
                       tiling_.priority(panel, column)},
                      replace, read(a_(panel, panel)), update(a_(panel, column)),
                      Workspace{panel.size(), column.size()});
      }
    };
    const Group<T> group(graph_, a_, {{panel.begin, panel.begin + 1}, columns});
    group.submit("update rows", replace_in, group.updates(a_, in_columns(panel)),
                 group.reads(a_, always({panel, panel})));
  }

  // The inverse of P A is the inverse of A with its columns exchanged.
  void exchange_columns(const Part<T>& rows) const {
    graph_.submit(
        {.name = "exchange columns", .reach = Reach::host},
        [](const Algebra<T>& /*algebra*/, Tile<Pivot> pivots, Tile<T> tile) {
          for (Index j = tile.cols - 1; j >= 0; --j) {
            require_finite(tile.part(0, j, tile.rows, 1), j, "the elimination");
            T* column = &tile(0, j);
            const Index other = pivots(j, 0) - 1;
            if (other != j) std::swap_ranges(column, column + tile.rows, &tile(0, other));
          }
        },
        read(pivots_), update(rows));
  }

  void copy(const Part<T>& from, const Part<T>& to) const {
    graph_.submit(
        {.name = "copy rows", .reach = Reach::host},
        [](const Algebra<T>& algebra, Tile<T> source, Tile<T> target) {
          algebra.copy(source, target);
        },
        read(from), overwrite(to));
  }

  // A block row goes through its strip, which has the same owners.
  void exchange_columns_in(const Strips<T>& strips) const {
    const Span all{0, a_.cols()};
    const Part<T>& work = strips.work();
    for (const Span rows : tiling_.panels()) {
      const Span strip = strips.strip_of(rows.begin, rows);
      const Group<T> group(graph_, a_, {{rows.begin, rows.begin + 1}, all});
      group.submit(
          "copy rows", [&](Rectangle part) { copy(a_(rows, part.cols), work(strip, part.cols)); },
          group.reads(a_, in_columns(rows)), group.overwrites(work, in_columns(strip)));
      exchange_columns(work(strip, all));
      group.submit(
          "copy rows", [&](Rectangle part) { copy(work(strip, part.cols), a_(rows, part.cols)); },
          group.updates(a_, in_columns(rows)), group.reads(work, in_columns(strip)));
    }
  }

  // In a copy of one block row at a time. In place, a rank would touch all of the matrix's pages.
  void exchange_columns_among_ranks() const {
    const std::vector<Span> spans = tiling_.panels();
    for (const Span rows : spans) {
      for (const Span column : spans) copy(a_(rows, column), lifted(rows, column));
      exchange_columns(lifted(rows, {0, a_.cols()}));
      for (const Span column : spans) copy(lifted(rows, column), a_(rows, column));
    }
  }

  const Graph<T>& graph_;
  const Tiling& tiling_;
  Checks<T> checks_;
  InversionTest<T> test_;
  Part<T> a_;
  Part<T> lifted_;  // each column's B
  Buffer<Pivot> pivots_;
  std::optional<Strips<T>> strips_;  // on a grid of ranks
};

}  // namespace

template <class T>
void submit_inversion(const Graph<T>& graph, const Tiling& tiling, const Part<T>& a) {
  Inversion(graph, tiling, a).submit();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T) \
  template void submit_inversion(const Graph<T>&, const Tiling&, const Part<T>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
