#pragma once

#include <hetra/detail/submission.hpp>

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "memory/host_memory.hpp"
#include "memory/modes.hpp"
#include "support/spin_lock.hpp"
#include "support/task_id.hpp"

namespace hetra::detail {

class BufferRegistry;
class ExactSums;

// The layers above this one that keep something for each buffer.
enum class Layer : std::uint8_t { graph, check, plan, issue, ranks };

// What such a layer keeps. Its type names the layer in a constant `layer`.
struct Attachment {
  virtual ~Attachment() = default;
};

// A buffer's shape and host memory. The header counts its handles; the shared pointer lets a copy
// that is in flight keep the memory.
struct BufferState : BufferHeader, std::enable_shared_from_this<BufferState> {
  using Allocate = std::function<HostMemory(std::size_t bytes)>;
  // In place of the first user, if reduce() or adopt() has set the elements. No task has this id.
  static constexpr TaskId prefilled = UINT64_MAX;

  // Allocates the memory unless the shape names some. Throws UsageError for an invalid shape.
  BufferState(const BufferShape& shape, SourceLine line,
              const Allocate& allocate = allocate_host_memory);
  ~BufferState();

  // For an owned buffer that nothing has used, and that this rank may never touch.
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

  // Each layer guards its own attachment. find() gives null until attach() has made it.
  template <class T>
  T* find() const {
    return static_cast<T*>(attachments_[static_cast<std::size_t>(T::layer)].get());
  }
  template <class T, class... Arguments>
  T& attach(Arguments&&... arguments) {
    auto& slot = attachments_[static_cast<std::size_t>(T::layer)];
    if (!slot) slot = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return static_cast<T&>(*slot);
  }
  bool has(Layer layer) const { return attachments_[static_cast<std::size_t>(layer)] != nullptr; }
  void detach(Layer layer) { attachments_[static_cast<std::size_t>(layer)].reset(); }

  // Read at each submission.
  HostMemory storage;
  const Core* core = nullptr;
  // Of a task that used it; no sooner can it be forgotten.
  std::atomic<std::uint64_t> last_epoch{0};
  std::atomic<TaskId> first_user{0};
  // For an owned buffer: one for each access of a pending task, and one while it has any handle.
  std::atomic<int> holders{1};
  std::atomic<bool> is_reduced{false};  // by any task so far

 private:
  std::array<std::unique_ptr<Attachment>, 5> attachments_;

 public:
  // False while the host has the only copy, so that CPU tasks need no staging.
  alignas(64) std::atomic<bool> on_devices{false};

  const std::uint64_t id;  // unlike the address, never used again
  const Extent3 extent;
  const std::size_t element_size;
  const void* const type;
  const int rank;
  const SourceLine where;
  const bool is_plain;
  const bool is_private;
  std::atomic<bool> writable;
  TaskId creator = 0;  // the task that made it, whose children may use it freely
  std::shared_ptr<BufferRegistry> registry;
  bool orphaned = false;    // the registry's
  std::thread::id wrapper;  // the thread that last wrapped it outside a task; the registry's

  std::mutex mutex;  // for combining reductions, and for the next two
  std::unique_ptr<ExactSums> sums;
  double largest_part = 0;  // of a sum, since ranks last compared it

  mutable SpinLock name_lock;
  std::string name;  // empty until the program gives one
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

std::string describe(const BufferState& buffer);  // the 4 x 8 buffer from main.cpp:10
std::string describe(const BufferState& buffer, SourceLine where);

}  // namespace hetra::detail
