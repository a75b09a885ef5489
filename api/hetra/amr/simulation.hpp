// Block-structured adaptive refinement as a task graph: docs/amr.md.
#pragma once

#include <hetra/amr/physics.hpp>
#include <hetra/amr/settings.hpp>
#include <hetra/amr/snapshot.hpp>
#include <hetra/runtime.hpp>

#include <limits>
#include <memory>
#include <vector>

namespace hetra::amr {

// One thread drives it, outside any task. The runtime must outlive it.
class Simulation {
 public:
  struct LevelSize {
    Index grids = 0;
    Index cells = 0;
  };

  // Makes the levels of time 0. Throws UsageError for settings that are inconsistent.
  Simulation(Runtime& runtime, const Settings& settings, std::shared_ptr<const Physics> physics);
  // Goes on from `start`, which must have the same domain, ratios and components.
  Simulation(Runtime& runtime, const Settings& settings, std::shared_ptr<const Physics> physics,
             const Snapshot& start);
  // The same from a checkpoint, of which each rank reads only its own grids. Throws FileError too.
  Simulation(Runtime& runtime, const Settings& settings, std::shared_ptr<const Physics> physics,
             const std::filesystem::path& checkpoint);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  // Submits a step of level 0 that ends no later than `stop_time`, and those of the finer levels.
  // It waits only for what decides dt and new grids. Throws Error if the speeds are not finite.
  void step(double stop_time = std::numeric_limits<double>::infinity());

  // The state after the steps so far. Later steps can be submitted before it is ready.
  Future<Snapshot> snapshot(Gather gather = Gather::on_all) const;
  // The same, with Physics::derived() after the components, as for a plotfile.
  Future<Snapshot> snapshot_with_derived(Gather gather = Gather::on_all) const;

  const Progress& progress() const;
  std::vector<LevelSize> levels() const;
  // The cell updates that this object gave each of Runtime::devices().
  std::vector<Index> updates_by_device() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hetra::amr
