// Reductions that span ranks. While one is open, each rank that takes part reduces into its own
// memory, and only the first holds what was there before.
#pragma once

#include <list>
#include <vector>

#include "ranks/message_tasks.hpp"

namespace hetra::detail {

class Reductions {
 public:
  Reductions(MessageTasks& messages, int rank, int ranks)
      : messages_(messages), rank_(rank), ranks_(ranks) {}

  // Lets `rank` reduce into the box. With every_rank, all are to make the same contributions. Their
  // results may differ by rounding, and rank 0's then counts. A larger difference is an error.
  // With several_ranks, all ranks join those that have, each with a part of its own.
  void join(const AccessRecord& access, const Operand& operand, RankId rank);
  // Makes the value whole on one rank.
  void close(const BufferState& buffer, const Box3& box);
  void close_all();

 private:
  struct Open {
    BufferRef buffer;
    AccessRecord access;
    Operand operand;
    std::vector<RankId> ranks;  // every_rank alone, or those that have joined, in that order
    bool has_all = false;       // the others take part too
  };

  void clear_to_identity(const AccessRecord& access, const Operand& operand);
  void finish(const Open& open);
  void combine_from(const Open& open, int rank);
  void compare(const AccessRecord& access, NumberKind number);

  MessageTasks& messages_;
  const int rank_;
  const int ranks_;
  std::list<Open> open_;
};

}  // namespace hetra::detail
