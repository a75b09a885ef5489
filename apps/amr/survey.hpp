// What the physics has to say about a level's state: how fast it moves, where it needs refining,
// and the fields that follow from it.
#pragma once

#include <functional>

#include "level.hpp"

namespace hetra::amr {

// These submit the work, and return what waits for this rank's answer. `coarse` is null for level
// 0.

// The largest rate, for a state of `time`. The physics is told a time that is `ahead` of that.
std::function<double()> ask_rate(Level& level, const Level* coarse, double time, double ahead);
// The blocks with a tagged cell in or within `margin` of them.
std::function<std::vector<Point>()> ask_tags(Level& level, const Level* coarse, double time,
                                             const Point& block, const Point& margin);

// For each batch, the components of the state and then the derived ones.
Arrays with_derived(Level& level, const Level* coarse, double time);

}  // namespace hetra::amr
