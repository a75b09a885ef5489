#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "device.hpp"
#include "memory/buffer_state.hpp"

namespace hetra::detail {

// Pins the host memory of buffers that keep travelling, so that their copies need no staging.
// Pinning costs about as much as a staged copy, so one trip never earns it.
class Pins {
 public:
  // Notes a copy between the host and `device`. The copy has to keep the result until it has ended.
  std::shared_ptr<Pin> before_copy(BufferState& buffer, std::size_t bytes, Device& device);

  // The program may free its own memory after a wait, and a stale pin would go on copying the old
  // pages. has_wrapped() may be asked from any thread.
  bool has_wrapped() const { return has_wrapped_; }
  void release_wrapped();
  static void release(BufferState& buffer) { buffer.detach(Layer::issue); }
  void release_all();

 private:
  std::vector<std::weak_ptr<BufferState>> owned_;
  std::vector<std::weak_ptr<BufferState>> wrapped_;  // that have travelled since the last wait
  std::atomic<bool> has_wrapped_{false};
  std::shared_ptr<std::atomic<std::size_t>> bytes_ = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace hetra::detail
