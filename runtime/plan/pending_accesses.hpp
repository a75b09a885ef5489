#pragma once

#include <algorithm>
#include <vector>

#include "plan/instruction.hpp"

namespace hetra::detail {

// The instructions that will touch one piece of memory: a replica, or a buffer on the host. Only
// those in flight are here, and the coordinator bounds their number, so a list is enough.
class PendingAccesses {
 public:
  enum class Kind : std::uint8_t { reads, copies_into, computes, accumulates };

  // Orders `instruction` after the accesses that conflict with this one, and then records it.
  // `is_input` says that a read is spoilt by a failed kernel, and not only by a failed copy.
  void add(Instruction& instruction, const Box3& box, Kind kind, bool is_input = false) {
    for (const Entry& entry : entries_) {
      const bool commutes =
          entry.kind == kind && (kind == Kind::reads || kind == Kind::accumulates);
      if (commutes || entry.id == instruction.id || !overlap(entry.box, box)) continue;
      const bool needs_success = entry.kind == Kind::copies_into
                                     ? kind == Kind::reads || kind == Kind::accumulates
                                     : is_input && entry.kind != Kind::reads;
      depend(instruction, {entry.id, needs_success});
    }
    // What comes after this write thereby also comes after those that it covers.
    if (kind == Kind::copies_into || kind == Kind::computes)
      std::erase_if(entries_, [&](const Entry& entry) { return contains(box, entry.box); });
    entries_.push_back({instruction.id, box, kind});
  }

  void remove(InstructionId id) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.id == id; });
  }

 private:
  struct Entry {
    InstructionId id;
    Box3 box;
    Kind kind;
  };

  static void depend(Instruction& instruction, Dependency dependency) {
    const auto known = std::ranges::find(instruction.after, dependency.on, &Dependency::on);
    if (known == instruction.after.end()) return instruction.after.push_back(dependency);
    known->needs_success = known->needs_success || dependency.needs_success;
  }

  std::vector<Entry> entries_;
};

}  // namespace hetra::detail
