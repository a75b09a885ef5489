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

using States = std::vector<Access<const double, 2>>;

// Negative `owner`s stand for all.
States states_of(std::span<const Level> levels, int owner) {
  States states;
  for (const Level& level : levels) {
    for (std::size_t batch = 0; batch < level.state().size(); ++batch) {
      if (owner >= 0 && level.layout()->batches()[batch].site.rank != owner) continue;
      states.push_back(in(level.state()[batch]));
    }
  }
  return states;
}

void fill(Snapshot& snapshot, const std::vector<SharedLayout>& layouts, int owner,
          const auto& views) {
  for (std::size_t level = 0, next = 0; level < layouts.size(); ++level) {
    const Layout& layout = *layouts[level];
    auto& grids = snapshot.levels[level].grids;
    for (const Batch& batch : layout.batches()) {
      if (owner >= 0 && batch.site.rank != owner) continue;
      for (const Patch& patch : layout.patches_of(batch)) {
        Snapshot::Grid& grid = grids[patch.grid];
        grid.values.resize(static_cast<std::size_t>(grid.cells.size() * layout.components()));
      }
      const View<const double, 2>& state = views[next++];
      for_each_row(layout, batch, state, grids, [](const double* row, double* to, Index length) {
        std::copy_n(row, length, to);
      });
    }
  }
}

}  // namespace

Future<Snapshot> capture(Runtime& runtime, std::span<const Level> levels, Snapshot frame,
                         Gather gather) {
  std::vector<SharedLayout> layouts;
  for (const Level& level : levels) {
    for (const Cells& cells : level.layout()->grids()) {
      frame.levels[layouts.size()].grids.push_back({cells});
    }
    layouts.push_back(level.layout());
  }
  const auto snapshot = std::make_shared<Snapshot>(std::move(frame));
  const int holders = gather == Gather::on_first ? 1 : runtime.ranks();
  // Writing its anchor puts a task on a rank. Nobody owns `done`, so all run the task that reads
  // it.
  const auto anchors = runtime.buffer<char>(holders);
  const auto done = runtime.buffer<char>(holders);
  runtime.distribute(anchors, blocks(Extent{holders}, holders));
  for (int rank = 0; rank < holders; ++rank) {
    const int owner = gather == Gather::on_owner && holders > 1 ? rank : -1;
    const auto copy = [snapshot, layouts, owner](View<char> anchor, View<char> mark,
                                                 const auto& views) {
      fill(*snapshot, layouts, owner, views);
      anchor[0] = mark[0] = 1;
    };
    runtime.submit("snapshot", copy, overwrite(anchors.slice(rank, rank + 1)),
                   overwrite(done.slice(rank, rank + 1)), states_of(levels, owner));
  }
  return runtime.submit(
      "hand over snapshot", [snapshot](View<const char>) { return std::move(*snapshot); },
      in(done));
}

void restore(Runtime& runtime, const Level& level, const Snapshot::Level& from) {
  const SharedLayout& layout = level.layout();
  for (std::size_t batch = 0; batch < level.state().size(); ++batch) {
    const auto write = [layout, batch, &from](View<double, 2> state) {
      for_each_row(
          *layout, layout->batches()[batch], state, from.grids,
          [](double* row, const double* given, Index length) { std::copy_n(given, length, row); });
    };
    runtime.submit("restore", write, overwrite(level.state()[batch]));
  }
}

}  // namespace hetra::amr
