#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "memory/buffer_state.hpp"
#include "memory/wrapped_index.hpp"

namespace hetra::detail {

// The live buffers of one runtime: which memory they cover, and when each is forgotten. Buffers
// keep it alive, so a handle may outlive its runtime.
class BufferRegistry : public std::enable_shared_from_this<BufferRegistry> {
 public:
  // Called, under the registry's lock, for a forgotten buffer that has copies on devices.
  using Discard = std::function<void(std::shared_ptr<BufferState>)>;

  BufferRegistry(Core* core, Discard discard, bool is_sparse)
      : core_(core), is_sparse_(is_sparse), discard_(std::move(discard)) {}

  BufferRef allocate(const BufferShape& shape, SourceLine where, TaskId creator);
  // An owned buffer whose elements are those of the shape, which `owner` keeps.
  BufferRef adopt(BufferShape shape, std::shared_ptr<const void> owner, SourceLine where,
                  TaskId creator);
  // Gives a slice of a live buffer that holds the same elements. Any other overlap throws.
  BufferRef wrap(const BufferShape& shape, SourceLine where, TaskId creator);

  void drop_reference(BufferState& buffer);
  // The last task that kept a dropped buffer has ended.
  void release(BufferState& buffer);
  SpareBlocks& spare_blocks() { return spare_blocks_; }

  // Whether pending tasks keep more than `part` of what they may of dropped buffers. The program
  // then has to let them catch up, and `on_backlog` is called under the lock to say so.
  bool has_backlog(double part = 1) const;
  void watch_backlog(std::function<void()> on_backlog) { on_backlog_ = std::move(on_backlog); }
  // The tasks of all epochs up to this one have ended, and their memory has been handed back.
  void waited_for(std::uint64_t epoch);
  // The runtime is going: before it waits for its tasks, and after.
  void end_settling();
  void detach();

  // For a thread that waits for the users of wrapped memory outside a wait(). It keeps the runtime.
  class Settling {
   public:
    explicit Settling(BufferRegistry& registry);
    Settling(const Settling&) = delete;
    Settling& operator=(const Settling&) = delete;
    ~Settling();

    // Null if the runtime is going.
    Core* core() const { return core_; }
    // What this thread has wrapped and tasks have used since, or `only` if it is among that. They
    // count as waited for, and so can be forgotten, unless give_up() is called.
    const std::vector<BufferRef>& take_wrapped(BufferState* only);
    void give_up();

   private:
    BufferRegistry& registry_;
    Core* core_ = nullptr;
    std::vector<BufferRef> buffers_;
    std::uint64_t last_epoch_ = 0;
  };

 private:
  BufferRef enrol(std::shared_ptr<BufferState> buffer, TaskId creator);
  std::shared_ptr<BufferState> forget(BufferState& buffer);

  std::mutex mutex_;
  Core* core_;
  bool is_sparse_;
  Discard discard_;
  std::unordered_map<const BufferState*, std::shared_ptr<BufferState>> live_;
  WrappedIndex wrapped_;
  SpareBlocks spare_blocks_;
  std::function<void()> on_backlog_;
  std::atomic<std::size_t> held_bytes_{0};  // of the buffers that the program still has
  // Owned buffers that it has dropped, and that only pending tasks keep.
  std::atomic<std::size_t> dropped_bytes_{0};
  std::atomic<int> dropped_count_{0};
  std::vector<BufferState*> orphans_;  // without handles, but tasks may still use them
  std::uint64_t waited_epoch_ = 0;
  int settling_ = 0;
  bool is_ending_ = false;
  std::condition_variable settled_;
};

}  // namespace hetra::detail
