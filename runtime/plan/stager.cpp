#include "plan/stager.hpp"

#include <algorithm>
#include <utility>

#include "plan/whereabouts.hpp"

namespace hetra::detail {
namespace {

void note_host_read(BufferState& buffer, const Box3& box) {
  Residency& residency = residency_of(buffer);
  for (const Box3& piece : pieces_where(buffer, box, [](const Holders& h) { return h.unread; })) {
    residency.then_read_by_host += piece.size();
    residency.directory.update(piece,
                               [](const Box3&, Holders& holders) { holders.unread = false; });
  }
}

Replica* replica_for(const std::vector<Replica*>& replicas, std::size_t need) {
  return replicas.empty() ? nullptr : replicas[need];
}

}  // namespace

Stager::Stager(std::span<Device* const> devices, const std::function<std::size_t(int)>& budget_of,
               Post post, Tracer* tracer)
    : transfers_(
          std::move(post),
          [this] {
            admit_waiting();
            if (on_idle_ && transfers_.idle()) std::exchange(on_idle_, nullptr)();
          },
          tracer),
      lanes_(devices.size()) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i]->info().kind == DeviceKind::cpu) continue;
    const auto index = static_cast<int>(i);
    lanes_[i].store = std::make_unique<DeviceStore>(
        *devices[i], index, [=] { return budget_of(index); }, transfers_, tracer);
  }
}

DeviceStore* Stager::store(int device) const {
  return lanes_[static_cast<std::size_t>(device)].store.get();
}

void Stager::stage(int device, std::vector<Need> needs, Staged staged) {
  auto request = std::make_shared<Request>(Request{{std::move(needs)}, std::move(staged)});
  Lane& lane = lanes_[static_cast<std::size_t>(device)];
  if (!lane.store) return fetch(request);
  lane.waiting.push_back(std::move(request));
  admit_waiting();
}

// A chunk on the CPU does not count as the host reading: that happens whenever a boundary moves.
void Stager::stage_on_host(std::vector<Need> needs, Ended ended) {
  for (const Need& need : needs) {
    if (!need.buffer->on_devices) continue;
    for (const Box3& box : need.reads) note_host_read(*need.buffer, box);
  }
  fetch(std::make_shared<Request>(Request{
      {std::move(needs)}, [ended = std::move(ended)](const Lease&, std::exception_ptr error) {
        ended(std::move(error));
      }}));
}

void Stager::prefetch(int device, std::vector<Need> needs, std::function<void()> ended) {
  const Lane& lane = lanes_[static_cast<std::size_t>(device)];
  std::erase_if(needs,
                [&](const Need& need) { return missing_bytes(lane.store.get(), need) == 0; });
  std::size_t bytes = 0;
  for (Need& need : needs) {
    need.writes.clear();
    bytes += need.buffer->bytes(need.box);
  }
  const bool has_room = !lane.store || (lane.waiting.empty() && bytes <= lane.store->spare_bytes());
  if (needs.empty() || !has_room) return ended();
  // The task will meet the same failure, if it lasts.
  stage(device, std::move(needs),
        [this, ended = std::move(ended)](const Lease& lease, auto /*error*/) {
          release(lease);
          ended();
        });
}

// The callbacks of an admitted request can lead back here, so the outermost call does the work.
void Stager::admit_waiting() {
  admit_again_ = true;
  if (std::exchange(admitting_, true)) return;
  while (std::exchange(admit_again_, false)) {
    for (Lane& lane : lanes_) {
      while (!lane.waiting.empty() && admit(lane)) {
      }
    }
  }
  admitting_ = false;
}

bool Stager::admit(Lane& lane) {
  const std::shared_ptr<Request> request = lane.waiting.front();
  const auto write_backs = Arrivals::make();
  std::exception_ptr error;
  try {
    if (!lane.store->reserve(request->reservation, *write_backs)) {
      write_backs->then([this, &lane, request](std::exception_ptr copy_error) {
        if (copy_error && std::erase(lane.waiting, request) > 0) fail(*request, copy_error);
      });
      return false;
    }
  } catch (const DeviceError&) {
    error = std::current_exception();
  }
  lane.waiting.pop_front();
  if (error) {
    fail(*request, error);
  } else {
    for (const Need& need : request->reservation.needs) lend(*need.buffer);
    fetch(request);
  }
  return true;
}

void Stager::fetch(const std::shared_ptr<Request>& request) {
  const auto& needs = request->reservation.needs;
  const auto arrivals = Arrivals::make();
  for (std::size_t i = 0; i < needs.size(); ++i) {
    Replica* replica = replica_for(request->reservation.replicas, i);
    if (!needs[i].buffer->on_devices) continue;
    for (const Box3& box : needs[i].reads) {
      transfers_.fetch(*needs[i].buffer, replica, box, *arrivals);
    }
  }
  arrivals->then([this, request](std::exception_ptr error) {
    if (error) {
      fail(*request, std::move(error));
    } else {
      commit(request);
    }
  });
}

void Stager::commit(const std::shared_ptr<Request>& request) {
  Reservation& reservation = request->reservation;
  // Evictions and moves are not ordered by the graph, and one could land on what is written here.
  const auto in_the_way = Arrivals::make();
  for (const Need& need : reservation.needs) {
    if (!need.buffer->on_devices) continue;
    for (const Box3& box : need.writes) {
      need.buffer->find<Residency>()->directory.visit(
          box, [&](const Box3&, const Holders& holders) {
            for (const Holder& holder : holders.places) {
              if (holder.arriving) in_the_way->add(*holder.arriving, false);
            }
          });
    }
  }
  if (in_the_way->pending()) {
    return in_the_way->then([this, request](const std::exception_ptr&) { commit(request); });
  }

  for (std::size_t i = 0; i < reservation.needs.size(); ++i) {
    const Need& need = reservation.needs[i];
    if (!need.buffer->on_devices) continue;
    Replica* replica = replica_for(reservation.replicas, i);
    const bool on_device = replica != nullptr;
    Residency& residency = *need.buffer->find<Residency>();
    for (const Box3& box : need.writes) {
      residency.directory.assign(box, {{{replica, nullptr, on_device}}, on_device});
      if (on_device) residency.written_by_devices += box.size();
    }
  }
  request->staged({std::move(reservation.needs), std::move(reservation.replicas)}, nullptr);
}

void Stager::fail(Request& request, std::exception_ptr error) {
  for (Replica* replica : request.reservation.replicas) replica->store->release(*replica);
  request.staged({}, std::move(error));
  admit_waiting();
}

void Stager::release(const Lease& lease) {
  for (std::size_t i = 0; i < lease.replicas.size(); ++i) {
    const Need& need = lease.needs[i];
    for (const Box3& box : need.writes) {
      need.buffer->find<Residency>()->directory.update(
          box, [](const Box3& /*piece*/, Holders& holders) {
            holders.places.front().being_written = false;
          });
    }
    lend(*need.buffer);
    lease.replicas[i]->store->release(*lease.replicas[i]);
  }
  if (!lease.replicas.empty()) admit_waiting();
}

Stager::HostInterest Stager::predict_host_read(BufferState& buffer) {
  Residency& residency = residency_of(buffer);
  if (residency.written_by_devices > 0) {
    const bool was_read = 2 * residency.then_read_by_host >= residency.written_by_devices;
    residency.host_reads = was_read ? std::min(residency.host_reads + 1, 2) : 0;
  }
  residency.written_by_devices = residency.then_read_by_host = 0;
  return static_cast<HostInterest>(residency.host_reads);
}

void Stager::send_to_host(BufferState& buffer, const Box3& box, Arrivals& arrivals) {
  transfers_.fetch(buffer, nullptr, box, arrivals);
}

void Stager::lend(BufferState& buffer) {
  if (buffer.owned() || !buffer.writable || std::exchange(residency_of(buffer).lent, true)) return;
  lent_.push_back(buffer.shared_from_this());
  ++lent_count_;
}

// Tasks that another thread submitted after the wait can be running, and what they are writing
// is theirs. It stays where it is, and comes back with that thread's own wait.
void Stager::hand_back(std::vector<BufferPart> parts, Ended ended) {
  const auto arrivals = Arrivals::make();
  const auto settled = [](const Holders& holders) { return !holders.being_written(); };
  for (const BufferPart& part : parts) {
    if (residency_of(*part.buffer).forgotten) continue;
    note_host_read(*part.buffer, part.box);
    for (const Box3& piece : pieces_where(*part.buffer, part.box, settled)) {
      transfers_.fetch(*part.buffer, nullptr, piece, *arrivals);
    }
  }
  arrivals->then([parts = std::move(parts), ended = std::move(ended)](std::exception_ptr error) {
    for (const BufferPart& part : parts) {
      part.buffer->find<Residency>()->directory.update(
          part.box, [&](const Box3&, Holders& holders) {
            // After a failure the program owns the memory all the same: no later copy may land on
            // it.
            if (error && !holders.being_written() && holders.find(nullptr) == nullptr) {
              holders.places.push_back({});
            }
            if (!holders.arrived(nullptr)) return;
            std::erase_if(holders.places,
                          [](const Holder& holder) { return holder.replica && !holder.arriving; });
          });
    }
    ended(std::move(error));
  });
}

void Stager::hand_back_wrapped(Ended ended) {
  std::vector<BufferPart> parts;
  parts.reserve(lent_.size());
  for (const auto& buffer : lent_) parts.push_back({buffer, buffer->box()});
  // A buffer leaves the list only once it is back, so that a concurrent wait also waits for it.
  hand_back(parts, [this, parts, ended = std::move(ended)](std::exception_ptr error) {
    for (const BufferPart& part : parts) {
      const auto away = [](const Holders& h) { return h.places.size() > 1 || !h.arrived(nullptr); };
      if (pieces_where(*part.buffer, part.box, away).empty())
        part.buffer->find<Residency>()->lent = false;
    }
    lent_count_ -= static_cast<int>(std::erase_if(
        lent_, [](const auto& buffer) { return !buffer->template find<Residency>()->lent; }));
    ended(std::move(error));
  });
}

void Stager::discard(BufferState& buffer) {
  Residency& residency = residency_of(buffer);
  residency.forgotten = true;
  for (Replica* replica : std::vector(residency.replicas))
    replica->store->free_if_useless(*replica);
  admit_waiting();
}

void Stager::when_idle(std::function<void()> then) {
  if (transfers_.idle()) return then();
  on_idle_ = std::move(then);
}

}  // namespace hetra::detail
