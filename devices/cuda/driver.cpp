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

void keep_current(CUcontext context) {
  thread_local bool is_current = false;
  if (!is_current) check(driver().cuCtxPushCurrent(context), "cuCtxPushCurrent");
  is_current = true;
}

void Release::operator()(CUevent event) const {
  release_in(context, [&] { driver().cuEventDestroy(event); });
}

void Release::operator()(CUgraph graph) const {
  release_in(context, [&] { driver().cuGraphDestroy(graph); });
}

void Release::operator()(CUgraphExec graph) const {
  release_in(context, [&] { driver().cuGraphExecDestroy(graph); });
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

Owned<CUstream> make_stream(CUcontext context, bool is_urgent) {
  CUstream stream = nullptr;
  // Non-blocking, or the program's own work on the default stream would serialise with it.
  // A lower number is a higher priority, and the driver clamps it to what the card has.
  check(driver().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, is_urgent ? -1 : 0),
        "cuStreamCreateWithPriority");
  return {stream, {context}};
}

Owned<CUevent> make_event(CUcontext context, unsigned flags) {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, flags), "cuEventCreate");
  return {event, {context}};
}

}  // namespace hetra::detail::cuda
