// Which names get a colour of their own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/analysis.hpp"

namespace hetra::trace::report {

// How a mark is drawn. The legend's entries follow `first_entry`; page/draw/palette.js agrees.
enum class Style : std::uint8_t {
  to_device,
  to_host,
  device_to_device,
  compilation,
  eviction,
  wait,
  phase,
  other_task,
  first_entry
};

struct Legend {
  std::vector<std::string> entries;  // the busiest first
  std::vector<Style> styles;         // for each of the trace's names
};

// Where the names outnumber the colours, those that differ only in their numbers share an entry:
// "tile 3" and "tile 12" are both "tile #".
Legend make_legend(const Trace& trace, const Analysis& analysis);

}  // namespace hetra::trace::report
