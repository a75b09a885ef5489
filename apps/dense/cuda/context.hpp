// What the module holds of a GPU through the driver. It avoids CUDA's runtime library, whose
// cudaSetDevice makes a context on whichever GPU it is told to go back to.
#pragma once

#include <hetra/error.hpp>

#include <cuda.h>
#include <fmt/core.h>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace hetra::dense::gpu {

inline void require(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* text = "an unknown error";
  cuGetErrorString(result, &text);
  throw DeviceError(fmt::format("CUDA failed: {}", text));
}

// The current context, which it keeps alive.
class Context {
 public:
  Context() {
    require(cuCtxGetDevice(&device_));
    require(cuDevicePrimaryCtxRetain(&handle_, device_));
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { cuDevicePrimaryCtxRelease(device_); }

  CUdevice device() const { return device_; }

  // For destructors, which any thread may run.
  void release(auto how) const {
    if (cuCtxPushCurrent(handle_) != CUDA_SUCCESS) return;
    how();
    CUcontext popped = nullptr;
    cuCtxPopCurrent(&popped);
  }

 private:
  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
};

template <auto Destroy>
struct DestroyIn {
  const Context* context = nullptr;

  void operator()(auto* handle) const {
    context->release([&] { Destroy(handle); });
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyIn<Destroy>>;

// Memory for one routine at a time, which the stream's order allows. It comes from the part of the
// device's memory that the runtime's budget leaves.
class Workspace {
 public:
  Workspace(const Context& context, CUstream stream)
      : stream_(stream), memory_(nullptr, {&context}) {}

  // What an earlier call gave may be gone afterwards.
  std::byte* get(std::size_t bytes) {
    if (bytes > bytes_) {
      require(cuStreamSynchronize(stream_));
      memory_.reset();
      bytes_ = 0;
      CUdeviceptr address = 0;
      require(cuMemAlloc(&address, bytes));
      memory_.reset(reinterpret_cast<std::byte*>(address));
      bytes_ = bytes;
    }
    return memory_.get();
  }

 private:
  static void free(std::byte* memory) { cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); }

  CUstream stream_;
  Owned<std::byte*, free> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace hetra::dense::gpu
