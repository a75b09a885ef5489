#include <hetra/amr/simulation.hpp>

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "capture.hpp"
#include "hierarchy.hpp"
#include "output/checkpoint.hpp"
#include "output/totals.hpp"
#include "survey.hpp"

namespace hetra::amr {
namespace {

constexpr double fastest_growth_of_dt = 1.1;

}  // namespace

struct Simulation::State {
  State(Runtime& own_runtime, const Settings& own_settings, std::shared_ptr<const Physics> physics)
      : runtime(own_runtime),
        settings(own_settings),
        hierarchy(runtime, settings, std::move(physics)),
        updates(runtime.devices().size()),
        soundness(runtime.private_buffer<char>(1)) {
    runtime.submit("begin", [](View<char> mark) { mark[0] = 1; }, overwrite(soundness));
  }

  // What fails in one batch mostly fails in all, and each would be reported at the end of the run.
  void with_one_error(const std::function<void()>& work) const {
    try {
      work();
    } catch (...) {
      runtime.wait();
      throw;
    }
  }

  int substeps_of(std::size_t level) const {
    return settings.do_subcycle && level > 0 ? settings.levels[level - 1].ref_ratio : 1;
  }
  // For each step of level 0.
  Index steps_of(std::size_t level) const {
    return level == 0 ? 1 : steps_of(level - 1) * substeps_of(level);
  }

  void barrier() const {
    if (settings.is_synchronous) runtime.wait();
  }

  double stable_dt() {
    std::vector<std::function<double()>> rates;
    for (Level& level : hierarchy.levels()) {
      const double ahead = progress.dt / 2 / static_cast<double>(steps_of(rates.size()));
      rates.push_back(ask_rate(level, hierarchy.above(rates.size()), progress.time, ahead));
    }
    double dt = progress.dt > 0 ? fastest_growth_of_dt * progress.dt : INFINITY;
    runtime.together([&] {
      for (std::size_t level = 0; level < rates.size(); ++level)
        dt = std::min(dt, settings.cfl * static_cast<double>(steps_of(level)) / rates[level]());
      if (hierarchy.law().guards_refluxing()) (void)runtime.host_view(in(soundness));
    });
    dt = runtime.all_reduce(dt, std::ranges::min);
    // Nothing has computed the rates then, so they are taken for a speed of 1.
    if (!runtime.config().dry_run) return dt;
    return settings.cfl * hierarchy.levels()[0].layout()->geometry().spacing(0);
  }

  // `step` counts this level's. Returns whether the finer levels are new.
  bool regrid_if_due(std::size_t level, Index step, double time) {
    const bool is_due = level + 1 < settings.levels.size() && settings.regrid_int > 0 &&
                        step % settings.regrid_int == 0;
    if (!is_due) return false;
    hierarchy.regrid(level, time);
    barrier();
    return true;
  }

  void advance(std::size_t level, Index step, double time, double dt, bool are_grids_new) {
    are_grids_new = are_grids_new || regrid_if_due(level, step, time);
    std::vector<Level>& levels = hierarchy.levels();
    const bool is_finest = level + 1 == levels.size();
    levels[level].advance(time, dt, hierarchy.above(level),
                          is_finest ? nullptr : &levels[level + 1]);
    for (const Batch& batch : levels[level].layout()->batches()) {
      // A CPU that is not among the devices has no entry.
      const auto device = static_cast<std::size_t>(batch.site.device());
      if (device < updates.size()) updates[device] += batch.cells;
    }
    progress.cell_updates += levels[level].layout()->grids()->cells();
    barrier();
    if (is_finest) return;
    const int substeps = substeps_of(level + 1);
    levels[level + 1].begin_substeps(substeps);
    for (int i = 0; i < substeps; ++i) {
      advance(level + 1, step * substeps + i, time + i * dt / substeps, dt / substeps,
              are_grids_new && i == 0);
    }
    levels[level + 1].correct(levels[level], EndOfStep{time + dt, soundness});
    barrier();
  }

  void step(double stop_time);

  Future<Snapshot> snapshot(std::size_t levels, Gather gather, bool derives) {
    Snapshot frame{settings.domain, hierarchy.physics().components(), progress, initial_totals};
    if (derives)
      std::ranges::copy(hierarchy.physics().derived(), std::back_inserter(frame.components));
    std::vector<LevelValues> values;
    for (std::size_t level = 0; level < levels; ++level) {
      frame.levels.push_back({settings.levels[level].ref_ratio, progress.steps * steps_of(level)});
      Level& own = hierarchy.levels()[level];
      values.push_back({own.layout(), derives
                                          ? with_derived(own, hierarchy.above(level), progress.time)
                                          : own.state()});
    }
    return capture(runtime, values, std::move(frame), gather, soundness);
  }

  Runtime& runtime;
  Settings settings;
  Hierarchy hierarchy;
  Progress progress;
  std::vector<double> initial_totals;
  std::vector<Index> updates;
  Buffer<char> soundness;
};

Simulation::Simulation(Runtime& runtime, const Settings& settings,
                       std::shared_ptr<const Physics> physics)
    : state_(std::make_unique<State>(runtime, settings, std::move(physics))) {
  state_->with_one_error([&] {
    state_->hierarchy.initialise();
    state_->initial_totals =
        coarsest_totals(runtime, state_->snapshot(1, Gather::on_owner, false).get());
  });
}

Simulation::Simulation(Runtime& runtime, const Settings& settings,
                       std::shared_ptr<const Physics> physics, const Snapshot& start)
    : state_(std::make_unique<State>(runtime, settings, std::move(physics))) {
  state_->hierarchy.restart(start, [](std::size_t /*level*/, std::size_t /*grid*/) {});
  state_->progress = start.progress;
  state_->initial_totals = start.initial_totals;
}

Simulation::Simulation(Runtime& runtime, const Settings& settings,
                       std::shared_ptr<const Physics> physics,
                       const std::filesystem::path& checkpoint)
    : state_(std::make_unique<State>(runtime, settings, std::move(physics))) {
  std::optional<CheckpointFile> opened;
  std::uint32_t own = 0;
  runtime.together(
      [&] { own = opened.emplace(checkpoint, runtime.ranks()).checksum_of_share(runtime.rank()); });
  CheckpointFile& file = opened.value();
  const std::vector<std::uint32_t> all = runtime.all_gather(own);
  runtime.together([&] { file.verify(std::reduce(all.begin(), all.end(), 0U, std::bit_xor())); });
  state_->hierarchy.restart(file.snapshot,
                            [&](std::size_t level, std::size_t grid) { file.load(level, grid); });
  state_->progress = file.snapshot.progress;
  state_->initial_totals = file.snapshot.initial_totals;
}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::step(double stop_time) {
  if (!(stop_time > progress().time)) {
    throw UsageError(
        fmt::format("a step from time {} cannot stop at {}", progress().time, stop_time));
  }
  state_->with_one_error([&] { state_->step(stop_time); });
}

void Simulation::State::step(double stop_time) {
  Progress& now = progress;
  if (now.steps > 0) hierarchy.rebalance(now.time);
  // Without subcycling, a new level needs a shorter step.
  const bool are_grids_new =
      now.steps == 0 || (!settings.do_subcycle && regrid_if_due(0, now.steps, now.time));
  const double stable = stable_dt();
  // No sliver of a step is left over.
  const bool is_last = now.time + 1.001 * stable >= stop_time;
  const double dt = is_last ? stop_time - now.time : stable;
  if (std::isinf(dt)) throw UsageError("nothing moves, so a step needs a time to stop at");
  if (now.time + dt == now.time) {
    throw Error(
        fmt::format("the speeds are not finite, or too high to go on, after step {} at time {}",
                    now.steps, now.time));
  }
  advance(0, now.steps, now.time, dt, are_grids_new);
  now = {now.steps + 1, is_last ? stop_time : now.time + dt, std::isinf(stable) ? dt : stable,
         now.cell_updates};
}

Future<Snapshot> Simulation::snapshot(Gather gather) const {
  return state_->snapshot(state_->hierarchy.levels().size(), gather, false);
}

Future<Snapshot> Simulation::snapshot_with_derived(Gather gather) const {
  return state_->snapshot(state_->hierarchy.levels().size(), gather, true);
}

const Progress& Simulation::progress() const { return state_->progress; }

std::vector<Simulation::LevelSize> Simulation::levels() const {
  std::vector<LevelSize> sizes;
  for (const Level& level : state_->hierarchy.levels()) {
    sizes.push_back({level.layout()->grids()->count(), level.layout()->grids()->cells()});
  }
  return sizes;
}

std::vector<Index> Simulation::updates_by_device() const { return state_->updates; }

}  // namespace hetra::amr
