// Which of a device's next launches may become one kernel.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/fusion.hpp"
#include "compiler/table_accesses.hpp"
#include "launch/workload.hpp"
#include "plan/instruction.hpp"

namespace hetra::detail {

// What a launch of generated code has to tell about itself to go in a batch.
struct Batchable {
  const Workload* workload = nullptr;
  Specialisation specialisation;
  bool is_fold = false;  // it combines the workload's reduction, and is not its own kernel
  // All the chunks of its launch were planned before it was held, and so were the copies that they
  // need.
  bool is_planned_in_full = false;
  bool is_copied = false;  // a copy depends on it
};

// A launch that could be queued on its device now, or right behind others that are held too.
struct HeldLaunch {
  const ir::Kernel& kernel() const { return *launch->call->portable; }

  InstructionId id = InstructionId::none;
  const Launch* launch = nullptr;
  const Batchable* about = nullptr;
  double seconds = 0;  // that it would take by itself
  std::size_t phase = 0;
};

struct FusionGroup {
  // An argument of one of the members.
  struct Source {
    const HeldLaunch* member = nullptr;
    std::size_t argument = 0;

    const RawView& view() const { return member->launch->views[argument]; }
  };

  std::vector<const HeldLaunch*> members;
  Box3 range;
  // These are set only if there are several members.
  Fusion fusion;
  std::vector<Source> sources;  // of each parameter, but for the bounds
  double traffic = 1;           // the part of the members' loads and stores that is left
};

class FusionGrouper {
 public:
  // Launches of fewer items than this are worth fusing even if they share no data.
  explicit FusionGrouper(Index few_items) : few_items_(few_items) {}

  // Running the groups in this order is as good as running the launches in theirs.
  std::vector<FusionGroup> group(std::span<const HeldLaunch> launches);

 private:
  enum class Relation : std::uint8_t { apart, share_inputs, pointwise, entangled };
  struct Facts {
    std::vector<ArgumentUse> uses;
    bool has_loops = false;
    std::vector<TableAccesses> over_table;  // for each argument; none for other launches
  };

  const Facts& facts_of(const HeldLaunch& launch);
  const ArgumentUse& use_of(const FusionGroup::Source& source) {
    return facts_of(*source.member).uses[source.argument];
  }
  bool is_pointwise(const FusionGroup::Source& a, const FusionGroup::Source& b);
  Relation relation(const HeldLaunch& earlier, const HeldLaunch& later);
  Relation relation(const FusionGroup& group, const HeldLaunch& later);
  bool may_join(const FusionGroup& group, const HeldLaunch& launch);
  void describe(FusionGroup& group, std::span<const FusionGroup> later);
  bool is_overwritten(const FusionGroup::Source& first, std::span<const FusionGroup> later);

  const Index few_items_;
  std::map<const ir::Kernel*, Facts> facts_;
  TableFormulas formulas_;
};

}  // namespace hetra::detail
