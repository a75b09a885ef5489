// The driver's calls for memory and copies.
#include <algorithm>
#include <cstring>

#include "machine.hpp"

using namespace hetra::test::cuda;

namespace {

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

std::shared_ptr<Allocation> allocate(std::size_t bytes) {
  machine().require(bytes > 0, "an allocation is not empty");
  auto allocation = machine().make<Allocation>();
  // As on a card. The size is rounded up too, so the end of one is never the start of the next.
  constexpr std::size_t alignment = 256;
  allocation->bytes.reset(
      static_cast<std::byte*>(std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment)));
  allocation->size = bytes;
  // Not zeros, which would hide a missing copy. The rest of a large block stays uncommitted.
  std::memset(allocation->bytes.get(), 0xcd, std::min<std::size_t>(bytes, 1 << 20));
  machine().allocations[allocation->address()] = allocation;
  return allocation;
}

void reserve(std::size_t bytes) {
  if (bytes > machine().free_memory()) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  machine().current()->reserved += bytes;
}

void trim(Pool& pool) {
  for (const std::size_t bytes : std::exchange(pool.kept, {})) pool.context->reserved -= bytes;
}

void free_at(CUdeviceptr address, bool pinned) {
  machine().require(machine().allocations.contains(address), "only an allocation is freed");
  const auto freed = machine().get<Allocation>(machine().allocations.at(address).get());
  machine().require(freed->pinned == pinned, "memory is freed by the call that matches");
  machine().require(freed->uses == 0 || freed->context->error != CUDA_SUCCESS,
                    "memory is not freed while queued work uses it");
  machine().allocations.erase(address);
  machine().objects.erase(freed.get());
  if (freed->pool != nullptr && freed->pool->keeps) {
    freed->pool->kept.insert(freed->size);
  } else if (!pinned) {
    freed->context->reserved -= freed->size;
  }
}

// One end of a copy. `context` is null on the host.
struct End {
  CUdeviceptr address;
  CUcontext context;
  std::size_t pitch = 0;
  std::size_t height = 0;

  std::byte* row(std::size_t y, std::size_t z) const {
    return reinterpret_cast<std::byte*>(address + (z * height + y) * pitch);
  }
};

void enqueue_copy(CUstream stream, End from, End to, std::size_t width, std::size_t height = 1,
                  std::size_t depth = 1) {
  Allocations uses;
  for (const End& end : {from, to}) {
    const auto span = address_of(end.row(height - 1, depth - 1)) + width - end.address;
    const auto allocation = machine().allocation_at(end.address, span);
    if (end.context == nullptr) {
      machine().require(allocation && allocation->pinned,
                        "an asynchronous copy uses pinned memory");
    } else {
      machine().require(allocation && !allocation->pinned, "a copy stays within its allocation");
      machine().require(allocation->context == end.context, "memory belongs to the context named");
    }
    uses.push_back(allocation);
  }
  const auto run = [=] {
    for (std::size_t z = 0; z < depth; ++z) {
      for (std::size_t y = 0; y < height; ++y) std::memcpy(to.row(y, z), from.row(y, z), width);
    }
  };
  machine().push(stream, {run, true, uses});
}

template <class Parameters>
void enqueue_box(CUstream stream, const Parameters& p, CUcontext source, CUcontext target) {
  const auto end = [&](CUmemorytype type, const void* host, End on_device, std::size_t x,
                       std::size_t y, std::size_t z) {
    End result = on_device;
    if (type == CU_MEMORYTYPE_HOST)
      result = {address_of(host), nullptr, result.pitch, result.height};
    machine().require(result.pitch >= x + p.WidthInBytes, "a row fits its pitch");
    machine().require(result.height >= y + p.Height, "a plane fits its height");
    machine().require(result.pitch <= machine().settings.largest_pitch, "pitches have a limit");
    result.address = address_of(result.row(y, z)) + x;
    return result;
  };
  enqueue_copy(stream,
               end(p.srcMemoryType, p.srcHost, {p.srcDevice, source, p.srcPitch, p.srcHeight},
                   p.srcXInBytes, p.srcY, p.srcZ),
               end(p.dstMemoryType, p.dstHost, {p.dstDevice, target, p.dstPitch, p.dstHeight},
                   p.dstXInBytes, p.dstY, p.dstZ),
               p.WidthInBytes, p.Height, p.Depth);
}

}  // namespace

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return machine().call(__func__, Needs::working_context, [&] {
    *free = machine().free_memory();
    *total = machine().settings.memory;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return machine().call(__func__, Needs::working_context, [&] {
    reserve(bytes);
    *address = allocate(bytes)->address();
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return machine().call(__func__, Needs::context, [&] { free_at(address, false); });
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto allocation = allocate(bytes);
    allocation->pinned = true;
    *pointer = allocation->bytes.get();
  });
}

CUresult cuMemFreeHost(void* pointer) {
  return machine().call(__func__, Needs::context, [&] { free_at(address_of(pointer), true); });
}

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return machine().call(__func__, Needs::working_context, [&] {
    machine().require((flags & CU_MEMHOSTREGISTER_PORTABLE) != 0,
                      "every GPU can use pinned memory");
    const auto next = machine().allocations.lower_bound(address_of(pointer));
    if (machine().allocation_at(address_of(pointer), 1) ||
        (next != machine().allocations.end() && next->first < address_of(pointer) + bytes))
      throw Refusal{CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED};
    const auto range = machine().make<Allocation>();
    range->bytes = {static_cast<std::byte*>(pointer), [](void* /*memory*/) noexcept {}};
    range->size = bytes;
    range->pinned = true;
    machine().allocations[range->address()] = range;
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return machine().call(__func__, Needs::context, [&] { free_at(address_of(pointer), true); });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return machine().call(__func__, Needs::working_context, [&] {
    machine().require(machine().settings.pools, "the device supports pools");
    machine().require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
                          properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
                          properties->location.id == machine().current()->gpu,
                      "the pool is on the current device");
    *pool = reinterpret_cast<CUmemoryPool>(machine().make<Pool>().get());
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return machine().call(__func__, Needs::context, [&] {
    const auto doomed = machine().get<Pool>(pool);
    for (const auto& [address, allocation] : machine().allocations) {
      machine().require(allocation->pool != doomed.get(), "a pool outlives its allocations");
    }
    trim(*doomed);
    machine().objects.erase(pool);
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return machine().call(__func__, Needs::working_context, [&] {
    machine().require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                      "the double knows the attribute");
    machine().get<Pool>(pool)->keeps = *static_cast<cuuint64_t*>(value) > 0;
  });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, std::size_t count) {
  return machine().call(__func__, Needs::init, [&] {
    machine().require(machine().objects.contains(pool), "the handle is alive");
    machine().require(count == 1 && access->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
                          access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                      "a device gets full access");
    if (!machine().settings.peer_access) throw Refusal{CUDA_ERROR_INVALID_DEVICE};
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t /*keep*/) {
  return machine().call(__func__, Needs::working_context,
                        [&] { trim(*machine().get<Pool>(pool)); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto source = machine().get<Pool>(pool);
    if (!source->kept.extract(bytes)) reserve(bytes);
    const auto allocation = allocate(bytes);
    allocation->pool = source.get();
    allocation->ready = false;
    machine().push(stream, {[allocation] { allocation->ready = true; }});
    *address = allocation->address();
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return machine().call(__func__, Needs::context, [&] {
    machine().get<Stream>(stream);
    free_at(address, false);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto found = machine().allocation_at(address, 1);
    for (unsigned i = 0; i < count; ++i) {
      if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
        const unsigned type = found && found->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        *static_cast<unsigned*>(values[i]) = found ? type : 0;
      } else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
        *static_cast<CUdeviceptr*>(values[i]) = found ? found->address() : 0;
      } else {
        machine().require(attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                          "the double knows the attribute");
        *static_cast<std::size_t*>(values[i]) = found ? found->size : 0;
      }
    }
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    enqueue_copy(stream, {address_of(from), nullptr}, {to, machine().current()}, bytes);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    enqueue_copy(stream, {from, machine().current()}, {address_of(to), nullptr}, bytes);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    enqueue_copy(stream, {from, machine().current()}, {to, machine().current()}, bytes);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                           std::size_t bytes, CUstream stream) {
  return machine().call(__func__, Needs::working_context,
                        [&] { enqueue_copy(stream, {from, source}, {to, target}, bytes); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    enqueue_box(stream, *copy, machine().current(), machine().current());
  });
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) {
  return machine().call(__func__, Needs::working_context,
                        [&] { enqueue_box(stream, *copy, copy->srcContext, copy->dstContext); });
}
