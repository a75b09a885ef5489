// The children of one task. They are ordered among themselves, inside the accesses that it holds.
#pragma once

#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/access_history.hpp"
#include "graph/failures.hpp"
#include "graph/task.hpp"
#include "memory/buffer_state.hpp"

namespace hetra::detail {

// But for `live` and `failures`, only the thread that runs the parent touches it.
struct Scope {
  // Ends when the predecessors of one of the parent's weak accesses have.
  struct Gate {
    const AccessRecord* access = nullptr;
    TaskRef marker;
  };

  std::atomic<std::int64_t> live{1};  // the parent's body, its children and its gates
  FailureLog failures;
  std::uint64_t submitted = 0;
  std::vector<Gate> gates;
  std::unordered_map<std::uint64_t, AccessHistory> histories;  // by the buffer's id
  // Memory that the parent wrapped itself, and that children have used since its last wait.
  std::vector<BufferRef> borrowed;
  std::vector<std::uint64_t> wrapped_again;  // ids of live buffers that the parent wrapped too
};

inline Scope& scope_of(Task& task) {
  if (task.scope == nullptr) task.scope = new Scope;
  return *task.scope;
}

// Throws UsageError unless `parent` holds all that its child accesses.
void require_within_parent(const Label& child, std::span<const AccessRecord> accesses,
                           Task& parent);

// Adds the task's accesses to the histories of its family, and returns its linker, not yet sealed.
// Tasks without a parent must be linked one at a time.
Linker link(Task& task, int core, Tracer* tracer);

}  // namespace hetra::detail
