#pragma once

#include "trace/trace.hpp"

namespace hetra::trace {

// For each phase, the first row that is free at its start, so nested ones lie below their parents.
std::vector<std::uint32_t> phase_rows(const Trace& trace);

}  // namespace hetra::trace
