#pragma once

#include <map>
#include <set>

#include "passes/lanes.hpp"
#include "passes/passes.hpp"
#include "passes/shapes.hpp"

namespace hetra::codegen {

// Emits a block for several values of an index or a counter at once. What they have in common is
// emitted once. Where their ways part, pure arithmetic runs under a mask, and the rest lane by
// lane.
class Jammer {
 public:
  Jammer(Cloner& cloner, const ir::Block& block, Shapes::IsSource is_source, Index stride, Jam how);

  // Gives lanes to the source, once the cloner has a copy of it.
  void spread_source(Id id);
  void run() { run(block_, nullptr); }

  // For a variable from outside the block, to which it adds: before the block, and after it.
  void start_partial_sums(Id variable);
  void add_partial_sums(Id variable, Id total);

 private:
  void find_scalars(const ir::Block& block);
  bool can_be_masked(Id id) const;
  Spread value(Id id);
  Spread logic(Op op, const std::vector<Spread>& operands);
  void declare(Id variable, const Spread& initial);
  void assign(Op op, const Spread& variable, const Spread& given, const Spread* mask);

  void run(const ir::Block& block, const Spread* mask);
  void run_node(Id id, const Spread* mask);
  void run_access(Id id);
  void run_together(Id id);
  void run_masked_branches(const ir::Node& node, const Spread* mask);
  bool needs_no_mask(Id statement, Id loop) const;
  bool counts_trips(Id variable, Id loop) const;
  bool run_on_counters(Id id, const std::vector<Spread>& operands);
  void run_masked_loop(Id loop, const Spread* mask);
  void run_lane_by_lane(Id id);

  Cloner& cloner_;
  const ir::Kernel& from_;
  Builder& to_;
  const ir::Block& block_;
  Index stride_;
  Jam how_;
  Shapes shapes_;
  LaneBuilder lanes_;
  std::vector<Spread> values_;
  std::set<Id> scalar_variables_;
  std::map<Id, Id> counters_;  // in a masked loop: the common copy of each count of its trips
  std::set<Id> data_;          // the values that are more than an address's integer arithmetic
};

}  // namespace hetra::codegen
