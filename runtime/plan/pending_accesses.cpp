#include "plan/pending_accesses.hpp"

#include <algorithm>
#include <bit>

namespace hetra::detail {
namespace {

Index last_offset(const BufferState& buffer, const Box3& box) {
  return offset_of({box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1}, buffer.strides);
}

std::pair<int, Index> key_of(const BufferState& buffer, const Box3& box) {
  const Index first = offset_of(box.lo, buffer.strides);
  return {static_cast<int>(
              std::bit_width(static_cast<std::uint64_t>(last_offset(buffer, box) - first))),
          first};
}

}  // namespace

void PendingAccesses::add(Instruction& instruction, const BufferState& buffer, const Box3& box,
                          Touch touch, bool is_input) {
  if (box.empty()) return;
  const auto key = key_of(buffer, box);
  const Index last = last_offset(buffer, box);
  const bool reads = touch.kind == Kind::reads || touch.kind == Kind::accumulates;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const int width = next->first.first;
    next = entries_.lower_bound({width, key.second - (Index{1} << width)});
    while (next != entries_.end() && next->first <= std::pair(width, last)) {
      const Entry entry = next->second;
      // What comes after this write thereby also comes after the accesses that it covers.
      next = !reads && contains(box, entry.box) ? entries_.erase(next) : std::next(next);
      if ((reads && entry.touch == touch) || entry.id == instruction.id || !overlap(entry.box, box))
        continue;
      const bool needs_success = entry.touch.kind == Kind::copies_into
                                     ? reads
                                     : is_input && entry.touch.kind != Kind::reads;
      instruction.after.push_back({entry.id, needs_success});
    }
    next = entries_.lower_bound({width + 1, 0});
  }
  entries_.emplace(key, Entry{instruction.id, box, touch});
}

void PendingAccesses::remove(InstructionId id, const BufferState& buffer, const Box3& box) {
  if (box.empty()) return;
  const auto [first, end] = entries_.equal_range(key_of(buffer, box));
  const auto own =
      std::find_if(first, end, [&](const auto& entry) { return entry.second.id == id; });
  if (own != end) entries_.erase(own);
}

void merge_dependencies(Instruction& instruction) {
  auto& after = instruction.after;
  std::ranges::sort(after, {},
                    [](const Dependency& each) { return std::pair(each.on, !each.needs_success); });
  after.erase(std::ranges::unique(after, {}, &Dependency::on).begin(), after.end());
}

}  // namespace hetra::detail
