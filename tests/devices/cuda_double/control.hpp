// Controls for the test double of the CUDA driver. It needs no CUDA header.
//
// Device memory is host memory, so a variant's queued host work can compute on it. A stream does
// nothing until a thread synchronises with it, which is the latest that the manual allows.
// Kernels are compiled a second time, for the host, and run there. A broken rule of the manual is a
// violation, and one that no test has taken makes the process fail when it exits.
#pragma once

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

struct CUstream_st;

namespace hetra::test {

class CudaDouble {
 public:
  // In which the blocks of a grid run, and the threads of a block.
  enum class Order : std::uint8_t { forward, reverse, alternating };

  struct Settings {
    int gpus = 2;
    int first_card = 0;  // the others follow it; a card's number makes its UUID
    bool peer_access = true;
    bool pools = true;
    int driver_version = 99'000;
    int architecture = 90;
    std::size_t memory = std::size_t{4} << 30;
    std::size_t memory_of_others = 0;  // the part of it that other processes hold
    std::size_t library_memory = 0;    // that must be free for a module or a handle to load
    std::size_t largest_pitch = (std::size_t{1} << 31) - 1;
    std::size_t most_pending_children = 2048;
    std::optional<Order> order;  // by default HETRA_CUDA_DOUBLE_ORDER's, or else alternating
    bool measures_traffic = false;
    std::chrono::milliseconds context_start_time{0};
    std::chrono::milliseconds library_start_time{0};  // of a cuBLAS or cuSOLVER handle
    std::chrono::milliseconds routine_load_time{0};   // in the first call of each of their routines
  };

  // What kernels have asked of global memory, if Settings::measures_traffic.
  struct Traffic {
    std::size_t bytes = 0;         // in sectors of 32, each counted once for a warp's load or store
    std::size_t busy_threads = 0;  // that made any access
    std::size_t most_accesses_by_a_thread = 0;
    std::size_t child_grids = 0;
  };

  struct KernelLaunch {
    int gpu = 0;
    std::string entry;
    bool from_ptx = false;
    std::array<std::size_t, 3> grid{};
    std::array<std::size_t, 3> block{};
    std::vector<std::vector<std::byte>> parameters;
    const void* stream = nullptr;
    bool is_behind_work = false;  // the stream had a kernel or a copy that had not ended
  };

  // Values of CUresult.
  static constexpr int invalid_value = 1;
  static constexpr int out_of_memory = 2;
  static constexpr int stub_library = 34;
  static constexpr int unknown_error = 999;

  // Null unless the libcuda.so.1 that this process finds is the double.
  static CudaDouble* find() {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY);
    void* get = library == nullptr ? nullptr : dlsym(library, "hetra_cuda_double");
    return get == nullptr ? nullptr : reinterpret_cast<CudaDouble* (*)()>(get)();
  }

  // A new machine, with no counts and no planned failures. No context may be alive.
  virtual void reset(const Settings& settings) = 0;

  virtual void set_order(Order order) = 0;

  // After `skip` more calls of that name (without _v2), one returns `result` and does nothing.
  virtual void fail_call(const std::string& name, int result = unknown_error, int skip = 0) = 0;
  // After `skip` more copies, kernels or host functions on that GPU, one faults. As on a real
  // card, the context is lost until its last user releases it.
  virtual void fail_work(int gpu, int skip = 0) = 0;

  // cuLaunchHostFunc for a std::function. Returns the CUresult.
  virtual int enqueue(CUstream_st* stream, std::function<void()> work) = 0;

  virtual int current_gpu() const = 0;  // of this thread's context; -1 without one
  virtual int live_contexts() const = 0;
  virtual std::size_t pinned_bytes() const = 0;
  virtual int calls(const std::string& name) const = 0;
  virtual std::vector<std::string> names_called() const = 0;
  virtual int contexts_made(int gpu) const = 0;
  virtual std::vector<KernelLaunch> launches() const = 0;  // the latest thousand
  virtual Traffic take_traffic() = 0;
  virtual std::vector<std::string> take_violations() = 0;

 protected:
  ~CudaDouble() = default;
};

}  // namespace hetra::test
