// A trace in the formats of other tools. docs/profiling.md describes each.
#pragma once

#include <iosfwd>

#include "trace/analysis.hpp"

namespace hetra::trace {

void write_dot(std::ostream& out, const Trace& trace, const CriticalPath& path);
void write_csv(std::ostream& out, const Trace& trace);
void write_paje(std::ostream& out, const Trace& trace);

}  // namespace hetra::trace
