#include "capture.hpp"

namespace hetra::amr {
namespace {

// Calls visit(the grid's place, the common cells, the patch) wherever a patch meets a grid.
template <class Visit>
void for_each_part(const BoxIndex& grids, const Batch& batch, const Visit& visit) {
  for (const Patch& patch : batch.patches) {
    grids.for_each_meeting(
        patch.cells, [&](std::size_t grid, const Cells& cells) { visit(grid, cells, patch); });
  }
}

// Calls copy(a row of `cells` in `state`, the same row in the grid's values, the row's length).
template <class State, class Grid, class Copy>
void for_each_row(const Cells& cells, const Patch& patch, const State& state, Grid& grid,
                  const Copy& copy) {
  Cells starts = cells;
  starts.hi[0] = starts.lo[0] + 1;
  for (Index n = 0; n < state.extent(0); ++n) {
    for_each_point(starts, [&](const Point& start) {
      copy(&state(n, patch.stored(start)),
           grid.values.data() + n * grid.cells.size() + position_in(grid.cells, start),
           cells.extent()[0]);
    });
  }
}

using States = std::vector<Access<const double, 2>>;

// Negative `owner`s stand for all.
States states_of(std::span<const LevelValues> levels, int owner) {
  States states;
  for (const LevelValues& level : levels) {
    for (std::size_t batch = 0; batch < level.arrays.size(); ++batch) {
      if (owner >= 0 && level.layout->batches()[batch].site.rank() != owner) continue;
      states.push_back(in(level.arrays[batch]));
    }
  }
  return states;
}

void fill(Snapshot& snapshot, const std::vector<SharedLayout>& layouts, int owner,
          const auto& views) {
  for (std::size_t level = 0, next = 0; level < layouts.size(); ++level) {
    const Layout& layout = *layouts[level];
    const BoxIndex grids(layout.grids());
    for (const Batch& batch : layout.batches()) {
      if (owner >= 0 && batch.site.rank() != owner) continue;
      const View<const double, 2>& state = views[next++];
      for_each_part(grids, batch, [&](std::size_t place, const Cells& cells, const Patch& patch) {
        Snapshot::Grid& grid = snapshot.levels[level].grids[place];
        grid.values.resize(static_cast<std::size_t>(grid.cells.size() * state.extent(0)));
        for_each_row(cells, patch, state, grid, [](const double* row, double* to, Index length) {
          std::copy_n(row, length, to);
        });
      });
    }
  }
}

}  // namespace

Future<Snapshot> capture(Runtime& runtime, std::span<const LevelValues> levels, Snapshot frame,
                         Gather gather) {
  std::vector<SharedLayout> layouts;
  for (const LevelValues& level : levels) {
    for (const Cells& cells : level.layout->grids()) {
      frame.levels[layouts.size()].grids.push_back({cells});
    }
    layouts.push_back(level.layout);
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
  const auto grids = std::make_shared<const BoxIndex>(layout->grids());
  for (std::size_t batch = 0; batch < level.state().size(); ++batch) {
    const auto write = [layout, grids, batch, &from](View<double, 2> state) {
      const auto copy = [](double* row, const double* given, Index length) {
        std::copy_n(given, length, row);
      };
      for_each_part(*grids, layout->batches()[batch],
                    [&](std::size_t place, const Cells& cells, const Patch& patch) {
                      for_each_row(cells, patch, state, from.grids[place], copy);
                    });
    };
    runtime.submit("restore", write, overwrite(level.state()[batch]));
  }
}

}  // namespace hetra::amr
