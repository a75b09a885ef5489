#include "routes.hpp"

namespace hetra::amr {

std::optional<Routes> routes_between(const Layout& from, const Layout& to, const Needs& needs) {
  if (to.runtime().ranks() == 1) return std::nullopt;
  Routes routes;
  for (const Cells& own : to.territory()) {
    for (const Image& need : needs.of(own)) {
      from.grids()->for_each_foreign(need.source, [&](int rank, const Cells& cells) {
        routes.in[rank].push_back(shifted(cells, need.shift));
      });
    }
  }
  for (const Cells& own : from.territory()) {
    for (const Image& users : to.geometry().images_of(needs.users_of(own))) {
      to.grids()->for_each_foreign(users.source, [&](int rank, const Cells& cells) {
        for (const Image& need : needs.of(cells)) {
          if (const Cells given = common(need.source, own); !given.empty())
            routes.out[rank].push_back(shifted(given, need.shift));
        }
      });
    }
  }
  for (auto* lists : {&routes.in, &routes.out}) {
    for (auto& [rank, boxes] : *lists) boxes = disjoint_union(std::move(boxes));
  }
  return routes;
}

}  // namespace hetra::amr
