#include "memory/wrapped_index.hpp"

#include <algorithm>
#include <bit>

namespace hetra::detail {
namespace {

// Whether any element of `buffer` has a byte in [begin, end).
bool touches(const BufferState& buffer, Index begin, Index end) {
  const auto size = static_cast<Index>(buffer.element_size);
  if (end <= address_of(buffer)) return false;
  Index at = std::max<Index>(0, begin - address_of(buffer)) / size;
  Index plane = at / buffer.strides[0];
  Index row = at % buffer.strides[0] / buffer.strides[1];
  Index column = at % buffer.strides[1];
  // Move on to the first element at or after that place.
  if (column >= buffer.extent[2]) {
    column = 0;
    ++row;
  }
  if (row >= buffer.extent[1]) {
    column = row = 0;
    ++plane;
  }
  at = offset_of({plane, row, column}, buffer.strides);
  return plane < buffer.extent[0] && address_of(buffer) + at * size < end;
}

bool share_memory(const BufferState& a, const BufferState& b) {
  const auto size = static_cast<Index>(a.element_size);
  if (!touches(b, address_of(a), address_of(a) + static_cast<Index>(a.span_bytes()))) return false;
  for (Index plane = 0; plane < a.extent[0]; ++plane) {
    for (Index row = 0; row < a.extent[1]; ++row) {
      const Index begin = address_of(a) + offset_of({plane, row, 0}, a.strides) * size;
      if (touches(b, begin, begin + a.extent[2] * size)) return true;
    }
  }
  return false;
}

Index row_bytes(const BufferState& buffer) {
  return buffer.extent[2] * static_cast<Index>(buffer.element_size);
}

}  // namespace

WrappedIndex::Kind WrappedIndex::kind_of(const BufferState& buffer) {
  const bool has_gaps =
      buffer.strides[1] > buffer.extent[2] && buffer.extent.size() > buffer.extent[2];
  return {static_cast<int>(std::bit_width(buffer.span_bytes())),
          has_gaps ? buffer.strides[1] * static_cast<Index>(buffer.element_size) : 1};
}

WrappedIndex::Position WrappedIndex::position_of(const BufferState& buffer, Kind kind) {
  return {address_of(buffer) >> kind.bits, address_of(buffer) % kind.pitch};
}

void WrappedIndex::insert(BufferState& buffer) {
  const Kind kind = kind_of(buffer);
  Group& group = groups_[kind];
  group.members.emplace(position_of(buffer, kind), &buffer);
  group.widest = std::max(group.widest, row_bytes(buffer));
}

void WrappedIndex::erase(const BufferState& buffer) {
  const auto group = groups_.find(kind_of(buffer));
  auto& members = group->second.members;
  auto member = members.lower_bound(position_of(buffer, group->first));
  while (member->second != &buffer) ++member;
  members.erase(member);
  if (members.empty()) groups_.erase(group);
}

BufferState* WrappedIndex::find_overlap(const BufferState& buffer) const {
  const Index begin = address_of(buffer);
  const auto span = static_cast<Index>(buffer.span_bytes());
  const Index own_pitch = kind_of(buffer).pitch;
  for (const auto& [kind, group] : groups_) {
    // The columns in which a member that meets it can start. They may wrap around the pitch.
    const Index width = own_pitch == kind.pitch ? row_bytes(buffer) : span;
    const Index columns = std::min(kind.pitch, group.widest + width - 1);
    const Index first = ((begin - group.widest + 1) % kind.pitch + kind.pitch) % kind.pitch;
    const auto& members = group.members;
    auto next = members.lower_bound({(begin >> kind.bits) - 1, 0});
    while (next != members.end() && next->first.first <= (begin + span) >> kind.bits) {
      const Index bucket = next->first.first;
      for (const Index from : {first, first - kind.pitch}) {
        for (auto other = members.lower_bound({bucket, from});
             other != members.end() && other->first < Position{bucket, from + columns}; ++other) {
          if (share_memory(buffer, *other->second)) return other->second;
        }
      }
      next = members.lower_bound({bucket + 1, 0});
    }
  }
  return nullptr;
}

}  // namespace hetra::detail
