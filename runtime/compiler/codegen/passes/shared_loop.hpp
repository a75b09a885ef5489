// What the nested forms have in common: a body that is cut at a loop, and teams that run that loop.
#pragma once

#include "passes/cut.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {

class SharedLoop {
 protected:
  // Where an item's own iteration stands after the first part.
  struct Arrival {
    std::vector<Id> context;
    Id is_waiting;  // a variable: it has come to the loop, and nobody has taken that over
    Id trips;       // 0 unless it has come to the loop
  };

  SharedLoop(const ir::Kernel& kernel, Cut cut);

  Arrival run_first_part();

  // These need a context that has been resumed.
  Id trips();
  // The items of a team take turns at the trips from `first` to `end`, counted from 0. The first
  // item then has the totals. The whole group must come here.
  void run_as_team(Id first, Id end, Index team);
  // The variables of the original kernel that a sum adds to.
  const std::vector<Id>& totals() const { return totals_; }

  // An array for each of these nodes of the original kernel.
  std::vector<int> arrays_for(const std::vector<Id>& nodes, ir::ParameterKind kind, Index size);
  void store_all(const std::vector<int>& arrays, Id at, const std::vector<Id>& values);
  std::vector<Id> load_all(const std::vector<int>& arrays, Id at);

  Id is_phase(Phase phase);
  Id lane_in(Index team);
  Id leads(Index team) { return to_.apply(Op::equal, lane_in(team), 0); }
  Id int32(Index value) { return to_.constant(Type::i32, value); }
  Id wide(Id value) { return to_.convert(Type::i64, value); }
  Id count_one(int array, Id at) { return wide(to_.fetch_add(array, at, int32(1))); }

  // NOLINTBEGIN(readability-identifier-naming): they are the forms' own members
  Cut cut_;
  const ir::Node& loop_;
  Builder to_;
  Cloner cloner_;
  // NOLINTEND(readability-identifier-naming)

 private:
  std::vector<Id> totals_;
};

}  // namespace hetra::codegen
