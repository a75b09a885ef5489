#pragma once

#include "device_exchange.hpp"
#include "routes.hpp"

namespace hetra::amr {

// Gives the batches of one layout cells from those of another, on whichever rank and device.
class Exchange {
 public:
  using Delivery = DeviceExchange::Delivery;

  // What this rank has: the stored cells of these patches, in the arrays of that layout's batches.
  struct Supply {
    const Layout& layout;
    std::span<const Patch> patches;
    const BoxIndex& index;
    Point span = ones;  // so many of them add up to one that is demanded
  };
  static Supply state_of(const Layout& layout, const Point& span = ones) {
    return {layout, layout.patches(), layout.index(), span};
  }
  // It gets those of these cells that any rank has.
  struct Demand {
    Cells cells;
    std::size_t batch = 0;
    Window to;
  };

  // Without routes, no other rank takes part.
  Exchange(const Supply& supply, const Layout& to, std::span<const Demand> demands,
           const std::optional<Routes>& routes);

  // Submits the packing and the messages. All ranks call it, if there are routes.
  Arrays send(Arrays sources) const;
  // Adds what send() returned for that batch to `accesses`.
  Delivery receive(Accesses& accesses, std::size_t batch, const Arrays& sent) const {
    return devices_->receive(accesses, batch, sent);
  }

  bool reaches(std::size_t batch) const { return devices_->reaches(batch); }
  Index cells_for(std::size_t batch) const { return devices_->cells_for(batch); }

 private:
  struct Message {
    int rank = 0;
    Index cells = 0;
  };

  // Adds the messages that carry these boxes, and returns where each box lies in them. They count
  // as batches from `first` on.
  static std::vector<Patch> add_messages(std::vector<Message>& messages,
                                         const std::map<int, std::vector<Cells>>& boxes,
                                         const Point& span, std::size_t first);

  Runtime* runtime_;
  int components_;
  bool spans_ranks_;
  std::size_t targets_;  // the batches of `to`
  std::vector<Message> incoming_;
  std::vector<Message> outgoing_;
  std::vector<Site> packers_;  // of those
  std::shared_ptr<const DeviceExchange> devices_;
};

}  // namespace hetra::amr
