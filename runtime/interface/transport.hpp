// Moves bytes between the ranks of a job. Messages from one rank are probed in the order sent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hetra::detail {

// One thread at a time calls it. A failure of the network ends the job.
class Transport {
 public:
  static constexpr std::size_t largest_message = std::size_t{1} << 30;

  // A message that has been taken off the queue, and waits to be told where to go.
  struct Arrival {
    int source = 0;
    std::size_t bytes = 0;
    std::uintptr_t handle = 0;
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;
  // The lowest rank that shares this one's memory.
  virtual int node() const = 0;
  // If not, only the thread that made it may call it.
  virtual bool allows_any_thread() const = 0;
  // If not, the other ranks are only imagined, and no message would ever come.
  virtual bool has_peers() const { return true; }

  // Whether the bytes of send() and receive() may lie in a CUDA GPU's memory.
  virtual bool takes_device_memory() const { return false; }

  // It blocks, so it is only for starting up.
  virtual std::vector<std::string> all_gather(const std::string& own) = 0;

  // These two only begin. The memory is in use until collect() gives the token back.
  virtual void send(int to, std::span<const std::byte> bytes, void* token) = 0;
  virtual void receive(const Arrival& arrival, std::byte* to, void* token) = 0;
  virtual void collect(std::vector<void*>& tokens) = 0;

  virtual std::optional<Arrival> probe() = 0;
  virtual void receive_now(const Arrival& arrival, std::byte* to) = 0;
};

// What libhetra_mpi.so exports as `hetra_connect`. It starts MPI unless the program has, and throws
// UsageError. `communicator` is a Fortran handle, or null for the world.
using Connect = Transport*(const int* communicator);

}  // namespace hetra::detail
