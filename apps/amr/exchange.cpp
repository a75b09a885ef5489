#include "exchange.hpp"

#include <map>

namespace hetra::amr {
namespace {

constexpr Index cells_worth_a_task = 8192;

}  // namespace

Exchange::Exchange(const Layout& from, const Layout& to, const std::vector<Link>& links)
    : runtime_(&to.runtime()), components_(to.law().components), inboxes_(to.batches().size()) {
  using Pair = std::pair<std::size_t, std::size_t>;
  const auto party = [](const Site& site, std::size_t batch) {
    return site.is_cpu() ? ~static_cast<std::size_t>(site.rank()) : batch;
  };
  std::map<Pair, std::size_t> messages;             // by sender and receiver
  std::map<Pair, std::vector<const Link*>> remote;  // by message and batch
  std::vector<std::map<std::size_t, std::vector<Move>>> received(to.batches().size());
  for (const Link& link : links) {
    const Site& source = from.batches()[link.from].site;
    const Site& target = to.batches()[link.to].site;
    inboxes_[link.to].cells += link.move.size.size();
    if (source == target) {
      std::vector<Move>& moves = received[link.to][link.from];
      if (target.runs_bodies()) moves.push_back(link.move);
      inboxes_[link.to].cells += link.move.source_cells();
      continue;
    }
    const Pair ends{party(source, link.from), party(target, link.to)};
    const std::size_t message = messages.try_emplace(ends, messages.size()).first->second;
    remote[{message, link.from}].push_back(&link);
    inboxes_[link.to].cells += link.move.size.size();
  }

  message_cells_.resize(messages.size());
  for (const auto& [key, parts] : remote) {
    const auto [message, batch] = key;
    const Site& site = from.batches()[batch].site;
    Index& end = message_cells_[message];
    if (end == 0 || packings_.back().source_cells >= cells_worth_a_task) {
      packings_.push_back({.site = site, .message = message, .begin = end});
    }
    Packing& packing = packings_.back();
    std::vector<Move> packed;
    for (const Link* link : parts) {
      // The sender adds up, so that less travels.
      const Move& move = link->move;
      const Cells box{{}, move.size};
      packed.emplace_back(move).to = {Window::dense(end - packing.begin, box)};
      received[link->to][from.batches().size() + message].push_back(
          {move.size, move.to, {Window::dense(end, box)}});
      end += box.size();
      packing.source_cells += move.source_cells();
    }
    packing.parts.push_back({batch, site.runs_bodies() ? MoveList(packed) : MoveList()});
    packing.end = end;
  }
  for (std::size_t batch = 0; batch < inboxes_.size(); ++batch) {
    const bool is_run = to.batches()[batch].site.runs_bodies();
    for (const auto& [array, moves] : received[batch])
      inboxes_[batch].parts.push_back({array, is_run ? MoveList(moves) : MoveList()});
  }
}

Arrays Exchange::send(Arrays sources) const {
  const std::size_t first_message = sources.size();
  for (const Index cells : message_cells_) {
    sources.push_back(runtime_->buffer<double>(Extent{components_, cells}));
  }
  for (const Packing& packing : packings_) {
    Accesses accesses;
    accesses.add(sources[first_message + packing.message].slice(
                     {{0, packing.begin}, {components_, packing.end}}),
                 Mode::overwrite);
    for (const Part& part : packing.parts) accesses.add(sources[part.array], Mode::in);
    const auto pack = [self = shared_from_this(), &packing](Sequence& sequence,
                                                            const Locals& locals) {
      for (std::size_t i = 0; i < packing.parts.size(); ++i) {
        packing.parts[i].moves.run(sequence, {locals[0]}, {locals[1 + i]}, {1, 0, 0}, false);
      }
    };
    const Index cells = packing.source_cells + packing.end - packing.begin;
    packing.site.submit("pack", pack, accesses.list(), cost(cost_of_moving(cells, components_)),
                        priority(2));
  }
  return sources;
}

Exchange::Delivery Exchange::receive(Accesses& accesses, std::size_t batch,
                                     const Arrays& sent) const {
  const Delivery delivery{shared_from_this(), batch, accesses.list().size()};
  for (const Part& part : inboxes_[batch].parts) accesses.add(sent[part.array], Mode::in);
  return delivery;
}

void Exchange::Delivery::into(Sequence& sequence, const Field& target, const Locals& locals,
                              double weight, bool adds) const {
  if (!exchange) return;
  const Inbox& inbox = exchange->inboxes_[batch];
  for (std::size_t i = 0; i < inbox.parts.size(); ++i) {
    inbox.parts[i].moves.run(sequence, target, {locals[first_local + i]}, {weight, 0, 0}, adds);
  }
}

Cost cost_of_moving(Index cells, int components) {
  const auto values = static_cast<double>(cells * components);
  return {values, sizeof(double) * values};
}

}  // namespace hetra::amr
