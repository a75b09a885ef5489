#include "plan/device_store.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hetra::detail {
namespace {

std::size_t bytes_needed(const Need& need) { return need.buffer->bytes(need.box); }

std::vector<Box3> pieces_held(Replica& replica) {
  return pieces_where(*replica.buffer, replica.box,
                      [&](const Holders& holders) { return holders.find(&replica) != nullptr; });
}

// What would be lost with the replica.
std::vector<Box3> pieces_held_alone(Replica& replica) {
  return pieces_where(*replica.buffer, replica.box, [&](const Holders& holders) {
    return std::ranges::all_of(holders.places, [&](const Holder& holder) {
      return holder.replica == &replica || holder.arriving();
    });
  });
}

// A range that keeps growing would otherwise need a new allocation, and a copy, for every launch.
// The chunk of a shared launch gets less room, since its boundary mostly moves to and fro.
Box3 with_room_to_grow(Box3 box, const Box3& outgrown, const Need& need) {
  const Index parts = need.reserved.empty() ? 4 : 2;
  const Extent3 extent = box.extent();
  for (int d = 0; d < 3; ++d) {
    if (box.lo[d] < outgrown.lo[d]) box.lo[d] -= extent[d] / parts;
    if (box.hi[d] > outgrown.hi[d]) box.hi[d] += extent[d] / parts;
  }
  return intersection(box, need.buffer->box());
}

}  // namespace

DeviceStore::~DeviceStore() {
  // Handles can outlive the runtime, so their buffers must not point at what goes here.
  for (Replica& replica : replicas_) replica.buffer->detach(Layer::plan);
}

void DeviceStore::require_fit(const Reservation& reservation) const {
  const auto& needs = reservation.needs;
  if (needs.empty()) return;
  std::size_t total = 0;
  for (const Need& need : needs) total += bytes_needed(need);
  const Need& largest = *std::ranges::max_element(needs, {}, bytes_needed);

  std::string limit;
  if (total > budget()) {
    limit = fmt::format("its budget is {} bytes", budget());
  } else if (bytes_needed(largest) > largest_allocation()) {
    limit = fmt::format("it allocates at most {} at once", largest_allocation());
  } else if (total > reservation.ceiling) {
    limit = "it is out of memory";
  } else {
    return;
  }
  throw DoesNotFit(fmt::format("it needs {} bytes on {}, {} of them for {}, but {}", total,
                               space_->name(), bytes_needed(largest), describe(*largest.buffer),
                               limit));
}

Replica* DeviceStore::find(const Need& need, bool frugal) const {
  Replica* best = nullptr;
  const auto consider = [&](Replica* replica) {
    if (replica == nullptr || replica->store != this) return;
    if (need.exact || frugal ? replica->box != need.box : !contains(replica->box, need.box)) return;
    if (best == nullptr || replica->box.size() > best->box.size()) best = replica;
  };
  // One that already holds the data is the best.
  const Residency& residency = residency_of(*need.buffer);
  const Box3 corner = shifted({{0, 0, 0}, {1, 1, 1}}, need.box.lo);
  residency.directory.visit(corner, [&](const Box3& /*piece*/, const Holders& holders) {
    for (const Holder& holder : holders.places) consider(holder.replica);
  });
  if (best != nullptr && !best->superseded) return best;
  residency.replicas.visit(corner, [&](const Box3& /*piece*/, const auto& all) {
    std::ranges::for_each(all, consider);
  });
  return best;
}

// One box for each need; an empty one where a replica has been found.
std::vector<Box3> DeviceStore::boxes_to_allocate(const Reservation& reservation) const {
  const auto& needs = reservation.needs;
  std::vector<Box3> least(needs.size());
  std::vector<Box3> generous(needs.size());
  std::vector<Box3> snug(needs.size());
  std::size_t generous_bytes = 0;
  std::size_t snug_bytes = 0;
  std::size_t reused_bytes = 0;
  for (std::size_t i = 0; i < needs.size(); ++i) {
    const Need& need = needs[i];
    if (reservation.replicas[i] != nullptr) {
      reused_bytes += reservation.replicas[i]->bytes();
      continue;
    }
    least[i] = need.box;
    // Taking in a replica that mostly overlaps keeps a moving boundary from piling them up.
    Box3 box = hull(need.box, need.wish);
    std::optional<Box3> outgrown;
    for (const Replica* other : replicas_meeting(*need.buffer, box, this)) {
      const bool mostly = 2 * intersection(other->box, box).size() > other->box.size();
      if (!mostly || hull(box, other->box).size() > 2 * box.size()) continue;
      box = hull(box, other->box);
      if (2 * other->box.size() > box.size()) outgrown = other->box;
    }
    if (outgrown) box = with_room_to_grow(box, *outgrown, need);
    const auto if_allowed = [&](const Box3& larger) {
      const bool too_large = need.buffer->bytes(larger) > largest_allocation();
      return need.exact || too_large ? need.box : larger;
    };
    generous[i] = if_allowed(box);
    generous_bytes += need.buffer->bytes(generous[i]);
    snug[i] = if_allowed(hull(need.box, need.snug));
    snug_bytes += need.buffer->bytes(snug[i]);
  }
  if (reservation.frugal) return least;
  if (used_ + generous_bytes <= budget() || reused_bytes + generous_bytes <= budget() / 2) {
    return generous;
  }
  return reused_bytes + snug_bytes <= budget() ? snug : least;
}

DeviceStore::Room DeviceStore::make_room(std::size_t target, const std::vector<Replica*>& own) {
  std::size_t leaving = 0;  // free once the copies now in flight have ended
  bool others_hold_some = false;
  for (auto next = replicas_.begin(); next != replicas_.end() && used_ - leaving > target;) {
    Replica& replica = *next++;
    if (replica.users > 0) {
      others_hold_some = others_hold_some || replica.users > std::ranges::count(own, &replica);
      continue;
    }
    if (!replica.busy()) {
      for (const Box3& piece : pieces_held_alone(replica)) {
        fetch_(*replica.buffer, nullptr, piece);
      }
    }
    if (replica.busy()) {
      leaving += replica.bytes();
    } else {
      evict(replica);
    }
  }
  if (used_ <= target) return Room::made;
  return leaving > 0 || others_hold_some ? Room::later : Room::never;
}

std::unique_ptr<Memory> DeviceStore::allocate(std::size_t bytes) {
  if (auto same = unused_.extract(bytes)) {
    unused_bytes_ -= bytes;
    return std::move(same.mapped());
  }
  auto memory = unused_.empty() || used_ + unused_bytes_ + bytes <= budget()
                    ? space_->allocate(bytes)
                    : nullptr;
  if (memory || unused_.empty()) return memory;
  unused_.clear();
  unused_bytes_ = 0;
  return space_->allocate(bytes);
}

bool DeviceStore::allocate_missing(Reservation& reservation, const std::vector<Box3>& boxes) {
  std::vector<Replica*> fresh;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i].empty()) continue;
    BufferState& buffer = *reservation.needs[i].buffer;
    const std::size_t bytes = buffer.bytes(boxes[i]);
    auto memory = allocate(bytes);
    if (!memory) {
      if (reservation.frugal) reservation.ceiling = used_ + bytes - 1;
      reservation.frugal = true;
      return false;
    }
    Replica& replica = replicas_.emplace_back(
        Replica{buffer.shared_from_this(), this, boxes[i], std::move(memory), 1});
    replica.has_grown =
        std::ranges::any_of(replicas_meeting(buffer, replica.box, this), [&](const Replica* other) {
          const Box3& wanted = reservation.needs[i].box;
          return 4 * intersection(other->box, wanted).size() > 3 * wanted.size();
        });
    replica.place = std::prev(replicas_.end());
    Residency& residency = residency_of(buffer);
    residency.replicas.update(replica.box,
                              [&](const Box3& /*piece*/, auto& all) { all.push_back(&replica); });
    ++residency.replica_count;
    buffer.on_devices = true;
    set_used(used_ + bytes);
    reservation.replicas[i] = &replica;
    fresh.push_back(&replica);
  }
  for (Replica* replica : fresh) absorb_neighbours(*replica);
  return true;
}

// Moves in the contents of the replicas that lie inside `fresh`, and frees empty ones that it
// meets.
void DeviceStore::absorb_neighbours(Replica& fresh) {
  for (Replica* other : replicas_meeting(*fresh.buffer, fresh.box, this)) {
    if (other == &fresh) continue;
    other->superseded = other->superseded || contains(fresh.box, other->box);
    if (other->busy()) continue;
    const std::vector<Box3> held = pieces_held(*other);
    if (held.empty()) {
      free(*other);
    } else if (contains(fresh.box, other->box)) {
      for (const Box3& piece : held) fetch_(*fresh.buffer, &fresh, piece);
    }
  }
}

bool DeviceStore::reserve(Reservation& reservation) {
  auto& replicas = reservation.replicas;
  const auto let_go = [&] {
    for (Replica* replica : std::exchange(replicas, {})) {
      if (replica != nullptr) --replica->users;
    }
  };
  for (;;) {
    require_fit(reservation);
    for (const Need& need : reservation.needs) {
      Replica* replica = replicas.emplace_back(find(need, reservation.frugal));
      if (replica != nullptr) ++replica->users;
    }
    const std::vector<Box3> boxes = boxes_to_allocate(reservation);
    std::size_t missing = 0;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      missing += reservation.needs[i].buffer->bytes(boxes[i]);
    }
    const std::size_t limit = std::min(budget(), reservation.ceiling);
    const Room room = missing == 0 ? Room::made : make_room(limit - missing, replicas);
    try {
      if (room == Room::made && allocate_missing(reservation, boxes)) break;
    } catch (...) {
      let_go();
      throw;
    }
    let_go();
    if (room == Room::later) return false;
    // Only replicas that are larger than this chunk needs can be in the way.
    if (room == Room::never) reservation.frugal = true;
  }
  for (Replica* replica : replicas) replicas_.splice(replicas_.end(), replicas_, replica->place);
  return true;
}

void DeviceStore::release(Replica& replica) {
  --replica.users;
  free_if_useless(replica);
}

void DeviceStore::free_if_useless(Replica& replica) {
  if (replica.busy()) return;
  if (replica.buffer->find<Residency>()->forgotten ||
      (replica.superseded && pieces_held(replica).empty())) {
    free(replica);
  }
}

void DeviceStore::set_used(std::size_t bytes) {
  used_ = bytes;
  traffic_.peak = std::max<std::size_t>(traffic_.peak, used_);
  space_->note_usage(used_);
}

void DeviceStore::evict(Replica& replica) {
  space_->note_eviction(replica);
  free(replica);
}

void DeviceStore::free(Replica& replica) {
  Residency& residency = *replica.buffer->find<Residency>();
  residency.directory.update(replica.box, [&](const Box3& /*piece*/, Holders& holders) {
    holders.remove(&replica);
    if (holders.places.empty()) holders = {};  // only a forgotten buffer loses data
  });
  residency.replicas.update(replica.box,
                            [&](const Box3& /*piece*/, auto& all) { std::erase(all, &replica); });
  if (--residency.replica_count == 0) replica.buffer->on_devices = false;
  // Larger ones would keep memory from the program's own allocations, and drivers pool those
  // anyway.
  constexpr std::size_t most_unused = 256;
  constexpr std::size_t most_unused_bytes = std::size_t{64} << 20;
  if (unused_.size() < most_unused && unused_bytes_ + replica.bytes() <= most_unused_bytes) {
    unused_bytes_ += replica.bytes();
    unused_.emplace(replica.bytes(), std::move(replica.memory));
  }
  set_used(used_ - replica.bytes());
  replicas_.erase(replica.place);
}

}  // namespace hetra::detail
