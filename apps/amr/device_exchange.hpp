#pragma once

#include <map>
#include <memory>
#include <vector>

#include "arrays.hpp"
#include "kernels/moves.hpp"

namespace hetra::amr {

// Moves cells from the arrays of some of this rank's batches into those of others. On one device a
// batch reads its sources in place. Between two, all that one batch needs of another travels as one
// message, and each CPU's many small batches count as one.
class DeviceExchange : public std::enable_shared_from_this<DeviceExchange> {
 public:
  struct Link {
    std::size_t from = 0;
    std::size_t to = 0;
    Move move;
  };

  // What one batch gets, for the body of its sequence.
  struct Delivery {
    std::shared_ptr<const DeviceExchange> exchange;
    std::size_t batch = 0;
    std::size_t first_local = 0;

    void into(Sequence& sequence, const Field& target, const Locals& locals, double weight,
              bool adds) const;
  };

  // Of each batch. A source without one is read in place from any.
  using Sites = std::vector<const Site*>;

  DeviceExchange(const Sites& from, const Sites& to, int components,
                 const std::vector<Link>& links);

  // Submits the packing, and returns `sources` followed by the messages.
  Arrays send(Arrays sources) const;
  // Adds what send() returned for that batch to `accesses`.
  Delivery receive(Accesses& accesses, std::size_t batch, const Arrays& sent) const;

  bool reaches(std::size_t batch) const { return !inboxes_[batch].parts.empty(); }
  // That its delivery reads and writes.
  Index cells_for(std::size_t batch) const { return inboxes_[batch].cells; }

 private:
  using MovesByArray = std::map<std::size_t, std::vector<Move>>;
  using LinksByBatch = std::map<std::size_t, std::vector<const Link*>>;

  // One launch, and the arrays that it reads.
  struct Part {
    std::vector<std::size_t> arrays;
    MoveList moves;
  };
  struct Inbox {
    std::vector<Part> parts;
    Index cells = 0;
  };
  // Cells of an outbox, which is one array with all the messages of a sender.
  struct Run {
    std::size_t outbox = 0;
    Index begin = 0;
    Index end = 0;
  };
  // What one sequence writes.
  struct Packing {
    Site site;
    Run run;
    Index source_cells = 0;
    MovesByArray planned;  // until they are all known, and become the parts
    std::vector<Part> parts;
  };

  // To the last outbox.
  void add_message(const Sites& from, const LinksByBatch& links,
                   std::vector<MovesByArray>& received);
  static std::vector<Part> parts_for(const Site& site, const MovesByArray& moves);

  int components_;
  std::vector<Inbox> inboxes_;
  std::vector<Packing> packings_;
  std::vector<Index> outbox_cells_;
  std::vector<Run> messages_;
};

// Of reading and writing that many cells in all, on the CPU.
Cost cost_of_moving(Index cells, int components);

}  // namespace hetra::amr
