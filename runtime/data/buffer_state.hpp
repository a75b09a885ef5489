#pragma once

#include <hetra/detail/submission.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include <thread>
#include "graph/access_history.hpp"
#include "support/box_map.hpp"

namespace hetra::detail {

class BufferRegistry;
class Directory;
class ExactSums;
struct Residency;

struct FreeMemory {
  enum class Source : std::uint8_t { heap, mapping, cold_pool };

  Source source = Source::heap;
  std::size_t bytes = 0;
  void operator()(std::byte* memory) const;
};
using HostMemory = std::unique_ptr<std::byte, FreeMemory>;

// Aligned to a cache line, and not touched. Throws std::bad_alloc.
HostMemory allocate_host_memory(std::size_t bytes);

// Everything about one buffer. The header counts handles and tasks; the shared pointer lets a
// copy that is in flight keep the memory.
struct BufferState : BufferHeader, std::enable_shared_from_this<BufferState> {
  // Allocates the memory unless the shape names some. Throws UsageError for an invalid shape.
  // In a dry run, or among ranks, it may be far larger than the host's: `is_sparse` then makes it
  // take only addresses until it is touched.
  BufferState(const BufferShape& shape, SourceLine line, bool is_sparse = false);
  ~BufferState();

  // For an owned buffer that nothing has used, and that this rank may never touch. On the heap,
  // it would keep pages that others have left from being used again.
  void move_to_cold_memory();

  bool owned() const { return storage != nullptr; }
  Box3 box() const { return {{0, 0, 0}, extent}; }
  std::size_t bytes(const Box3& part) const {
    return static_cast<std::size_t>(part.size()) * element_size;
  }
  // From the first byte to just past the last.
  std::size_t span_bytes() const;
  RawView host_view(const Box3& part) const {
    return {host, part.empty() ? 0 : offset_of(part.lo, strides), part.extent(), strides};
  }
  BufferRef new_reference() {
    add_reference(*this);
    return {this, box()};
  }

  // Read at each submission.
  HostMemory storage;
  const Core* core = nullptr;
  // Of a task that used it; no sooner can it be forgotten.
  std::atomic<std::uint64_t> last_epoch{0};
  std::atomic<TaskId> first_user{0};
  std::atomic<bool> is_reduced{false};  // by any task so far
  AccessHistory history;                // of tasks without a parent

  // False while the host has the only copy, so that CPU tasks need no staging.
  alignas(64) std::atomic<bool> on_devices{false};
  std::unique_ptr<Residency> residency;  // the stager's
  std::unique_ptr<Directory> directory;  // the team's, if ranks share it

  const std::uint64_t id;  // unlike the address, never used again
  const Extent3 extent;
  const std::size_t element_size;
  const void* const type;
  const int rank;
  const SourceLine where;
  const bool is_plain;
  std::atomic<bool> writable;
  TaskRef creator;  // the task that made it, whose children may use it freely

  std::shared_ptr<BufferRegistry> registry;
  bool orphaned = false;  // the registry's

  std::thread::id wrapper;  // the thread that last wrapped it outside a task; the registry's

  std::mutex mutex;  // for combining reductions, and for the next three
  std::unique_ptr<ExactSums> sums;
  double largest_part = 0;                // of a sum, since ranks last compared it
  std::unique_ptr<BoxMap<bool>> written;  // of an owned buffer, in checking mode
};

inline BufferState& state_of(const AccessRecord& access) {
  return *static_cast<BufferState*>(access.buffer);
}

inline BufferState& state_of(const BufferRef& buffer) {
  return static_cast<BufferState&>(*buffer.buffer());
}

// Wrapped memory cannot be forgotten before the wait that covers this epoch.
inline void note_use(BufferState& buffer, std::uint64_t epoch) {
  std::uint64_t last = buffer.last_epoch.load(std::memory_order_relaxed);
  while (last < epoch && !buffer.last_epoch.compare_exchange_weak(last, epoch)) {
  }
}

// An owned buffer can go as soon as its last task has ended, so tasks count their references.
inline void hold_owned_buffers(Task& task) {
  for (AccessRecord& access : task.accesses()) {
    if (!state_of(access).owned()) continue;
    add_reference(*access.buffer);
    access.counted = task.holds_buffers = true;
  }
}

inline void drop_owned_buffers(const Task& task) {
  for (const AccessRecord& access : task.accesses()) {
    if (access.counted) drop_reference(*access.buffer);
  }
}

std::string describe(const BufferState& buffer);  // the 4 x 8 buffer from main.cpp:10
std::string describe(const BufferState& buffer, SourceLine where);

}  // namespace hetra::detail
