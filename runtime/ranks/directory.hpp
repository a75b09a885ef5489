// Where the current values of one buffer are, as far as that concerns this rank.
//
// Each box has a home, which every rank knows: its owner, or else the rank that last wrote it. Any
// other rank gets it from there. That it then has a copy is known only to these two, so each of
// them knows what to send and to receive without being asked, and no other has to follow it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/task.hpp"
#include "memory/buffer_state.hpp"
#include "ranks/owners.hpp"

namespace hetra::detail {

// This rank is at one of its ends.
struct Shipment {
  Box3 box;
  int from = 0;
  int to = 0;
  // Only on the receiver, if it has some of the box already: the rest.
  std::optional<std::vector<Box3>> lacking;
};
using Shipments = std::vector<Shipment>;

// Once the shipments that it asks for have arrived, an owner holds all that it owns.
class Directory : public Attachment {
 public:
  static constexpr Layer layer = Layer::ranks;

  Directory(const Extent3& extent, bool is_blank, int rank, int ranks, std::uint64_t own_number);

  const Owners& owners() const { return owners_; }
  // Whether every rank has its own copy, or none has any.
  bool is_everywhere(const Box3& box) const;
  // The parts of the box that this rank owns, or is the home of.
  std::vector<Box3> at_home(const Box3& box) const;

  // All ranks call the following alike. `rank` may be every_rank in these two.
  void read(const Box3& box, RankId rank, Shipments& shipments);
  void write(const Box3& box, RankId rank, Shipments& shipments);
  // A launch writes this distributed box, or a part of it, on several ranks.
  void write_in_portions(const Box3& box);
  // Its value is being made on `rank`, and is not to go to its owners yet.
  void withhold(const Box3& box, int rank);
  // `partition` counts from the box's corner.
  void give(const Box3& box, const SharedPartition& partition, Shipments& shipments);
  void forget_copies(const Box3& box);
  // The program may now change what it owns, and on all ranks alike what nobody owns.
  void hand_back(const Box3& box, Shipments& shipments);

  // These three are for one portion of a launch. Only its rank and the box's homes need call them.
  // The first may make do with what that rank has computed a second time.
  void read_in_portion(const Box3& box, int rank, Shipments& shipments) {
    bring(box, rank, shipments, true);
  }
  void send_home(const Box3& box, int rank, Shipments& shipments);
  void repeat(const Box3& box, int rank);

  // The parts of the box that other ranks own, and that have taken memory here since the last call.
  // `page` counts elements.
  std::vector<Box3> take_foreign(const Box3& box, Index page);

  const std::uint64_t number;  // the same on all ranks
  bool is_lent = false;        // wrapped, and used since the last wait
  // The steps that have used it since the program last had it; the first is 0 if there are none.
  std::uint64_t first_step = 0;
  std::uint64_t last_step = 0;
  // The tasks that free dropped copies, the latest first. Messages wait for earlier ones, so that a
  // loop which drops its copies holds only a few rounds of them, however far ahead the senders are.
  std::array<TaskRef, 3> drops;

 private:
  // On a box's home this lists all ranks with a copy. Elsewhere only that rank's own entry counts.
  struct Copies {
    bool operator==(const Copies&) const = default;

    std::vector<int> holders;  // sorted
    // A rank that has computed the box a second time may have rounded differently. So its copy is
    // good only for its own portions of launches.
    std::vector<int> repeaters;
    bool takes_memory = false;  // here, even if the copy is out of date
  };

  void bring(const Box3& box, int reader, Shipments& shipments, bool accepts_repeats);
  void broadcast(const Box3& box, Shipments& shipments);
  std::vector<Box3> missing_on(int rank, const Box3& box, bool accepts_repeats) const;
  void add_holder(const Box3& box, int rank);
  void set_home(const Box3& box, RankId home);

  int rank_;
  int ranks_;
  Extent3 extent_;
  Owners owners_;
  // several_ranks stands for the owners, and no_rank for what was never written.
  BoxMap<RankId> homes_;
  BoxMap<Copies> copies_;
};

}  // namespace hetra::detail
