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

BoxIndex grids_of(const Snapshot::Level& level) {
  std::vector<Cells> boxes(level.grids.size());
  std::ranges::transform(level.grids, boxes.begin(), &Snapshot::Grid::cells);
  return BoxIndex(std::move(boxes));
}

// A snapshot while tasks fill it.
struct Taking {
  // Calls visit(the grid, its rank, the number of its values).
  void for_each_grid(const auto& visit) {
    for (auto owner = owners.begin(); Snapshot::Level & level : snapshot.levels) {
      for (Snapshot::Grid& grid : level.grids)
        visit(grid, *owner++, grid.cells.size() * std::ssize(snapshot.components));
    }
  }
  void fill_own(const auto& views) {
    for (std::size_t level = 0, next = 0; level < layouts.size(); ++level) {
      const BoxIndex grids = grids_of(snapshot.levels[level]);
      for (const Batch& batch : layouts[level]->batches()) {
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

  Snapshot snapshot;
  std::vector<SharedLayout> layouts;
  std::vector<int> owners;  // of the grids of all levels
};

// Each rank's values travel as one message. The tasks take turns through `turn`.
void share_values(Runtime& runtime, const std::shared_ptr<Taking>& taking, Gather gather,
                  const Buffer<char>& turn) {
  const int own = runtime.rank();
  const auto gets_all = [&](int rank) { return gather == Gather::on_all || rank == 0; };
  std::vector<Index> sizes(static_cast<std::size_t>(runtime.ranks()));
  taking->for_each_grid([&](const Snapshot::Grid& /*grid*/, int rank, Index values) {
    sizes[static_cast<std::size_t>(rank)] += values;
  });
  std::vector<Buffer<double>> parts;
  std::vector<Transfer<double>> sends;
  std::vector<Transfer<double>> receives;
  for (int rank = 0; const Index size : sizes) {
    const bool is_needed = rank == own ? gather == Gather::on_all || own > 0 : gets_all(own);
    parts.push_back(runtime.private_buffer<double>(is_needed ? size : 0));
    if (rank != own && gets_all(own)) receives.push_back({rank, parts.back()});
    ++rank;
  }
  const Buffer<double>& leaving = parts[static_cast<std::size_t>(own)];
  for (int rank = 0; rank < runtime.ranks(); ++rank) {
    if (rank != own && gets_all(rank)) sends.push_back({rank, leaving});
  }

  const auto pack = [taking, own, keeps = gets_all(own)](View<char> /*turn*/, View<double> part) {
    double* next = part.data();
    taking->for_each_grid([&](Snapshot::Grid& grid, int rank, Index /*values*/) {
      if (rank == own) next = std::ranges::copy(grid.values, next).out;
      if (!keeps) grid.values = std::vector<double>();
    });
  };
  if (!sends.empty()) runtime.submit("pack snapshot", pack, inout(turn), overwrite(leaving));
  runtime.exchange(sends, receives);
  if (receives.empty()) return;

  std::vector<Access<const double, 1>> arrived;
  arrived.reserve(parts.size());
  for (const Buffer<double>& part : parts) arrived.push_back(in(part));
  const auto unpack = [taking, own](View<char> /*turn*/, const auto& views) {
    std::vector<Index> used(views.size());
    taking->for_each_grid([&](Snapshot::Grid& grid, int rank, Index values) {
      if (rank == own) return;
      const auto sender = static_cast<std::size_t>(rank);
      const double* const first = views[sender].data() + used[sender];
      grid.values.assign(first, first + values);
      used[sender] += values;
    });
  };
  runtime.submit("unpack snapshot", unpack, inout(turn), arrived);
}

}  // namespace

Future<Snapshot> capture(Runtime& runtime, std::span<const LevelValues> levels, Snapshot frame,
                         Gather gather, const Buffer<char>& soundness) {
  const auto taking = std::make_shared<Taking>(Taking{std::move(frame)});
  std::vector<Access<const double, 2>> states;
  for (const LevelValues& level : levels) {
    for (const auto& [cells, rank] : level.layout->grids()->all()) {
      taking->snapshot.levels[taking->layouts.size()].grids.push_back({cells});
      taking->owners.push_back(rank);
    }
    taking->layouts.push_back(level.layout);
    for (const Array& array : level.arrays) states.push_back(in(array));
  }
  const bool has_values = !runtime.config().dry_run;
  const auto turn = runtime.private_buffer<char>(1);
  const auto copy = [taking, has_values](View<char> mark, View<const char> /*soundness*/,
                                         const auto& views) {
    if (has_values) taking->fill_own(views);
    mark[0] = 1;
  };
  runtime.submit("snapshot", copy, overwrite(turn), in(soundness), states);
  if (runtime.ranks() > 1 && gather != Gather::on_owner && has_values)
    share_values(runtime, taking, gather, turn);
  // A buffer that all ranks know makes the last task one of all, whose future fails on all or on
  // none. Only a group can write that from a private one.
  const auto taken = runtime.buffer<char>(1);
  runtime.submit_group("end snapshot", overwrite(taken), [&](Box<1> /*all*/) {
    const auto pass_on = [](View<const char> own, View<char> shared) { shared[0] = own[0]; };
    runtime.submit("end snapshot", pass_on, in(turn), overwrite(taken));
  });
  const auto hand_over = [taking](View<const char> /*taken*/) {
    return std::move(taking->snapshot);
  };
  return runtime.submit("hand over snapshot", hand_over, in(taken));
}

void restore(Runtime& runtime, const Level& level, const Snapshot::Level& from) {
  const SharedLayout& layout = level.layout();
  const auto grids = std::make_shared<const BoxIndex>(grids_of(from));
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
