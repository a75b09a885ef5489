#include "cuda/driver.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

namespace hetra::detail::cuda {

const Driver& driver() {
  // Never destroyed, because a runtime with static lifetime may use it during exit.
  static const Driver* const table = new Driver;
  return *table;
}

std::string explain(CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(result, &text) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", text, name);
}

void check(CUresult result, std::string_view call) {
  if (result != CUDA_SUCCESS)
    throw DeviceError(fmt::format("{} failed: {}", call, explain(result)));
}

ContextScope::ContextScope(CUcontext context) {
  check(driver().cuCtxPushCurrent(context), "cuCtxPushCurrent");
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

void Release::operator()(CUevent event) const {
  release_in(context, [&] { driver().cuEventDestroy(event); });
}

void Release::operator()(CUmemoryPool pool) const {
  release_in(context, [&] { driver().cuMemPoolDestroy(pool); });
}

void Release::operator()(CUmodule module) const {
  release_in(context, [&] { driver().cuModuleUnload(module); });
}

void Release::operator()(CUstream stream) const {
  release_in(context, [&] { driver().cuStreamDestroy(stream); });
}

void Release::operator()(std::byte* pinned) const {
  release_in(context, [&] { driver().cuMemFreeHost(pinned); });
}

Owned<CUstream> make_stream(CUcontext context) {
  CUstream stream = nullptr;
  // Non-blocking, or the program's own work on the default stream would serialise with it.
  check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  return {stream, {context}};
}

Owned<CUevent> make_event(CUcontext context, unsigned flags) {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, flags), "cuEventCreate");
  return {event, {context}};
}

}  // namespace hetra::detail::cuda
