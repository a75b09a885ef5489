// The cuts that are worth considering for some steps, and how long each would take for them.
#pragma once

#include <span>

#include "loops/timeline.hpp"

namespace hetra::detail {

// Whole turns of a loop, in order.
using LoopSteps = std::span<const LoopStep* const>;

struct TimedCut {
  Cut cut;
  double seconds = 0;
};

// Once the data is in place.
double seconds_under(const Cut& cut, LoopSteps steps, const LoopMachine& machine);

// What the objective makes of those seconds; for time, they stay as they are.
double score_of(const TimedCut& timed, LoopSteps steps, const LoopMachine& machine);

// Each usable device alone, and the fastest or most frugal ones together, with balanced bands and
// the best depth of halos. A depth that is given is taken wherever halos can be deep.
std::vector<TimedCut> candidate_cuts(LoopSteps steps, const LoopMachine& machine, DeviceSet usable,
                                     std::optional<Index> depth);

// What a splitter could do, which shares each kernel as suits that kernel alone.
struct SeparateSplits {
  int kernels = 0;
  double computing = 0;  // at best, and with what the host reads and writes
  double moving = 0;     // what one launch writes and another reads, if it all changed hands
};
SeparateSplits separate_splits(LoopSteps steps, const LoopMachine& machine, DeviceSet usable);

// The part of the steps' loads and stores that is left once an accelerator has fused what it can.
double traffic_when_fused(LoopSteps steps);

// Whether each large launch that cannot be split has to wait for the one before it, so that a
// scheduler would have nothing to spread.
bool run_in_series(LoopSteps steps);

// Of the buffers that the steps use.
double resident_bytes(LoopSteps steps);

// Devices of different kinds may round differently, so only those of one kind repeat each other's
// work. The CPU never does, since its copy is the program's memory.
bool may_overlap(DeviceSet devices, const LoopMachine& machine);

}  // namespace hetra::detail
