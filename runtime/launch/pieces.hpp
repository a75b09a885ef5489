#pragma once

#include "launch/workload.hpp"

namespace hetra::detail {

// A chunk of a kernel, cut into pieces of about equal cost for the CPU's cores.
class Pieces {
 public:
  // A reduction that rounds is cut by its work alone, whatever the other arguments say, so that its
  // result is the same on any number of cores.
  Pieces(const Workload& workload, const Box3& chunk, int cores, Index for_each_core);

  int count() const { return count_; }
  // It may be empty.
  Box3 operator[](int piece) const;

 private:
  const Workload* workload_;
  Box3 chunk_;
  int dimension_ = 0;
  int count_ = 1;
};

}  // namespace hetra::detail
