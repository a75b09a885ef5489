#include "plan/whereabouts.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

const DeviceStore* store_of(const Holder& holder) {
  return holder.replica != nullptr ? holder.replica->store : nullptr;
}

template <class Visit>
void visit_reads(const Need& need, const Visit& visit) {
  static const Holders only_the_host;
  for (const Box3& box : need.reads) {
    if (need.buffer->on_devices) {
      need.buffer->find<Residency>()->directory.visit(box, visit);
    } else {
      visit(box, only_the_host);
    }
  }
}

}  // namespace

std::size_t bytes_read(const Need& need) {
  std::size_t bytes = 0;
  for (const Box3& box : need.reads) bytes += need.buffer->bytes(box);
  return bytes;
}

std::size_t missing_bytes(const DeviceStore* here, const Need& need) {
  std::size_t bytes = 0;
  visit_reads(need, [&](const Box3& piece, const Holders& holders) {
    if (std::ranges::count(holders.places, here, store_of) == 0) bytes += need.buffer->bytes(piece);
  });
  return bytes;
}

double seconds_to_stage(const DeviceStore* here, std::span<const Need> needs) {
  double flowing = 0;
  double latency = 0;
  for (const Need& need : needs) {
    visit_reads(need, [&](const Box3& piece, const Holders& holders) {
      const auto own = std::ranges::find(holders.places, here, store_of);
      if (own != holders.places.end()) {
        if (own->arriving()) latency = std::max(latency, 1e-6);
        return;
      }
      const DeviceStore* source =
          holders.find(nullptr) ? nullptr : store_of(holders.places.front());
      if (source != nullptr && here != nullptr && here->reaches(*source)) {
        source = nullptr;  // one hop
      }
      double hops = 0;
      for (const DeviceStore* end : {source, here}) {
        if (end == nullptr) continue;
        hops += end->link().latency();
        flowing += static_cast<double>(need.buffer->bytes(piece)) / end->link().bytes_per_second();
      }
      latency = std::max(latency, hops);
    });
  }
  return latency + flowing;
}

bool has_held(const DeviceStore& here, const Need& need) {
  return need.buffer->on_devices && !replicas_meeting(*need.buffer, need.box, &here).empty();
}

bool can_fold_on(const DeviceStore& here, BufferState& buffer, const Box3& box) {
  const auto lacks_it = [&](const Holders& holders) {
    return holders.is_folded || std::ranges::none_of(holders.places, [&](const Holder& holder) {
             return store_of(holder) == &here && contains(holder.replica->box, box);
           });
  };
  return buffer.on_devices && pieces_where(buffer, box, lacks_it).empty();
}

}  // namespace hetra::detail
