// Reductions that span ranks. While one is open, each rank that takes part reduces into its own
// memory, and only the first holds what was there before.
#pragma once

#include <list>
#include <vector>

#include "distributed/courier.hpp"

namespace hetra::detail {

class Reductions {
 public:
  Reductions(Courier& courier, int rank) : courier_(courier), rank_(rank) {}

  // Lets `rank` reduce into the box. With every_rank, all make the same contributions or commuting
  // updates, and since their order may differ, rank 0's result counts. `operand` may then be null.
  void join(const AccessRecord& access, const Operand* operand, int rank);
  // Makes the value whole on one rank.
  void close(const BufferState& buffer, const Box3& box);
  void close_all();

 private:
  struct Open {
    BufferRef buffer;
    AccessRecord access;
    decltype(Operand::combine) combine;
    std::vector<int> ranks;  // every_rank alone, or those that take part
  };

  void clear_to_identity(const AccessRecord& access, const Operand& operand);
  void finish(const Open& open);

  Courier& courier_;
  const int rank_;
  std::list<Open> open_;
};

}  // namespace hetra::detail
