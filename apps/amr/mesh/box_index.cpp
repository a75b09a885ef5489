#include "mesh/box_index.hpp"

namespace hetra::amr {

BoxIndex::BoxIndex(std::vector<Cells> boxes) : boxes_(std::move(boxes)) {
  if (boxes_.empty()) return;
  bounds_ = {boxes_[0].lo, boxes_[0].lo};
  for (const Cells& box : boxes_) {
    for (int d = 0; d < 3; ++d) {
      bin_[d] = std::max(bin_[d], box.hi[d] - box.lo[d]);
      bounds_.lo[d] = std::min(bounds_.lo[d], box.lo[d]);
      bounds_.hi[d] = std::max(bounds_.hi[d], box.lo[d] + 1);
    }
  }
  for (std::size_t position = 0; position < boxes_.size(); ++position) {
    bins_[key_of(coarsened(boxes_[position], bin_).lo)].push_back(position);
  }
}

// Bins that share a key are 2^21 apart, so no box meets two of them.
std::uint64_t BoxIndex::key_of(const Point& bin) {
  const auto bits = [&](int d) { return static_cast<std::uint64_t>(bin[d]) << (21 * d); };
  return bits(0) + bits(1) + bits(2);
}

bool BoxIndex::covers(const Cells& box) const {
  Index covered = 0;
  for_each_meeting(box, [&](std::size_t, const Cells& both) { covered += both.size(); });
  return covered == box.size();
}

std::vector<Cells> BoxIndex::uncovered(const Cells& box) const {
  if (covers(box)) return {};
  std::vector<Cells> rest{box};
  for_each_meeting(box, [&](std::size_t, const Cells& both) { subtract(rest, both); });
  return rest;
}

}  // namespace hetra::amr
