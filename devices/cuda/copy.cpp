#include "cuda/copy.hpp"

#include <algorithm>
#include <utility>

#include "common/copy_shape.hpp"
#include "cuda/memory_pool.hpp"

namespace hetra::detail::cuda {
namespace {

CUdeviceptr address_of(const Place& place) { return memory_of(place).address() + place.offset; }
CUcontext context_of(const Place& place) { return memory_of(place).pool().context(); }

bool crosses_contexts(const Copy& copy) {
  return copy.from.memory != nullptr && copy.to.memory != nullptr &&
         context_of(copy.from) != context_of(copy.to);
}

CUresult enqueue_row(CUstream stream, const Copy& copy) {
  const auto& [from, to, bytes, rows, planes] = copy;
  if (from.memory == nullptr) {
    return driver().cuMemcpyHtoDAsync(address_of(to), from.host + from.offset, bytes, stream);
  }
  if (to.memory == nullptr) {
    return driver().cuMemcpyDtoHAsync(to.host + to.offset, address_of(from), bytes, stream);
  }
  if (crosses_contexts(copy)) {
    return driver().cuMemcpyPeerAsync(address_of(to), context_of(to), address_of(from),
                                      context_of(from), bytes, stream);
  }
  return driver().cuMemcpyDtoDAsync(address_of(to), address_of(from), bytes, stream);
}

// CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER share these fields.
template <class Parameters>
Parameters parameters_of(const Copy& copy) {
  const auto& [from, to, row_bytes, rows, planes] = copy;
  Parameters result{};  // NOLINT(bugprone-invalid-enum-default-initialization): both are set below
  if (from.memory == nullptr) {
    result.srcMemoryType = CU_MEMORYTYPE_HOST;
    result.srcHost = from.host + from.offset;
  } else {
    result.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    result.srcDevice = address_of(from);
  }
  if (to.memory == nullptr) {
    result.dstMemoryType = CU_MEMORYTYPE_HOST;
    result.dstHost = to.host + to.offset;
  } else {
    result.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    result.dstDevice = address_of(to);
  }
  result.srcPitch = from.row_pitch;
  result.srcHeight = from.plane_pitch / from.row_pitch;
  result.dstPitch = to.row_pitch;
  result.dstHeight = to.plane_pitch / to.row_pitch;
  result.WidthInBytes = row_bytes;
  result.Height = rows;
  result.Depth = planes;
  return result;
}

// One plane takes the 3-D call too, as cuMemcpy2DAsync may refuse a pitch within a device that
// did not come from cuMemAllocPitch.
CUresult enqueue_box(CUstream stream, const Copy& copy) {
  if (!crosses_contexts(copy)) {
    const auto parameters = parameters_of<CUDA_MEMCPY3D>(copy);
    return driver().cuMemcpy3DAsync(&parameters, stream);
  }
  auto parameters = parameters_of<CUDA_MEMCPY3D_PEER>(copy);
  parameters.srcContext = context_of(copy.from);
  parameters.dstContext = context_of(copy.to);
  return driver().cuMemcpy3DPeerAsync(&parameters, stream);
}

}  // namespace

void enqueue_copy(const Gpu& gpu, CUstream stream, const Copy& box) {
  Copy copy = collapsed(box);
  const bool pitches_fit = std::max(copy.from.row_pitch, copy.to.row_pitch) <= gpu.largest_pitch;
  if (copy.rows == 1 || pitches_fit) {
    const CUresult result = copy.rows == 1 ? enqueue_row(stream, copy) : enqueue_box(stream, copy);
    if (copy.rows == 1 || result != CUDA_ERROR_INVALID_VALUE) return check(result, "a CUDA copy");
  }

  // The driver does not take this shape, so peel off its outermost dimension.
  if (const std::size_t planes = std::exchange(copy.planes, 1); planes > 1) {
    for (std::size_t i = 0; i < planes; ++i) enqueue_copy(gpu, stream, advanced(copy, i, 0, 0));
  } else {
    const std::size_t rows = std::exchange(copy.rows, 1);
    for (std::size_t i = 0; i < rows; ++i) enqueue_copy(gpu, stream, advanced(copy, 0, i, 0));
  }
}

}  // namespace hetra::detail::cuda
