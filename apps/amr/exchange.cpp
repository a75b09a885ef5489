#include "exchange.hpp"

namespace hetra::amr {
namespace {

// Beyond this, the first part of a route can travel while the rest is being computed.
constexpr Index cells_in_a_message = 16384;

DeviceExchange::Sites sites_of(const Layout& layout) {
  DeviceExchange::Sites sites;
  sites.reserve(layout.batches().size());
  for (const Batch& batch : layout.batches()) sites.push_back(&batch.site);
  return sites;
}

void add_links(std::vector<DeviceExchange::Link>& links, const Exchange::Supply& supply,
               const Exchange::Demand& demand) {
  const Point& span = supply.span;
  supply.index.for_each_meeting(
      refined(demand.cells, span), [&](std::size_t at, const Cells& given) {
        const Patch& patch = supply.patches[at];
        const Cells cells = span == ones ? given : coarsened(given, span);
        links.push_back({patch.batch,
                         demand.batch,
                         {cells.extent(), {demand.to, cells.lo}, {patch.stored, given.lo}, span}});
      });
}

}  // namespace

std::vector<Patch> Exchange::add_messages(std::vector<Message>& messages,
                                          const std::map<int, std::vector<Cells>>& boxes,
                                          const Point& span, std::size_t first) {
  std::vector<Patch> places;
  for (const auto& [rank, route] : boxes) {
    for (const Cells& box : route) {
      if (messages.empty() || messages.back().rank != rank ||
          messages.back().cells >= cells_in_a_message)
        messages.push_back({rank});
      // The sender adds up, so that less travels.
      const Cells cells = coarsened(box, span);
      places.push_back(
          {cells, first + messages.size() - 1, Window::dense(messages.back().cells, cells)});
      messages.back().cells += cells.size();
    }
  }
  return places;
}

// Among the devices, what arrives is a further source, and what leaves a further target.
Exchange::Exchange(const Supply& supply, const Layout& to, std::span<const Demand> demands,
                   const std::optional<Routes>& routes)
    : runtime_(&to.runtime()),
      components_(to.law().components),
      spans_ranks_(routes.has_value()),
      targets_(to.batches().size()) {
  DeviceExchange::Sites sources = sites_of(supply.layout);
  DeviceExchange::Sites targets = sites_of(to);
  std::vector<DeviceExchange::Link> links;
  for (const Demand& demand : demands) add_links(links, supply, demand);
  if (routes) {
    const std::vector<Patch> arrived =
        add_messages(incoming_, routes->in, supply.span, sources.size());
    sources.resize(sources.size() + incoming_.size());
    const BoxIndex index = index_of(arrived);
    for (const Demand& demand : demands) add_links(links, {to, arrived, index}, demand);

    for (const Patch& leaving : add_messages(outgoing_, routes->out, supply.span, targets_)) {
      add_links(links, supply, {leaving.cells, leaving.batch, leaving.stored});
      if (leaving.batch < targets.size()) continue;
      packers_.push_back(*targets.emplace_back(sources[links.back().from]));
    }
  }
  devices_ = std::make_shared<DeviceExchange>(sources, targets, components_, links);
}

Arrays Exchange::send(Arrays sources) const {
  const auto transfer_for = [&](const Message& message) {
    return Transfer<double, 2>{
        message.rank, runtime_->private_buffer<double>(Extent{components_, message.cells})};
  };
  std::vector<Transfer<double, 2>> receives;
  receives.reserve(incoming_.size());
  for (const Message& message : incoming_)
    sources.push_back(receives.emplace_back(transfer_for(message)).buffer);
  Arrays sent = devices_->send(std::move(sources));

  std::vector<Transfer<double, 2>> sends;
  sends.reserve(outgoing_.size());
  for (std::size_t i = 0; i < outgoing_.size(); ++i) {
    Accesses accesses;
    accesses.add(sends.emplace_back(transfer_for(outgoing_[i])).buffer, Mode::overwrite);
    const auto pack = [delivery = receive(accesses, targets_ + i, sent)](Sequence& sequence,
                                                                         const Locals& locals) {
      delivery.into(sequence, {locals[0]}, locals, 1, false);
    };
    packers_[i].submit("pack", pack, accesses.list(), priority(2),
                       cost(cost_of_moving(cells_for(targets_ + i), components_)));
  }
  if (spans_ranks_) runtime_->exchange(sends, receives);
  return sent;
}

}  // namespace hetra::amr
