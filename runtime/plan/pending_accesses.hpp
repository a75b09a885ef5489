#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "plan/instruction.hpp"

namespace hetra::detail {

// The instructions in flight that touch one piece of memory: a replica, or a buffer on the host.
class PendingAccesses {
 public:
  enum class Kind : std::uint8_t { reads, copies_into, computes, accumulates };
  struct Touch {
    Kind kind;
    const void* operation = nullptr;  // with which it accumulates

    bool operator==(const Touch&) const = default;
  };

  // Orders `instruction` after the accesses that conflict with this one, and then records it.
  // `is_input` says that a read is spoilt by a failed kernel, and not only by a failed copy.
  void add(Instruction& instruction, const BufferState& buffer, const Box3& box, Touch touch,
           bool is_input = false);
  void remove(InstructionId id, const BufferState& buffer, const Box3& box);

 private:
  struct Entry {
    InstructionId id;
    Box3 box;
    Touch touch;
  };

  // By the bit width of the box's span in the buffer, and then by its first element. The width
  // bounds how far back a search has to look, so thousands of slices do not meet each other.
  std::multimap<std::pair<int, Index>, Entry> entries_;
};

// Leaves one dependency for each earlier instruction.
void merge_dependencies(Instruction& instruction);

}  // namespace hetra::detail
