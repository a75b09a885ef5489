// Where each box of a buffer will be current, once all that is planned has run.
// Only the coordinator's strand touches any of this.
#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "device.hpp"
#include "memory/buffer_state.hpp"
#include "plan/pending_accesses.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

class DeviceStore;

// Room on a device for a box of a buffer, laid out densely. Replicas may overlap, so a chunk can
// get one that fits it while others are still in use.
struct Replica {
  std::shared_ptr<BufferState> buffer;
  DeviceStore* store = nullptr;
  Box3 box;
  std::unique_ptr<Memory> memory;
  int users = 0;            // chunks that have reserved it
  int copies = 0;           // transfers from or to it
  bool superseded = false;  // a larger one contains it, so it goes as soon as it is empty
  bool has_grown = false;   // it has room for a growing range, and has not been filled yet
  std::list<Replica>::iterator place;  // in its store
  PendingAccesses pending;

  bool busy() const { return users > 0 || copies > 0; }
  std::size_t bytes() const { return buffer->bytes(box); }
  // `part` is in the buffer's coordinates, and need not lie inside the replica.
  RawView view(const Box3& part) const {
    const Extent3 strides = dense_strides(box.extent());
    return {memory->handle(), offset_of(part.lo, strides) - offset_of(box.lo, strides),
            part.extent(), strides};
  }
};

struct Holder {
  Replica* replica = nullptr;                // null: the host
  InstructionId copy = InstructionId::none;  // that brings or recomputes it, until retired

  bool arriving() const { return copy != InstructionId::none; }
  bool operator==(const Holder&) const = default;
};

// The places that hold the current value of one box. There is always at least one.
struct Holders {
  std::vector<Holder> places{Holder{}};
  InstructionId writer = InstructionId::none;  // that computes it, until that has retired
  bool is_folded = false;  // its last write was a reduction that a device combined
  bool unread = false;     // a device wrote it, and the host has not asked for it since

  const Holder* find(const Replica* replica) const {
    const auto found = std::ranges::find(places, replica, &Holder::replica);
    return found == places.end() ? nullptr : &*found;
  }
  bool arrived(const Replica* replica) const {
    const Holder* holder = find(replica);
    return holder != nullptr && !holder->arriving();
  }
  bool being_written() const { return writer != InstructionId::none; }
  void remove(const Replica* replica) {
    std::erase_if(places, [&](const Holder& holder) { return holder.replica == replica; });
  }
  bool operator==(const Holders&) const = default;
};

struct Residency : Attachment {
  static constexpr Layer layer = Layer::plan;

  explicit Residency(const BufferState& buffer)
      : directory(buffer.extent), replicas(buffer.extent), host_reads(buffer.owned() ? 0 : 2) {}

  BoxMap<Holders> directory;
  BoxMap<std::vector<Replica*>> replicas;  // that have room for each box, current or not
  int replica_count = 0;
  PendingAccesses on_host;
  bool forgotten = false;  // nobody will read it again
  bool lent = false;       // it is on the list of what wait() hands back

  // How many times in a row the host went on to read what devices wrote, and the tally towards
  // the next verdict.
  int host_reads;
  Index written_by_devices = 0;
  Index then_read_by_host = 0;
};

inline Residency& residency_of(BufferState& buffer) { return buffer.attach<Residency>(buffer); }

// Those of one store that overlap the box, or of all if `store` is null.
std::vector<Replica*> replicas_meeting(BufferState& buffer, const Box3& box,
                                       const DeviceStore* store);

// Appends `box`, joining it to a recent entry if together they make a box.
void append_joined(std::vector<Box3>& boxes, const Box3& box);

// The pieces of `box` whose holders satisfy `wanted`.
template <class Predicate>
std::vector<Box3> pieces_where(BufferState& buffer, const Box3& box, const Predicate& wanted) {
  std::vector<Box3> pieces;
  residency_of(buffer).directory.visit(box, [&](const Box3& piece, const Holders& holders) {
    if (wanted(holders)) append_joined(pieces, piece);
  });
  return pieces;
}

}  // namespace hetra::detail
