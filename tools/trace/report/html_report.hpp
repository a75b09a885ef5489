#pragma once

#include <iosfwd>

#include "trace/analysis.hpp"

namespace hetra::trace {

// One HTML file that needs nothing else.
void write_html_report(std::ostream& out, const Trace& trace, const Analysis& analysis);

}  // namespace hetra::trace
