// Which cells travel between this rank and each other one. Both work that out from the grids, so
// neither has to tell the other.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "layout.hpp"

namespace hetra::amr {

// By partner. One rank's `out` is the same list of boxes as that partner's `in`.
struct Routes {
  std::map<int, std::vector<Cells>> out;
  std::map<int, std::vector<Cells>> in;
};

// What the cells of one level need of another's.
struct Needs {
  // The sources for a box, which the routes list at their shifts. A box needs what its parts do.
  std::function<std::vector<Image>(const Cells&)> of;
  // The cells that may need any of these sources. They may go past the domain.
  std::function<Cells(const Cells&)> users_of;
};

// None if there is only one rank.
std::optional<Routes> routes_between(const Layout& from, const Layout& to, const Needs& needs);

}  // namespace hetra::amr
