#include "plan/planner.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

using AccessKind = PendingAccesses::Kind;
using Touch = PendingAccesses::Touch;

bool directly(const Replica* from, const Replica* to) {
  return from == nullptr || to == nullptr || to->store->reaches(*from->store);
}

// Lower is better. The host, as null, also stands for going through it.
Replica* best_source(const Holders& holders, const Replica* to) {
  const auto expense = [&](const Holder& holder) {
    if (!directly(holder.replica, to)) return 8;
    const int wait = holder.arriving() ? 3 : 0;
    if (holder.replica == nullptr) return wait + 2;
    return wait + (to != nullptr && holder.replica->store == to->store ? 0 : 1);
  };
  Replica* best = std::ranges::min_element(holders.places, {}, expense)->replica;
  return directly(best, to) ? best : nullptr;
}

PendingAccesses& pending_at(BufferState& buffer, Replica* replica) {
  return replica != nullptr ? replica->pending : residency_of(buffer).on_host;
}

Replica* replica_for(const Use& use, std::size_t need) {
  return use.replicas.empty() ? nullptr : use.replicas[need];
}

}  // namespace

Planner::Planner(std::vector<std::unique_ptr<MemorySpace>> spaces) : stores_(spaces.size()) {
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    const auto device = static_cast<DeviceId>(i);
    if (!spaces[i]) {
      cpu_ = device;
      continue;
    }
    stores_[device] = std::make_unique<DeviceStore>(
        device, std::move(spaces[i]),
        [this](BufferState& buffer, Replica* to, const Box3& box) { fetch(buffer, to, box); });
  }
}

Instruction& Planner::add(std::variant<CopyBox, Use> action) {
  const InstructionId id{++count_};
  planned_.push_back(id);
  return in_flight_.emplace(id, Instruction{id, {}, std::move(action)}).first->second;
}

void Planner::fetch(BufferState& buffer, Replica* to, const Box3& box) {
  std::vector<std::pair<Replica*, std::vector<Box3>>> by_source;
  residency_of(buffer).directory.visit(box, [&](const Box3& piece, const Holders& holders) {
    if (holders.find(to) != nullptr) return;
    Replica* from = best_source(holders, to);
    auto entry = std::ranges::find(by_source, from, [](const auto& pair) { return pair.first; });
    if (entry == by_source.end()) entry = by_source.insert(entry, {from, {}});
    append_joined(entry->second, piece);
  });
  for (const auto& [from, pieces] : by_source) {
    for (const Box3& piece : pieces) add_copy(buffer, from, to, piece);
  }
}

void Planner::add_copy(BufferState& buffer, Replica* from, Replica* to, const Box3& box) {
  // Between two devices that cannot reach each other, the source is the host, which lacks it too.
  if (from == nullptr) fetch(buffer, nullptr, box);
  Instruction& copy = add(CopyBox{buffer.shared_from_this(), from, to, box});
  pending_at(buffer, from).add(copy, buffer, box, {AccessKind::reads});
  pending_at(buffer, to).add(copy, buffer, box, {AccessKind::copies_into});
  merge_dependencies(copy);
  for (Replica* replica : {from, to}) {
    if (replica != nullptr) ++replica->copies;
  }
  residency_of(buffer).directory.update(box, [&](const Box3& /*piece*/, Holders& holders) {
    holders.places.push_back({to, copy.id});
  });
}

std::optional<InstructionId> Planner::plan_use(DeviceId device, Reservation& reservation) {
  if (device != cpu_ && !store(device)->reserve(reservation)) return std::nullopt;
  const InstructionId id =
      add_use({device, std::move(reservation.needs), std::move(reservation.replicas)});
  fetch_ahead(std::get<Use>((*this)[id].action));
  return id;
}

// A range that grows would otherwise wait for a few new cells at every step. These copies come
// after the launch's own, so it does not wait for them.
void Planner::fetch_ahead(const Use& use) {
  for (std::size_t i = 0; i < use.replicas.size(); ++i) {
    Replica& replica = *use.replicas[i];
    if (std::exchange(replica.has_grown, false))
      fetch(*replica.buffer, &replica, intersection(replica.box, use.needs[i].reserved));
  }
}

InstructionId Planner::plan_use_on_host(std::vector<Need> needs) {
  return add_use({cpu_, std::move(needs)});
}

std::vector<InstructionId> Planner::plan_overlapping(std::vector<Use> uses) {
  const auto reserve = [&](Use& use) {
    Reservation reservation{use.needs};
    try {
      if (!store(use.device)->reserve(reservation)) return false;
    } catch (const DeviceError&) {
      return false;  // the chunks that run in its place are smaller, and report it if it lasts
    }
    use.replicas = std::move(reservation.replicas);
    return true;
  };
  std::vector<InstructionId> ids;
  if (!std::ranges::all_of(uses, reserve)) {
    for (const Use& use : uses) {
      for (Replica* replica : use.replicas) replica->store->release(*replica);
    }
    return ids;
  }
  for (const Use& use : uses) fetch_reads(use);
  const InstructionId first{count_ + 1};
  ids.reserve(uses.size());
  for (Use& use : uses) ids.push_back(add_use(std::move(use), first));
  return ids;
}

void Planner::fetch_reads(const Use& use) {
  for (std::size_t i = 0; i < use.needs.size(); ++i) {
    for (const Box3& box : use.needs[i].reads)
      fetch(*use.needs[i].buffer, replica_for(use, i), box);
  }
}

InstructionId Planner::add_use(Use use, std::optional<InstructionId> first_twin) {
  if (!first_twin) fetch_reads(use);
  Instruction& instruction = add(std::move(use));
  const Use& added = std::get<Use>(instruction.action);
  // All reads come first, since a write hides what it covers.
  for (std::size_t i = 0; i < added.needs.size(); ++i) {
    const Need& need = added.needs[i];
    if (need.reduction != nullptr && added.device == cpu_) continue;
    for (const Box3& box : need.reads)
      pending_at(*need.buffer, replica_for(added, i))
          .add(instruction, *need.buffer, box, {AccessKind::reads}, need.is_input);
  }
  for (std::size_t i = 0; i < added.needs.size(); ++i) {
    const Need& need = added.needs[i];
    Replica* const replica = replica_for(added, i);
    const bool on_device = replica != nullptr;
    const Touch touch = need.reduction != nullptr && !on_device
                            ? Touch{AccessKind::accumulates, need.reduction}
                            : Touch{AccessKind::computes};
    Residency& residency = residency_of(*need.buffer);
    for (const Box3& box : need.writes) {
      pending_at(*need.buffer, replica).add(instruction, *need.buffer, box, touch);
      const Holders alone{.places = {{replica}},
                          .writer = instruction.id,
                          .is_folded = on_device && need.reduction != nullptr,
                          .unread = on_device};
      if (first_twin) {
        residency.directory.update(box, [&](const Box3& /*piece*/, Holders& holders) {
          if (holders.writer < *first_twin) holders = alone;
          if (holders.find(replica) == nullptr) holders.places.push_back({replica, instruction.id});
        });
      } else {
        residency.directory.assign(box, alone);
      }
      if (on_device) residency.written_by_devices += box.size();
    }
  }
  merge_dependencies(instruction);
  return instruction.id;
}

Instruction Planner::retire(InstructionId id, bool has_succeeded) {
  Instruction instruction = std::move(in_flight_.extract(id).mapped());
  if (const auto* copy = std::get_if<CopyBox>(&instruction.action)) {
    retire_copy(id, *copy, has_succeeded);
  } else {
    retire_use(id, std::get<Use>(instruction.action));
  }
  return instruction;
}

void Planner::retire_copy(InstructionId id, const CopyBox& copy, bool has_succeeded) {
  const auto& [buffer, from, to, box] = copy;
  // Into a larger replica on the same device, which takes the place of the smaller.
  const bool is_move =
      from != nullptr && to != nullptr && from->store == to->store && contains(to->box, from->box);
  residency_of(*buffer).directory.update(box, [&](const Box3& /*piece*/, Holders& holders) {
    const auto holder = std::ranges::find(holders.places, id, &Holder::copy);
    if (holder == holders.places.end()) return;  // a write has been planned since
    holder->copy = InstructionId::none;
    if (!has_succeeded) {
      holders.remove(copy.to);
    } else if (is_move) {
      holders.remove(copy.from);
    }
  });
  for (Replica* replica : {from, to}) {
    pending_at(*buffer, replica).remove(id, *buffer, box);
    if (replica == nullptr) continue;
    --replica->copies;
    replica->store->free_if_useless(*replica);
  }
}

void Planner::retire_use(InstructionId id, const Use& use) {
  for (std::size_t i = 0; i < use.needs.size(); ++i) {
    const Need& need = use.needs[i];
    for (const Box3& box : need.writes) {
      residency_of(*need.buffer)
          .directory.update(box, [&](const Box3& /*piece*/, Holders& holders) {
            if (holders.writer == id) holders.writer = InstructionId::none;
            for (Holder& holder : holders.places) {
              if (holder.copy == id) holder.copy = InstructionId::none;
            }
          });
    }
    Replica* const replica = replica_for(use, i);
    for (const auto* boxes : {&need.reads, &need.writes}) {
      for (const Box3& box : *boxes)
        pending_at(*need.buffer, replica).remove(id, *need.buffer, box);
    }
    if (replica != nullptr) replica->store->release(*replica);
  }
}

void Planner::leave_to_host(const BufferPart& part, bool has_failed) {
  residency_of(*part.buffer)
      .directory.update(part.box, [&](const Box3& /*piece*/, Holders& holders) {
        if (holders.being_written()) return;
        if (has_failed && holders.find(nullptr) == nullptr) holders.places.push_back({});
        if (!holders.arrived(nullptr)) return;
        std::erase_if(holders.places,
                      [](const Holder& holder) { return holder.replica && !holder.arriving(); });
      });
}

void Planner::discard(BufferState& buffer) {
  residency_of(buffer).forgotten = true;
  for (Replica* replica : replicas_meeting(buffer, buffer.box(), nullptr))
    replica->store->free_if_useless(*replica);
}

}  // namespace hetra::detail
