// OpenCL leaves it undefined what happens when one queue changes a buffer that another is using,
// even if they keep to different parts of it (the specification's appendix A.1). So an operation
// waits here until no other queue is in its way.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "opencl/api.hpp"

namespace hetra::detail::opencl {

// Copies within the device count as uploads.
enum class Queue : std::uint8_t { uploads, downloads, kernels };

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
  };
  using Ticket = std::list<Claim>::iterator;

  // Issues it now, or when the claims before it that conflict with it have been released.
  void claim(Claim claim);
  // Its operation has ended. Any thread may say so.
  void release(Ticket ticket);

 private:
  bool is_blocked(Ticket waiter);

  std::mutex mutex_;
  std::list<Claim> issued_;
  std::list<Claim> waiting_;  // the oldest first
};

}  // namespace hetra::detail::opencl
