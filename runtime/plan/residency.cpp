#include "plan/residency.hpp"

#include <unordered_set>

namespace hetra::detail {

std::vector<Replica*> replicas_meeting(BufferState& buffer, const Box3& box,
                                       const DeviceStore* store) {
  std::vector<Replica*> found;
  std::unordered_set<const Replica*> seen;
  residency_of(buffer).replicas.visit(box, [&](const Box3& /*piece*/, const auto& replicas) {
    for (Replica* replica : replicas) {
      if ((store == nullptr || replica->store == store) && seen.insert(replica).second)
        found.push_back(replica);
    }
  });
  return found;
}

void append_joined(std::vector<Box3>& boxes, const Box3& box) {
  constexpr std::size_t recent = 8;
  for (Box3& other : std::span(boxes).last(std::min(recent, boxes.size()))) {
    const Box3 both = hull(other, box);
    if (both.size() == other.size() + box.size()) {
      other = both;
      return;
    }
  }
  boxes.push_back(box);
}

}  // namespace hetra::detail
