// The part of a group of tasks that a thread is expanding.
#pragma once

#include <atomic>
#include <vector>

#include "graph/task.hpp"
#include "launch/touches.hpp"

namespace hetra::detail {

// While it lives, what its thread submits under `parent` is a member. Other ranks do not see the
// members, so those have to keep to what the group has declared.
class GroupPart {
 public:
  // It counts itself in `open`, so that a runtime without groups need not look for one.
  GroupPart(const Core& core, std::atomic<int>& open, const Task* parent, const Label& group,
            std::vector<AccessRecord> declared);
  GroupPart(const GroupPart&) = delete;
  GroupPart& operator=(const GroupPart&) = delete;
  ~GroupPart();

  // Null unless this thread is expanding one there.
  static const GroupPart* current(const Core& core, const Task* parent);

  // These throw UsageError.
  void require_declared(const Label& member, std::span<const AccessRecord> accesses) const;
  [[noreturn]] void refuse(SourceLine where, std::string_view call) const;

 private:
  bool covers(const AccessRecord& access) const;

  const Core& core_;
  std::atomic<int>& open_;
  const Task* parent_;
  Label group_;
  std::vector<AccessRecord> declared_;
  const GroupPart* outer_;
};

}  // namespace hetra::detail
