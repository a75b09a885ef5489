// The program's open host views, as all ranks know them. A view may hold up a task of only one
// rank, so whether a wait could end is decided here, alike on all.
#pragma once

#include <string_view>
#include <vector>

#include "graph/task.hpp"

namespace hetra::detail {

class HeldViews {
 public:
  void add(TaskRef view, const AccessRecord& access, SourceLine where, bool forbids_wait);
  // For each access of a later step.
  void note(const AccessRecord& access);

  // Where a view was opened that a later step conflicts with; else null.
  const SourceLine* in_the_way();
  bool holds(const BufferHeader& buffer) const;
  // These throw UsageError.
  void require_none_in_the_way(std::string_view waiting);
  void require_none_before_wait();

 private:
  struct Held {
    TaskRef task;
    AccessRecord access;
    SourceLine where;
    bool forbids_wait = false;
    bool is_in_the_way = false;
  };

  const SourceLine* first_that(bool Held::* quality);

  std::vector<Held> views_;
};

}  // namespace hetra::detail
