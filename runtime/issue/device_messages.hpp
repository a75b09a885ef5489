#pragma once

#include <map>
#include <mutex>

#include "issue/stager.hpp"

namespace hetra::detail {

// Lets messages between ranks leave from a GPU's memory and arrive there. Each is packed into a
// block of its own. A box of any shape is then one run for MPI, and no replica has to stay in place
// while another rank takes its time.
//
// It is used in the strand, but a block may be dropped on any thread.
class DeviceMessages {
 public:
  using Block = std::shared_ptr<Memory>;

  DeviceMessages(DeviceTable& devices, Stager& stager, DeviceId gpu);

  Device& device() const { return device_; }

  // For a box that is to be sent or received. Null if the host is the better way, or there is no
  // room.
  Block block_for(const Need& need);
  // Into the block if the need reads, and else out of it.
  void copy(const Need& need, Block block, Stager::Ended ended);

 private:
  bool suits(const Need& need) const;

  Stager& stager_;
  const DeviceId gpu_;
  Device& device_;
  std::size_t room_;  // for more blocks
  std::mutex mutex_;
  // By their sizes. They are kept, since freeing waits for the GPU, and MPI registers each once.
  std::multimap<std::size_t, std::unique_ptr<Memory>> free_;
};

}  // namespace hetra::detail
