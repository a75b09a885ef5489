// The latest steps of a loop, which stand for those to come.
#pragma once

#include <deque>
#include <map>

#include "loops/step.hpp"

namespace hetra::detail {

class RecentSteps {
 public:
  // Sets whether it is major. Returns whether the loop has turned out to have shrunk, in which case
  // the steps from before are forgotten.
  bool add(LoopStep step);
  void take_from(RecentSteps& other);

  const LoopStep& latest() const { return steps_.back(); }
  bool latest_has_recurred() const { return occurrences_.at(latest().role()) > 1; }
  // Whole turns. They end with the latest launch, and begin just after an earlier one of its role.
  std::vector<const LoopStep*> turns() const;
  int roles() const { return static_cast<int>(occurrences_.size()); }
  bool has_run(const Family* family) const;
  bool has_written(std::uint64_t buffer) const;

 private:
  void push(LoopStep step);
  void forget_oldest();

  std::deque<LoopStep> steps_;
  std::map<LoopStep::Role, int> occurrences_;
  int since_major_ = 0;  // launches
  int shrinkings_ = 0;
};

}  // namespace hetra::detail
