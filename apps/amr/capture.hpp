// Copies between levels and snapshots.
#pragma once

#include <hetra/amr/snapshot.hpp>

#include "level.hpp"

namespace hetra::amr {

struct LevelValues {
  SharedLayout layout;
  Arrays arrays;  // one for each batch
};

// Adds the grids to `frame`, which has all else. It fails if the last task that wrote `soundness`
// did.
Future<Snapshot> capture(Runtime& runtime, std::span<const LevelValues> levels, Snapshot frame,
                         Gather gather, const Buffer<char>& soundness);

// `from` has the level's grids, and must last until the tasks have ended.
void restore(Runtime& runtime, const Level& level, const Snapshot::Level& from);

}  // namespace hetra::amr
