// The part of the report's data that stays small however long the trace is.
#pragma once

#include <string>
#include <vector>

#include "trace/report/splits.hpp"
#include "trace/report/tracks.hpp"

namespace hetra::trace::report {

// JSON. page/model/digest.d.ts gives its shape.
std::string digest_json(const Trace& trace, const Analysis& analysis, const Legend& legend,
                        const std::vector<Track>& tracks, const Splits& splits);

std::string strings_json(const std::vector<std::string>& strings);

}  // namespace hetra::trace::report
