// The CUDA driver calls that Hetra makes, and owners for what they create.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/shared_library.hpp"

namespace hetra::detail::cuda {

inline constexpr const char* driver_library = "libcuda.so.1";

struct Driver {
  SharedLibrary library{driver_library};

  HETRA_DRIVER_FUNCTION(cuCtxEnablePeerAccess);
  HETRA_DRIVER_FUNCTION(cuCtxPopCurrent);
  HETRA_DRIVER_FUNCTION(cuCtxPushCurrent);
  HETRA_DRIVER_FUNCTION(cuDeviceCanAccessPeer);
  HETRA_DRIVER_FUNCTION(cuDeviceGet);
  HETRA_DRIVER_FUNCTION(cuDeviceGetAttribute);
  HETRA_DRIVER_FUNCTION(cuDeviceGetCount);
  HETRA_DRIVER_FUNCTION(cuDeviceGetName);
  HETRA_DRIVER_FUNCTION(cuDeviceGetUuid_v2);  // this one tells MIG instances apart
  HETRA_DRIVER_FUNCTION(cuDevicePrimaryCtxRelease);
  HETRA_DRIVER_FUNCTION(cuDevicePrimaryCtxRetain);
  HETRA_DRIVER_FUNCTION(cuDeviceTotalMem);
  HETRA_DRIVER_FUNCTION(cuEventCreate);
  HETRA_DRIVER_FUNCTION(cuEventDestroy);
  HETRA_DRIVER_FUNCTION(cuEventElapsedTime);
  HETRA_DRIVER_FUNCTION(cuEventQuery);
  HETRA_DRIVER_FUNCTION(cuEventRecord);
  HETRA_DRIVER_FUNCTION(cuEventSynchronize);
  HETRA_DRIVER_FUNCTION(cuGetErrorName);
  HETRA_DRIVER_FUNCTION(cuGetErrorString);
  HETRA_DRIVER_FUNCTION(cuGraphAddKernelNode);
  HETRA_DRIVER_FUNCTION(cuGraphCreate);
  HETRA_DRIVER_FUNCTION(cuGraphDestroy);
  HETRA_DRIVER_FUNCTION(cuGraphExecDestroy);
  HETRA_DRIVER_FUNCTION(cuGraphExecKernelNodeSetParams);
  HETRA_DRIVER_FUNCTION(cuGraphInstantiateWithFlags);
  HETRA_DRIVER_FUNCTION(cuGraphLaunch);
  HETRA_DRIVER_FUNCTION(cuInit);
  HETRA_DRIVER_FUNCTION(cuLaunchKernel);
  HETRA_DRIVER_FUNCTION(cuMemAlloc);
  HETRA_DRIVER_FUNCTION(cuMemAllocFromPoolAsync);
  HETRA_DRIVER_FUNCTION(cuMemFree);
  HETRA_DRIVER_FUNCTION(cuMemFreeAsync);
  HETRA_DRIVER_FUNCTION(cuMemFreeHost);
  HETRA_DRIVER_FUNCTION(cuMemGetInfo);
  HETRA_DRIVER_FUNCTION(cuMemHostAlloc);
  HETRA_DRIVER_FUNCTION(cuMemHostRegister);
  HETRA_DRIVER_FUNCTION(cuMemHostUnregister);
  HETRA_DRIVER_FUNCTION(cuMemPoolCreate);
  HETRA_DRIVER_FUNCTION(cuMemPoolDestroy);
  HETRA_DRIVER_FUNCTION(cuMemPoolSetAccess);
  HETRA_DRIVER_FUNCTION(cuMemPoolSetAttribute);
  HETRA_DRIVER_FUNCTION(cuMemPoolTrimTo);
  HETRA_DRIVER_FUNCTION(cuMemcpy3DAsync);
  HETRA_DRIVER_FUNCTION(cuMemcpy3DPeerAsync);
  HETRA_DRIVER_FUNCTION(cuMemcpyDtoDAsync);
  HETRA_DRIVER_FUNCTION(cuMemcpyDtoHAsync);
  HETRA_DRIVER_FUNCTION(cuMemcpyHtoDAsync);
  HETRA_DRIVER_FUNCTION(cuMemcpyPeerAsync);
  HETRA_DRIVER_FUNCTION(cuModuleGetFunction);
  HETRA_DRIVER_FUNCTION(cuModuleLoadData);
  HETRA_DRIVER_FUNCTION(cuModuleUnload);
  HETRA_DRIVER_FUNCTION(cuPointerGetAttributes);
  HETRA_DRIVER_FUNCTION(cuStreamCreateWithPriority);
  HETRA_DRIVER_FUNCTION(cuStreamDestroy);
  HETRA_DRIVER_FUNCTION(cuStreamSynchronize);
  HETRA_DRIVER_FUNCTION(cuStreamWaitEvent);
};

// Opens the driver on first use. Throws DeviceError if there is none.
const Driver& driver();

std::string explain(CUresult result);

// Throws DeviceError unless `result` is CUDA_SUCCESS.
void check(CUresult result, std::string_view call);

// Makes a context current, and then gives the thread back the one that it had.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();
};

// For a thread that works for one context and no other, and so saves two calls each time.
void keep_current(CUcontext context);

// The context that the runtime API uses too, so variants can call that and its libraries.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) {
    check(driver().cuDevicePrimaryCtxRetain(&handle_, device_), "cuDevicePrimaryCtxRetain");
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { driver().cuDevicePrimaryCtxRelease(device_); }

  CUcontext handle() const { return handle_; }

 private:
  CUdevice device_;
  CUcontext handle_ = nullptr;
};

// Runs `release` in a context, for destructors. What a lost context held is gone anyway.
template <class Function>
void release_in(CUcontext context, Function release) {
  if (driver().cuCtxPushCurrent(context) != CUDA_SUCCESS) return;
  release();
  driver().cuCtxPopCurrent(&context);
}

struct Release {
  CUcontext context = nullptr;

  void operator()(CUevent event) const;
  void operator()(CUgraph graph) const;
  void operator()(CUgraphExec graph) const;
  void operator()(CUmemoryPool pool) const;
  void operator()(CUmodule module) const;
  void operator()(CUstream stream) const;
  void operator()(std::byte* pinned) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// These need `context` to be current.
Owned<CUstream> make_stream(CUcontext context, bool is_urgent = false);
Owned<CUevent> make_event(CUcontext context, unsigned flags);

}  // namespace hetra::detail::cuda
