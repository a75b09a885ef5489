#include "plan/transfers.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "plan/device_store.hpp"

namespace hetra::detail {
namespace {

bool directly(const Replica* from, const Replica* to) {
  return from == nullptr || to == nullptr || to->store->device().reaches(from->store->device());
}

// Lower is better. The host, as null, also stands for going through it.
Replica* best_source(const Holders& holders, const Replica* to) {
  const auto expense = [&](const Holder& holder) {
    if (!directly(holder.replica, to)) return 8;
    const int wait = holder.arriving ? 3 : 0;
    if (holder.replica == nullptr) return wait + 2;
    return wait + (to != nullptr && holder.replica->store == to->store ? 0 : 1);
  };
  Replica* best = std::ranges::min_element(holders.places, {}, expense)->replica;
  return directly(best, to) ? best : nullptr;
}

Place place_of(const BufferState& buffer, const Replica* replica, const Box3& box) {
  const RawView view = replica != nullptr ? replica->view(box) : buffer.host_view(box);
  const auto bytes = [&](Index count) {
    return static_cast<std::size_t>(count) * buffer.element_size;
  };
  return {replica != nullptr ? replica->memory.get() : nullptr,
          replica != nullptr ? nullptr : buffer.host, bytes(view.offset), bytes(view.strides[1]),
          bytes(view.strides[0])};
}

int index_of(const Replica* replica) {
  return replica != nullptr ? replica->store->index() : traced::host;
}

}  // namespace

traced::BufferName traced_name(const BufferState& buffer) {
  // Without its folders, which would fill a slice's label and say nothing to another reader.
  const std::string file = std::filesystem::path(buffer.where.file).filename();
  return {buffer.id, buffer.bytes(buffer.box()),
          describe(buffer, {file.c_str(), buffer.where.line})};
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

void Arrivals::add(Transfer& transfer, bool needed) {
  ++pending_;
  transfer.waiters.emplace_back([self = shared_from_this(), needed](std::exception_ptr error) {
    if (needed && !self->error_) self->error_ = std::move(error);
    if (--self->pending_ == 0 && self->then_) std::exchange(self->then_, nullptr)(self->error_);
  });
}

void Arrivals::then(Then then) {
  if (pending()) {
    then_ = std::move(then);
  } else {
    then(error_);
  }
}

void Transfers::fetch(BufferState& buffer, Replica* to, const Box3& box, Arrivals& arrivals) {
  std::vector<std::pair<Replica*, std::vector<Box3>>> by_source;
  residency_of(buffer).directory.visit(box, [&](const Box3& piece, const Holders& holders) {
    if (const Holder* holder = holders.find(to)) {
      if (holder->arriving) arrivals.add(*holder->arriving);
      return;
    }
    Replica* from = best_source(holders, to);
    auto entry = std::ranges::find(by_source, from, [](const auto& pair) { return pair.first; });
    if (entry == by_source.end()) entry = by_source.insert(entry, {from, {}});
    append_joined(entry->second, piece);
  });
  for (const auto& [from, pieces] : by_source) {
    for (const Box3& piece : pieces) begin(buffer, from, to, piece, arrivals);
  }
}

void Transfers::begin(BufferState& buffer, Replica* from, Replica* to, const Box3& box,
                      Arrivals& arrivals) {
  // The source may itself be on its way, or be the host on the way between two devices.
  const auto source_ready = Arrivals::make();
  fetch(buffer, from, box, *source_ready);

  auto transfer = std::make_shared<Transfer>(Transfer{buffer.shared_from_this(), from, to, box});
  ++in_flight_;
  for (Replica* replica : {from, to}) {
    if (replica != nullptr) ++replica->copies;
  }
  buffer.find<Residency>()->directory.update(box, [&](const Box3& /*piece*/, Holders& holders) {
    holders.places.push_back({to, transfer});
  });
  arrivals.add(*transfer);
  source_ready->then([this, transfer](const std::exception_ptr& error) {
    if (error) {
      end(*transfer, error);
    } else {
      copy(transfer);
    }
  });
}

void Transfers::copy(const std::shared_ptr<Transfer>& transfer) {
  const BufferState& buffer = *transfer->buffer;
  const Extent3 extent = transfer->box.extent();
  const Copy request{place_of(buffer, transfer->from, transfer->box),
                     place_of(buffer, transfer->to, transfer->box),
                     static_cast<std::size_t>(extent[2]) * buffer.element_size,
                     static_cast<std::size_t>(extent[1]), static_cast<std::size_t>(extent[0])};
  DeviceStore* source = transfer->from != nullptr ? transfer->from->store : nullptr;
  DeviceStore* destination = transfer->to != nullptr ? transfer->to->store : nullptr;
  DeviceStore& mover = destination != nullptr ? *destination : *source;
  const std::size_t crossing = source == destination ? 0 : request.bytes();
  if (source != nullptr) source->traffic().sent += crossing;
  if (destination != nullptr) destination->traffic().received += crossing;

  mover.device().copy(request, [this, transfer, &mover, crossing](const Outcome& outcome) {
    post_([this, transfer, &mover, crossing, outcome] {
      if (!outcome.error)
        mover.link().observe(static_cast<double>(crossing), outcome.end - outcome.start);
      if (!outcome.error && tracer_ != nullptr) {
        tracer_->record(traced::Transfer{
            traced_name(*transfer->buffer), index_of(transfer->from), index_of(transfer->to),
            transfer->buffer->bytes(transfer->box), outcome.start, outcome.end});
      }
      end(*transfer, outcome.error);
    });
  });
}

void Transfers::end(Transfer& transfer, const std::exception_ptr& error) {
  const bool is_move = transfer.from != nullptr && transfer.to != nullptr &&
                       transfer.from->store == transfer.to->store &&
                       contains(transfer.to->box, transfer.from->box);
  transfer.buffer->find<Residency>()->directory.update(
      transfer.box, [&](const Box3&, Holders& holders) {
        const auto holder = std::ranges::find(
            holders.places, &transfer, [](const Holder& each) { return each.arriving.get(); });
        if (holder == holders.places.end()) return;
        holder->arriving.reset();
        if (error) {
          holders.remove(transfer.to);
        } else if (is_move) {
          holders.remove(transfer.from);
        }
      });
  --in_flight_;
  for (Replica* replica : {transfer.from, transfer.to}) {
    if (replica == nullptr) continue;
    --replica->copies;
    replica->store->free_if_useless(*replica);
  }
  for (const auto& waiter : std::exchange(transfer.waiters, {})) waiter(error);
  on_end_();
}

}  // namespace hetra::detail
