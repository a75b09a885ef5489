// The rows of the timeline.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/report/legend.hpp"

namespace hetra::trace::report {

struct Mark {
  Interval time;
  Style style = Style::other_task;
  std::uint32_t item = none;  // the task, or the place in the trace's vector of its kind
  NameIndex name = none;      // the range, for a chunk; none for the other slices and for a wait
};

// Its marks are sorted and do not overlap, so the page can bisect them.
struct Track {
  // A lane's role, "phases", "critical", "evictions", or "busy": the union of an accelerator's
  // compute lanes, if it has several.
  std::string_view kind;
  std::string label;
  DeviceIndex device = none;
  std::vector<Mark> marks;
};

std::vector<Track> make_tracks(const Trace& trace, const Analysis& analysis, const Legend& legend);

}  // namespace hetra::trace::report
