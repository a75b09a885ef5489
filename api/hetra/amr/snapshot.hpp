// A copy of a run's state in the program's memory, and the files that are made from it.
#pragma once

#include <hetra/amr/settings.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace hetra::amr {

struct Progress {
  Index steps = 0;  // of level 0
  double time = 0;
  double dt = 0;  // of the last step, or what it would have been without a time to stop at
  Index cell_updates = 0;

  bool operator==(const Progress&) const = default;
};

// Which ranks' snapshots have the values of a grid. All have its cells.
enum class Gather : std::uint8_t {
  on_all,
  on_first,
  on_owner,
};

struct Snapshot {
  struct Grid {
    Cells cells;
    std::vector<double> values;  // by component, z, y and x; none if another rank has them

    bool operator==(const Grid&) const = default;
  };
  struct Level {
    int ref_ratio = 2;  // to the next finer level
    Index steps = 0;
    std::vector<Grid> grids;

    bool operator==(const Level&) const = default;
  };
  struct Sample {
    std::array<double, 3> centre;
    double volume;
    std::span<const double> values;  // one for each component
  };

  Domain domain;
  std::vector<std::string> components;
  Progress progress;
  std::vector<double> initial_totals;  // total() at time 0, of each that is not derived
  std::vector<Level> levels;

  // Visits the cells that no finer level covers, in the grids that have values.
  void for_each_cell(const std::function<void(const Sample&)>& visit) const;
  // The integral over those cells.
  double total(int component) const;

  bool operator==(const Snapshot&) const = default;
};

// All of these throw FileError, and none leaves a half-written file under its name.

// A folder in AMReX's format. One that is in the way is renamed to PATH.old.N.
void write_plotfile(const std::filesystem::path& path, const Snapshot& snapshot);

// A PNG of the slice through the middle of z, with the outlines of the grids.
void write_picture(const std::filesystem::path& path, const Snapshot& snapshot, int component = 0);

// It leaves derived fields out.
void write_checkpoint(const std::filesystem::path& path, const Snapshot& snapshot);
Snapshot read_checkpoint(const std::filesystem::path& path);

}  // namespace hetra::amr
