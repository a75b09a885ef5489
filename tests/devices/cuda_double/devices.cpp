// The driver's calls for devices and contexts.
#include <cstdio>

#include "machine.hpp"

using namespace hetra::test::cuda;

namespace {

int attribute_value(CUdevice_attribute attribute) {
  const auto& settings = machine().settings;
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'500'000},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, settings.architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, settings.architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, static_cast<int>(settings.largest_pitch)},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, settings.pools ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
  };
  machine().require(values.contains(attribute), "the double knows the attribute");
  return values.at(attribute);
}

}  // namespace

CUresult cuGetErrorName(CUresult result, const char** name) {
  const std::map<CUresult, const char*> names{
      {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE"},
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
      {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN"},
  };
  *name = names.contains(result) ? names.at(result) : nullptr;
  return *name == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*result*/, const char** text) {
  *text = "an error in the CUDA double";
  return CUDA_SUCCESS;
}

// NVRTC asks any driver that it finds for a private interface, and does not check that this exists.
CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDriverGetVersion(int* version) {
  return machine().call(__func__, Needs::nothing,
                        [&] { *version = machine().settings.driver_version; });
}

CUresult cuInit(unsigned flags) {
  return machine().call(__func__, Needs::nothing, [&] {
    machine().require(flags == 0, "the flags are 0");
    if (machine().settings.gpus == 0) throw Refusal{CUDA_ERROR_NO_DEVICE};
    machine().initialised = true;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return machine().call(__func__, Needs::init, [&] { *count = machine().settings.gpus; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return machine().call(__func__, Needs::init,
                        [&] { *device = machine().context_of(ordinal)->gpu; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return machine().call(__func__, Needs::init,
                        [&] { std::snprintf(name, length, "CUDA test double"); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return machine().call(__func__, Needs::init, [&] {
    const int card = machine().settings.first_card + machine().context_of(device)->gpu;
    *uuid = {};
    std::snprintf(uuid->bytes, sizeof uuid->bytes, "double %d", card);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return machine().call(__func__, Needs::init, [&] { *bytes = machine().settings.memory; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  return machine().call(__func__, Needs::init, [&] { *value = attribute_value(attribute); });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return machine().call(__func__, Needs::init,
                        [&] { *can = machine().settings.peer_access && device != peer ? 1 : 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return machine().call(__func__, Needs::init, [&] {
    *context = machine().context_of(device);
    machine().retain(*context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return machine().call(__func__, Needs::init,
                        [&] { machine().release(machine().context_of(device)); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return machine().call(__func__, Needs::init, [&] {
    machine().require(context != nullptr && context->users > 0, "the context is alive");
    Machine::context_stack().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return machine().call(__func__, Needs::context, [&] {
    *context = machine().current();
    Machine::context_stack().pop_back();
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return machine().call(__func__, Needs::context, [&] { *device = machine().current()->gpu; });
}

// What cudaSetDevice does: it replaces the top of the stack.
CUresult cuCtxSetCurrent(CUcontext context) {
  return machine().call(__func__, Needs::init, [&] {
    auto& stack = Machine::context_stack();
    if (!stack.empty()) stack.pop_back();
    if (context != nullptr) stack.push_back(context);
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return machine().call(__func__, Needs::working_context, [&] {
    CUcontext own = machine().current();
    machine().require(flags == 0 && peer != own && peer->users > 0,
                      "the peer is another live context");
    if (!machine().settings.peer_access) throw Refusal{CUDA_ERROR_PEER_ACCESS_UNSUPPORTED};
    if (!own->peers.insert(peer).second) throw Refusal{CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED};
  });
}
