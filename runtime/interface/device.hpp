// The one interface behind which the CPU, OpenCL and CUDA back ends stand. Coherence, eviction and
// the order of operations live above it. An operation follows the events that it is given, and all
// else that it depends on has ended. Apart from that, a device may run what it holds in any order.
#pragma once

#include <hetra/detail/call.hpp>
#include <hetra/detail/symbolic/operation.hpp>
#include <hetra/device.hpp>
#include <hetra/error.hpp>
#include <hetra/hints.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "cache_location.hpp"
#include "energy_meter.hpp"
#include "function_ref.hpp"
#include "recipe.hpp"

namespace hetra::detail {

class Device;

// The clock of every executor but a simulation's.
inline double host_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// An allocation on a device. Destroying it frees it, and nothing is in flight on it by then.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual Device& device() const = 0;
  virtual void* handle() const = 0;  // for RawView::memory
};

// One end of a copy. Pitches are in bytes, and `plane_pitch` is a multiple of `row_pitch`.
struct Place {
  Memory* memory = nullptr;  // null on the host
  std::byte* host = nullptr;
  std::size_t offset = 0;  // bytes from the start of `memory` or `host`
  std::size_t row_pitch = 0;
  std::size_t plane_pitch = 0;
};

// A box that is not empty, between two different allocations.
struct Copy {
  Place from;
  Place to;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t planes = 1;

  std::size_t bytes() const { return row_bytes * rows * planes; }
};

// What shapes the code of a portable kernel besides its IR.
struct Specialisation {
  struct Reduction {
    ir::Combine combine = ir::Combine::other;
    Index most_elements = 1;

    friend auto operator<=>(const Reduction&, const Reduction&) = default;
  };

  Index most_reduced_elements() const {
    Index most = 0;
    for (const Reduction& reduction : reductions) most = std::max(most, reduction.most_elements);
    return most;
  }

  bool aliased = false;  // a written argument overlaps another, so pointers cannot be `restrict`
  // The range and all buffers are so small that sums of a few indices fit in 32 bits.
  bool small = false;
  bool is_broad = false;              // the range holds whole tiles of a GPU's groups
  std::vector<Reduction> reductions;  // for each reduced argument
  Recipe recipe;                      // a pass that is not valid here is left out
  bool is_for_boxes = false;          // a grid runs several members of a BoxList

  friend auto operator<=>(const Specialisation&, const Specialisation&) = default;
};

// What the code generator needs to know of a device.
struct CodeTarget {
  DeviceKind kind = DeviceKind::opencl;
  bool runs_on_host = false;  // neighbouring work items share a core, not a memory transaction
  std::size_t largest_group = 256;
  std::size_t local_bytes = 32768;  // the least that OpenCL allows
  bool has_wide_atomics = true;     // of 64 bits
  Index items_to_fill = 1 << 18;
};

// How many private copies of its reductions a program can use.
struct CopyNeeds {
  Index items_for_each = 1;
  std::size_t most_bytes = std::size_t{8} << 20;  // of all, which come back to the host
  bool come_in_pairs = false;  // the second of each collects the rounding errors of the first

  bool operator==(const CopyNeeds&) const = default;
};

// Code that is ready to launch on one device, for any range and arguments.
class Program {
 public:
  virtual ~Program() = default;
  virtual CopyNeeds copy_needs() const { return {}; }
  // Its launches all use the same memory of its own, and so may go only to queue 0.
  virtual bool has_workspace() const { return false; }
};

// What a simulated device takes its time from.
struct Demand {
  Cost cost;
  double items = 1;
  bool single_precision = false;
};

// The most that a device can do in a second.
struct Roof {
  double flops = 0;
  double single_flops = 0;
  double bytes = 0;
};

struct Launch {
  const Call* call = nullptr;        // outlives the launch
  const Program* program = nullptr;  // null where the variant is a host function
  Box3 chunk;                        // not empty
  std::vector<RawView> views;        // one for each argument
  // For generated code with reduced arguments: their views point at room for this many dense
  // copies, one after another. The kernel sets each to the identity and shares the chunk among
  // them. The room ends on a multiple of four bytes, since atomics take whole words.
  Index private_copies = 1;
  // For each argument, whether the launch leaves its memory as it is. It may be empty.
  std::vector<bool> only_reads;

  // For the CPU, whose workers share the chunk in this many pieces of about equal cost.
  int pieces = 1;
  std::function<Box3(int piece)> piece;  // may be empty where `pieces` is 1
  // If set, every piece must be run through this, and not by Call::cpu.
  std::function<void(const Launch& launch, int piece)> run_piece;
  int priority = 0;
  bool shares_loops = false;  // idle workers help with a very long k::sum or k::for_each
  // If set, each worker that took part calls it, before the launch is reported as done.
  std::function<void(int core, double start, double end)> on_share;

  Demand demand;  // set only for a simulated device
  // For a device that only stands in for a real one, the launches that a fused kernel replaces.
  std::vector<Launch> fused;
};

struct Outcome {
  std::exception_ptr error;  // a DeviceError, or what a variant threw
  // When the device began and ended the operation, by its own timers, on the executor's clock.
  double start = 0;
  double end = 0;
  double in_variant = 0;  // the seconds that the host spent in an accelerator's variant
};

// Called exactly once, from any thread, possibly before the operation's call returns. It only
// posts a message, so it neither blocks nor calls the device.
using Done = std::function<void(const Outcome&)>;

// The end of an operation that a device has been given. Other operations can be queued behind it.
class Event {
 public:
  virtual ~Event() = default;
};
using EventPointer = std::shared_ptr<Event>;

// Where an operation goes, and what it has to follow.
struct Order {
  struct Wait {
    EventPointer event;
    // It reads that operation's result, so the device may fail it if that one is known to have.
    bool needs_success = false;
  };

  int queue = 0;  // of a launch; below kernel_queues()
  std::vector<Wait> after;
};

enum class Follower : std::uint8_t { launch, copy_between_devices };

// Host memory that stays locked in place for as long as this lives, which may be on any thread.
class Pin {
 public:
  virtual ~Pin() = default;
};

// Whether copies in both directions can be counted on to run beside its kernels.
inline bool overlaps_copies(const DeviceInfo& info) {
  return !info.runs_on_host && info.kind != DeviceKind::opencl;
}

// Calls come from one thread at a time, though not always the same one; `compile` alone may run
// beside the others. Nothing is in flight, and no Memory or Program is left, at destruction.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  // Only a simulated device knows it without measuring.
  virtual std::optional<Roof> roof() const { return std::nullopt; }
  // None if it runs no generated code. Like `compile`, it may run beside the other calls.
  virtual std::optional<CodeTarget> target() const { return std::nullopt; }

  // Only a simulated device has a meter of its own, and only if its platform gives watts.
  virtual std::unique_ptr<EnergyMeter> meter() { return nullptr; }

  // The same for every process of a node that reaches this piece of hardware.
  virtual std::string card() const { return info().id(); }
  // What other processes leave of info().memory. It may be slow, and run beside the other calls.
  virtual std::size_t free_memory() { return info().memory; }

  // Null when the device is out of memory. Throws DeviceError for any other failure.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;

  // The same, of the kind that a CUDA-aware MPI can reach. Null also if the device has none.
  virtual std::unique_ptr<Memory> allocate_for_messages(std::size_t /*bytes*/) { return nullptr; }
  // For calls into a library that is given such memory. It may run beside the other calls.
  virtual void run_in_context(FunctionRef<void()> work) { work(); }

  // Whether `copy` accepts a source on `peer`. A device always reaches its own memory.
  virtual bool reaches(const Device& peer) const = 0;

  // The destination is on this device, or it is the host and the source is on this device.
  // Like `launch`, it does not wait for the device, and reports every failure through `done`.
  // Both return null if what depends on the operation has to wait for `done`.
  virtual EventPointer copy(const Copy& copy, Order order, Done done) = 0;
  // Lets copies reach the memory without staging. Null if the device cannot, or has no use for it.
  virtual std::unique_ptr<Pin> pin(std::span<std::byte> /*memory*/) { return nullptr; }

  // Queue 0 is for most launches. The others run beside it, and are preferred where they compete.
  virtual int kernel_queues() const { return 1; }
  // Whether such an operation of this device may be given the events of `producer`.
  virtual bool can_wait_for(const Device& /*producer*/, Follower /*follower*/) const {
    return false;
  }

  // Blocks, so the runtime calls it on a thread of its own. Null where the variant is a host
  // function. Throws DeviceError with the compiler's log, or at once when `stop` is requested.
  virtual std::unique_ptr<Program> compile(const Call& call, Specialisation specialisation,
                                           std::stop_token stop = {}) = 0;

  // It does not wait for a variant either, which may spend long in setting up a library.
  virtual EventPointer launch(Launch launch, Order order, Done done) = 0;

  // Whether it takes a sequence of launches as one operation, which is cheaper if the same programs
  // have come in that order before. They are of generated code without a workspace.
  virtual bool replays() const { return false; }
  virtual EventPointer replay(std::vector<Launch> /*launches*/, Order /*order*/, Done /*done*/) {
    return nullptr;
  }
};

struct DiscoveryOptions {
  CacheLocation cache;        // for compiled kernels
  bool include_host = false;  // also OpenCL devices that are the host's CPU
  int host_threads = 1;       // how many threads those may use
};

// Finding a device is cheap: its context and queues are made on first use.
struct Discovery {
  std::vector<std::unique_ptr<Device>> devices;
  std::string absence;  // why there are none
};

}  // namespace hetra::detail
