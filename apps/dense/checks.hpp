// A device's variant only enqueues, and cannot throw at what it computes. So a task on the host
// looks at each diagonal tile.
#pragma once

#include "graph.hpp"
#include "tiling.hpp"

namespace hetra::dense {

// These throw Breakdown. `first` is the matrix's column that the tile starts at.
template <class T>
void require_finite(const Tile<T>& tile, Index first, const char* what);
// Finite, and without a zero on the diagonal.
template <class T>
void require_regular(const Tile<T>& tile, Index first);
template <class T>
void require_definite(const Tile<T>& tile, Index first, Pivot info, bool allows_infinity);

// The checks of one factorisation. A failure skips nearly all later work, and poisons the result.
template <class T>
class Checks {
 public:
  Checks(const Graph<T>& graph, const Tiling& tiling, bool are_wanted = true)
      : graph_(graph),
        tiling_(tiling),
        are_wanted_(are_wanted),
        passed_(graph.numbers(std::ssize(tiling.panels()))) {}

  // What a panel waits for. It is not the latest check, whose copy to the host would hold it up.
  std::optional<Buffer<Pivot>> gate(Span panel) const {
    return are_wanted_ ? earlier(panel, 3) : std::nullopt;
  }

  // `test` gets the tile, and any further operands.
  template <class Test, class... Operands>
  void submit(Span panel, const Part<T>& tile, Test test, const Operands&... operands) const {
    if (!are_wanted_) return;
    const bool is_last = step_of(panel) + 1 == passed_.size();
    graph_.submit(
        {.name = "check",
         .priority = tiling_.priority(panel, panel),
         .reach = Reach::host,
         .elements = 0,
         .after = earlier(panel, 1)},
        [test](const Algebra<T>& /*algebra*/, const Tile<Pivot>& passed, const auto&... tiles) {
          test(tiles...);
          passed(0, 0) = 1;
        },
        overwrite(*earlier(panel, 0)), is_last ? update(tile) : read(tile), operands...);
  }

  // The diagonal tile. Whatever is not finite spreads to the right and down, so the last check
  // covers all that is left of a rectangular matrix.
  Part<T> tile_for(const Part<T>& a, Span panel) const {
    if (step_of(panel) + 1 < passed_.size()) return a(panel, panel);
    return a({panel.begin, a.rows()}, {panel.begin, a.cols()});
  }

 private:
  Index step_of(Span panel) const { return panel.begin / tiling_.outer; }
  std::optional<Buffer<Pivot>> earlier(Span panel, Index steps) const {
    const Index step = step_of(panel) - steps;
    return step < 0 ? std::nullopt : std::optional(passed_.slice(step, step + 1));
  }

  const Graph<T>& graph_;
  const Tiling& tiling_;
  bool are_wanted_;
  Buffer<Pivot> passed_;
};

}  // namespace hetra::dense
