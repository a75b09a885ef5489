// Infers the edges of the graph from the order of accesses.
#pragma once

#include <memory>

#include "graph/access_group.hpp"
#include "graph/sliced_history.hpp"

namespace hetra::detail {

// The latest accesses to one buffer by one family of sibling tasks.
class AccessHistory {
 public:
  explicit AccessHistory(const Extent3& extent) : extent_(extent) {}

  // Records that `accessor` makes this access, and gives `linker` the edges that it needs. The
  // linker's task is the accessor, or for a weak access a marker that the children wait for.
  void add(const AccessRecord& access, TaskRef accessor, Linker& linker) {
    if (access.box.empty()) return;
    const bool is_whole = access.box == Box3{{}, extent_};
    if (!slices_ && is_whole) return whole_.add(access, accessor, linker);
    if (!slices_) slices_ = std::make_unique<SlicedHistory>(extent_, std::exchange(whole_, {}));
    slices_->add(access, accessor, linker);
    if (is_whole && is_exclusive(access.mode)) {
      slices_.reset();
      whole_.add(access, accessor, linker);
    }
  }

 private:
  Extent3 extent_;
  std::unique_ptr<SlicedHistory> slices_;
  AccessGroup whole_;  // while no slice has been accessed, which spares the lookup
};

}  // namespace hetra::detail
