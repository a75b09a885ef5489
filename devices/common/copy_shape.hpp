#pragma once

#include "device.hpp"

namespace hetra::detail {

// The same copy in as few dimensions as possible, which drivers run much faster. In the result,
// one row means one plane, and the pitch of a dimension of size 1 is that of dense data.
inline Copy collapsed(Copy copy) {
  const auto both = [&](auto holds) { return holds(copy.from) && holds(copy.to); };
  if (both([&](const Place& end) { return end.plane_pitch == copy.rows * end.row_pitch; })) {
    copy.rows *= copy.planes;
    copy.planes = 1;
  }
  for (int pass = 0; pass < 2; ++pass) {
    const bool dense = both([&](const Place& end) { return end.row_pitch == copy.row_bytes; });
    if (copy.rows > 1 && !dense) break;
    copy.row_bytes *= copy.rows;
    copy.rows = copy.planes;
    copy.planes = 1;
    for (Place* end : {&copy.from, &copy.to}) end->row_pitch = end->plane_pitch;
  }
  for (Place* end : {&copy.from, &copy.to}) {
    if (copy.rows == 1) end->row_pitch = copy.row_bytes;
    if (copy.planes == 1) end->plane_pitch = copy.rows * end->row_pitch;
  }
  return copy;
}

}  // namespace hetra::detail
