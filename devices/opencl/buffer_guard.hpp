// OpenCL leaves it undefined what happens when one queue changes a buffer that another is using,
// even if they keep to different parts of it (the specification's appendix A.1). So an operation
// waits here until no other queue is in its way. A kernel need not wait for another kernel that is
// enqueued, since it can follow that one's event.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "opencl/api.hpp"

namespace hetra::detail::opencl {

// Copies within the device count as uploads.
enum class Queue : std::uint8_t { uploads, downloads, kernels, kernels_2, kernels_3 };
inline constexpr int kernel_queue_count = 3;

using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

class BufferGuard {
 public:
  struct Use {
    cl_mem buffer = nullptr;
    bool writes = false;
  };

  struct Claim {
    Queue queue = Queue::kernels;
    std::vector<Use> uses;
    // Enqueues the operation. `has_waited` says that the end of another one has called it.
    std::function<void(std::list<Claim>::iterator own, bool has_waited)> issue;
    std::vector<SharedEvent> after;  // what it has to follow; set before `issue` is called
    SharedEvent end;
  };
  using Ticket = std::list<Claim>::iterator;

  // Issues it now, or when the claims before it that conflict with it have been released.
  void claim(Claim claim);
  // Its kernel has been enqueued, and ends with this event.
  void note_event(Ticket ticket, cl_event end);
  // Its operation has ended. Any thread may say so.
  void release(Ticket ticket);

 private:
  bool try_to_admit(Ticket waiter);

  std::mutex mutex_;
  std::list<Claim> issued_;
  std::list<Claim> waiting_;  // the oldest first
};

}  // namespace hetra::detail::opencl
