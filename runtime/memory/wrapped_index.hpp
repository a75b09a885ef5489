#pragma once

#include <map>
#include <utility>

#include "memory/buffer_state.hpp"

namespace hetra::detail {

// Finds wrapped buffers by their memory. The blocks of one matrix interleave, so addresses alone
// would make each a neighbour of all others; they are told apart by their columns as well.
class WrappedIndex {
 public:
  // Buffers are not empty.
  void insert(BufferState& buffer);
  void erase(const BufferState& buffer);
  // One that shares a byte with `buffer`, or null.
  BufferState* find_overlap(const BufferState& buffer) const;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [kind, group] : groups_) {
      for (const auto& [place, buffer] : group.members) visit(*buffer);
    }
  }

 private:
  struct Kind {
    int bits = 0;     // the span is less than 2^bits bytes
    Index pitch = 1;  // the bytes from row to row; 1 if the rows leave no gaps
    friend auto operator<=>(const Kind&, const Kind&) = default;
  };
  // The first byte's address over 2^bits, and its remainder by the pitch.
  using Position = std::pair<Index, Index>;
  struct Group {
    std::multimap<Position, BufferState*> members;
    Index widest = 1;  // of their rows, in bytes
  };

  static Kind kind_of(const BufferState& buffer);
  static Position position_of(const BufferState& buffer, Kind kind);

  std::map<Kind, Group> groups_;
};

inline Index address_of(const BufferState& buffer) {
  return reinterpret_cast<std::intptr_t>(buffer.host);
}

}  // namespace hetra::detail
