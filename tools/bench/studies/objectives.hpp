// How well `auto` meets --objective.
#pragma once

#include "studies/static_search.hpp"

namespace hetra::studies {

inline constexpr double most_over_frugal_search = 1.03;

// The median by the objective, which leaves out the rare trials of unused devices.
measure::Sample settled_launch(const Config& config, const KernelCase& what);

struct ObjectiveStudy {
  measure::Sample automatic;
  measure::Sample searched;
};

ObjectiveStudy study_objective(const Config& config, const KernelCase& what,
                               const SearchEffort& effort);

}  // namespace hetra::studies
