#pragma once

#include "launch/workload.hpp"

namespace hetra::detail {

// A chunk of a kernel, cut into pieces of about equal cost for the CPU's cores.
class Pieces {
 public:
  // A reduction that rounds is cut by its work alone, whatever the other arguments say, so that its
  // result is the same on any number of cores.
  Pieces(const Workload& workload, const Box3& chunk, int cores, Index for_each_core);

  // Of the whole range of such a reduction.
  static Pieces of_sum(const Workload& workload) { return {workload, workload.call().range, 1, 1}; }

  int count() const { return count_; }
  int dimension() const { return dimension_; }
  // Along that dimension, and then the end of the last.
  std::vector<Index> starts() const;
  // It may be empty.
  Box3 operator[](int piece) const;

 private:
  const Workload* workload_;
  Box3 chunk_;
  int dimension_ = 0;
  int count_ = 1;
};

}  // namespace hetra::detail
