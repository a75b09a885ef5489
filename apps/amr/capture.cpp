#include "capture.hpp"

namespace hetra::amr {
namespace {

// Calls copy(a row in `state`, the same row in its grid's values, the row's length).
template <class State, class Grids, class Copy>
void for_each_row(const Layout& layout, const Batch& batch, const State& state, Grids& grids,
                  const Copy& copy) {
  for (const Patch& patch : layout.patches_of(batch)) {
    auto& grid = grids[patch.grid];
    Cells starts = patch.cells;
    starts.hi[0] = starts.lo[0] + 1;
    for (Index n = 0; n < layout.components(); ++n) {
      for_each_point(starts, [&](const Point& start) {
        copy(&state(n, patch.stored(start)),
             grid.values.data() + n * grid.cells.size() + position_in(grid.cells, start),
             patch.cells.extent()[0]);
      });
    }
  }
}

}  // namespace

Future<Snapshot> capture(Runtime& runtime, std::span<const Level> levels, Snapshot frame) {
  std::vector<SharedLayout> layouts;
  std::vector<Access<const double, 2>> states;
  for (const Level& level : levels) {
    layouts.push_back(level.layout());
    for (const Array& array : level.state()) states.push_back(in(array));
  }
  auto fill = [layouts, snapshot = std::move(frame)](const auto& views) mutable {
    std::size_t next = 0;
    for (std::size_t level = 0; level < layouts.size(); ++level) {
      const Layout& layout = *layouts[level];
      auto& grids = snapshot.levels[level].grids;
      for (const Cells& cells : layout.grids()) {
        grids.push_back({cells, std::vector<double>(
                                    static_cast<std::size_t>(cells.size() * layout.components()))});
      }
      for (const Batch& batch : layout.batches()) {
        const View<const double, 2>& state = views[next++];
        for_each_row(layout, batch, state, grids, [](const double* row, double* to, Index length) {
          std::copy_n(row, length, to);
        });
      }
    }
    return std::move(snapshot);
  };
  return runtime.submit("snapshot", std::move(fill), states);
}

void restore(Runtime& runtime, const Level& level, const Snapshot::Level& from) {
  const SharedLayout& layout = level.layout();
  for (std::size_t batch = 0; batch < level.state().size(); ++batch) {
    const auto write = [layout, batch, &from](View<double, 2> state) {
      for_each_row(
          *layout, layout->batches()[batch], state, from.grids,
          [](double* row, const double* given, Index length) { std::copy_n(given, length, row); });
    };
    runtime.submit("restore", write, out(level.state()[batch]));
  }
}

}  // namespace hetra::amr
