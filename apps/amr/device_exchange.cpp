#include "device_exchange.hpp"

#include <map>

namespace hetra::amr {
namespace {

constexpr Index cells_worth_a_task = 8192;

// A sender or receiver of messages: a batch on an accelerator, or all those on the CPU.
using Party = std::size_t;

Party party_of(const DeviceExchange::Sites& sites, std::size_t batch) {
  return sites[batch]->is_cpu() ? SIZE_MAX : batch;
}

}  // namespace

DeviceExchange::DeviceExchange(const Sites& from, const Sites& to, int components,
                               const std::vector<Link>& links)
    : components_(components), inboxes_(to.size()) {
  std::vector<MovesByArray> received(to.size());
  std::map<Party, std::map<Party, LinksByBatch>> remote;  // by sender and receiver
  for (const Link& link : links) {
    inboxes_[link.to].cells += link.move.size.size();
    if (from[link.from] == nullptr || *from[link.from] == *to[link.to]) {
      received[link.to][link.from].push_back(link.move);
      inboxes_[link.to].cells += link.move.source_cells();
    } else {
      remote[party_of(from, link.from)][party_of(to, link.to)][link.from].push_back(&link);
      inboxes_[link.to].cells += link.move.size.size();
    }
  }
  for (const auto& [sender, messages] : remote) {
    outbox_cells_.push_back(0);
    for (const auto& [receiver, message] : messages) add_message(from, message, received);
  }
  for (Packing& packing : packings_) {
    for (const auto& [batch, moves] : std::exchange(packing.planned, {}))
      packing.parts.push_back({{batch}, MoveList(moves)});
  }
  for (std::size_t batch = 0; batch < inboxes_.size(); ++batch)
    inboxes_[batch].parts = parts_for(*to[batch], received[batch]);
}

void DeviceExchange::add_message(const Sites& from, const LinksByBatch& links,
                                 std::vector<MovesByArray>& received) {
  Index& end = outbox_cells_.back();
  const Index begin = end;
  const std::size_t array = from.size() + messages_.size();
  for (const auto& [batch, own] : links) {
    // An accelerator packs all its messages in one launch. The CPU's need not wait for each other.
    const Site& site = *from[batch];
    if (end == 0 ||
        (site.is_cpu() && (end == begin || packings_.back().source_cells >= cells_worth_a_task)))
      packings_.push_back({site, {outbox_cells_.size() - 1, end, end}});
    Packing& packing = packings_.back();
    for (const Link* link : own) {
      // The sender adds up, so that less travels.
      const Move& move = link->move;
      const Cells box{{}, move.size};
      packing.planned[batch].emplace_back(move).to = {Window::dense(end - packing.run.begin, box)};
      received[link->to][array].push_back({move.size, move.to, {Window::dense(end - begin, box)}});
      packing.run.end = end += box.size();
      packing.source_cells += move.source_cells();
    }
  }
  messages_.push_back({outbox_cells_.size() - 1, begin, end});
}

// On an accelerator the host's time for each launch counts, so plain copies from several arrays
// share one.
std::vector<DeviceExchange::Part> DeviceExchange::parts_for(const Site& site,
                                                            const MovesByArray& moves) {
  std::vector<Part> parts;
  std::vector<std::size_t> arrays;
  std::vector<Move> shared;
  const auto end_shared = [&] {
    if (!arrays.empty()) parts.push_back({std::exchange(arrays, {}), MoveList(shared)});
    shared.clear();
  };
  for (const auto& [array, own] : moves) {
    if (site.is_cpu() || !std::ranges::all_of(own, &Move::is_plain)) {
      parts.push_back({{array}, MoveList(own)});
      continue;
    }
    for (const Move& move : own) shared.emplace_back(move).source = static_cast<int>(arrays.size());
    arrays.push_back(array);
    if (arrays.size() == MoveList::most_sources) end_shared();
  }
  end_shared();
  return parts;
}

Arrays DeviceExchange::send(Arrays sources) const {
  Arrays outboxes;
  for (const Index cells : outbox_cells_)
    outboxes.push_back(
        packings_[0].site.runtime().private_buffer<double>(Extent{components_, cells}));
  const auto slice_for = [&](const Run& run) {
    return outboxes[run.outbox].slice({{0, run.begin}, {components_, run.end}});
  };
  for (const Packing& packing : packings_) {
    Accesses accesses;
    accesses.add(slice_for(packing.run), Mode::overwrite);
    for (const Part& part : packing.parts) accesses.add(sources[part.arrays[0]], Mode::in);
    const auto pack = [self = shared_from_this(), &packing](Sequence& sequence,
                                                            const Locals& locals) {
      for (std::size_t i = 0; i < packing.parts.size(); ++i)
        packing.parts[i].moves.run(sequence, {locals[0]}, {locals[1 + i]}, {1, 0, 0}, false);
    };
    const Index cells = packing.source_cells + packing.run.end - packing.run.begin;
    packing.site.submit("pack", pack, accesses.list(), cost(cost_of_moving(cells, components_)),
                        priority(2));
  }
  for (const Run& message : messages_) sources.push_back(slice_for(message));
  return sources;
}

DeviceExchange::Delivery DeviceExchange::receive(Accesses& accesses, std::size_t batch,
                                                 const Arrays& sent) const {
  const Delivery delivery{shared_from_this(), batch, accesses.list().size()};
  for (const Part& part : inboxes_[batch].parts) {
    for (const std::size_t array : part.arrays) accesses.add(sent[array], Mode::in);
  }
  return delivery;
}

void DeviceExchange::Delivery::into(Sequence& sequence, const Field& target, const Locals& locals,
                                    double weight, bool adds) const {
  if (!exchange) return;
  for (std::size_t next = first_local; const Part& part : exchange->inboxes_[batch].parts) {
    const auto sources = std::span(locals).subspan(next, part.arrays.size());
    next += sources.size();
    if (sources.size() == 1) {
      part.moves.run(sequence, target, {sources[0]}, {weight, 0, 0}, adds);
    } else {
      part.moves.gather(sequence, target, sources, weight, adds);
    }
  }
}

Cost cost_of_moving(Index cells, int components) {
  const auto values = static_cast<double>(cells * components);
  return {values, sizeof(double) * values};
}

}  // namespace hetra::amr
