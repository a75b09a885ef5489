#pragma once

#include <hetra/access.hpp>

namespace hetra::detail {

inline bool reads(Mode mode) { return mode != Mode::out && mode != Mode::overwrite; }
// Whether the old values have to be in place: they are read, or some of them may stay.
inline bool needs_old_values(Mode mode) { return mode != Mode::overwrite; }
inline bool writes(Mode mode) { return mode != Mode::in; }

}  // namespace hetra::detail
