// Which ranks own and hold each box of one buffer. Every rank keeps the same one, so each knows
// what to send and to receive without being asked.
#pragma once

#include <hetra/ownership.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "memory/buffer_state.hpp"
#include "ranks/rank_set.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

// A box of a buffer with its owner, or of a launch's range with where it runs.
struct RankBox {
  Box3 box;
  RankId rank = no_rank;
};
using RankBoxes = std::vector<RankBox>;

struct Shipment {
  Box3 box;
  int from = 0;
  int to = 0;

  bool operator==(const Shipment&) const = default;
};
using Shipments = std::vector<Shipment>;

// Once the shipments that it asks for have arrived, an owner holds all that it owns.
class Directory : public Attachment {
 public:
  static constexpr Layer layer = Layer::ranks;

  Directory(const Extent3& extent, bool is_blank, int ranks, std::uint64_t own_number);

  bool is_distributed() const { return owners_.has_value(); }
  // Whether every rank has its own copy, or none has any.
  bool is_everywhere(const Box3& box) const;
  // Of the box's first element; no_rank if that is not distributed.
  RankId owner_of(const Box3& box) const;
  // Covers the box, with no_rank where it is not distributed.
  RankBoxes ownership(const Box3& box) const;

  // `rank` may be every_rank in these two.
  void read(const Box3& box, RankId rank, Shipments& shipments);
  void write(const Box3& box, RankId rank, Shipments& shipments);
  // For a portion of a launch, which may make do with what its rank has computed a second time.
  void read_in_portion(const Box3& box, int rank, Shipments& shipments) {
    bring(box, rank, shipments, true);
  }
  void repeat(const Box3& box, int rank);
  // Its value is being made on `rank`, and is not to go to its owners yet.
  void withhold(const Box3& box, int rank) { holders_.assign(box, RankSet(rank)); }

  void give(const Box3& box, int owner, Shipments& shipments);
  void forget_copies(const Box3& box);
  // The program may now change what it owns, and on all ranks alike what nobody owns.
  void hand_back(const Box3& box, Shipments& shipments);

  const std::uint64_t number;  // the same on all ranks
  bool is_lent = false;        // wrapped, and used since the last wait
  // The steps that have used it since the program last had it; the first is 0 if there are none.
  std::uint64_t first_step = 0;
  std::uint64_t last_step = 0;

 private:
  void bring(const Box3& box, int rank, Shipments& shipments, bool accepts_repeats = false);
  int source_for(const RankSet& holders, int rank) const;

  int ranks_;
  Extent3 extent_;
  std::optional<BoxMap<RankId>> owners_;
  BoxMap<RankSet> holders_;
};

// Grows `box` by `other` if the two make a box.
bool absorb(Box3& box, const Box3& other);

}  // namespace hetra::detail
