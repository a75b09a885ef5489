#pragma once

#include <functional>
#include <vector>

#include "mesh/boxes.hpp"

namespace hetra::amr {

// Berger and Rigoutsos's clustering: disjoint boxes around `tags`, which are distinct, with at
// least `efficiency` of each box tagged. A tag that lies in no allowed box is left out.
std::vector<Cells> clustered(std::vector<Point> tags, double efficiency,
                             const std::function<bool(const Cells&)>& is_allowed);

}  // namespace hetra::amr
