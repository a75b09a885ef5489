#pragma once

#include <hetra/amr/settings.hpp>
#include <hetra/amr/snapshot.hpp>

namespace hetra::amr {

class Gridding;

inline constexpr Index longest_side = Index{1} << 30;  // of a level, since kernels count in ints
inline constexpr Index longest_grid = 1024;

// These throw UsageError, which names the key of an inputs file.
void require_consistent(const Settings& settings);
// That a run with these settings could have reached `start`.
void require_consistent(const Snapshot& start, const Settings& settings, const Gridding& gridding);

}  // namespace hetra::amr
