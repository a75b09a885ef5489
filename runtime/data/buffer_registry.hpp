#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <condition_variable>
#include "data/buffer_state.hpp"

namespace hetra::detail {

// The live buffers of one runtime: which memory they cover, and when each is forgotten. Buffers
// keep it alive, so a handle may outlive its runtime.
class BufferRegistry : public std::enable_shared_from_this<BufferRegistry> {
 public:
  // Called, under the registry's lock, for a forgotten buffer that has copies on devices.
  using Discard = std::function<void(std::shared_ptr<BufferState>)>;

  BufferRegistry(Core* core, Discard discard, bool is_sparse)
      : core_(core), is_sparse_(is_sparse), discard_(std::move(discard)) {}

  BufferRef allocate(const BufferShape& shape, SourceLine where, TaskRef creator);
  // Gives a slice of a live buffer that holds the same elements. Any other overlap throws.
  BufferRef wrap(const BufferShape& shape, SourceLine where, TaskRef creator);

  void drop_reference(BufferState& buffer);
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
  using ByAddress = std::multimap<const std::byte*, BufferState*>;

  BufferRef enrol(std::shared_ptr<BufferState> buffer, TaskRef creator);
  BufferState* find_overlap(const BufferState& buffer) const;
  std::shared_ptr<BufferState> forget(BufferState& buffer);

  std::mutex mutex_;
  Core* core_;
  bool is_sparse_;
  Discard discard_;
  std::unordered_map<const BufferState*, std::shared_ptr<BufferState>> live_;
  // Wrapped buffers by the bit width of their span, which bounds how far back a search must look.
  std::map<int, ByAddress> wrapped_;
  std::vector<BufferState*> orphans_;  // without handles, but tasks may still use them
  std::uint64_t waited_epoch_ = 0;
  int settling_ = 0;
  bool is_ending_ = false;
  std::condition_variable settled_;
};

}  // namespace hetra::detail
