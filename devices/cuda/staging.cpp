#include "cuda/staging.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/copy_shape.hpp"
#include "cuda/copy.hpp"
#include "cuda/stream.hpp"

namespace hetra::detail::cuda {
namespace {

// Boxes of at most `limit` bytes that make up `copy`: whole planes, whole rows, or parts of a row.
std::vector<Copy> pieces_of(const Copy& copy, std::size_t limit) {
  const std::size_t rows = std::max<std::size_t>(1, limit / copy.row_bytes);
  const std::size_t planes = std::max<std::size_t>(1, rows / copy.rows);
  std::vector<Copy> pieces;
  for (std::size_t plane = 0; plane < copy.planes; plane += planes) {
    for (std::size_t row = 0; row < copy.rows; row += rows) {
      for (std::size_t byte = 0; byte < copy.row_bytes; byte += limit) {
        Copy& piece = pieces.emplace_back(advanced(copy, plane, row, byte));
        piece.planes = std::min(planes, copy.planes - plane);
        piece.rows = std::min(rows, copy.rows - row);
        piece.row_bytes = std::min(limit, copy.row_bytes - byte);
      }
    }
  }
  return pieces;
}

Copy between(const Place& from, const Place& to, const Copy& size) {
  return {from, to, size.row_bytes, size.rows, size.planes};
}

void copy_on_host(const Copy& copy) {
  for (std::size_t plane = 0; plane < copy.planes; ++plane) {
    for (std::size_t row = 0; row < copy.rows; ++row) {
      const auto start = [&](const Place& end) {
        return end.host + end.offset + plane * end.plane_pitch + row * end.row_pitch;
      };
      std::memcpy(start(copy.to), start(copy.from), copy.row_bytes);
    }
  }
}

// Whether the host's end lies within one pinned range. A GPU moves short rows one by one, and far
// more slowly than the host packs them.
bool needs_no_staging(const Place& host, const Copy& copy) {
  constexpr std::size_t least_direct_row = 256;
  if (copy.rows > 1 && copy.row_bytes < least_direct_row) return false;
  const std::size_t span =
      (copy.planes - 1) * host.plane_pitch + (copy.rows - 1) * host.row_pitch + copy.row_bytes;
  unsigned type = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 3> answers{&type, &start, &size};
  const auto first = reinterpret_cast<CUdeviceptr>(host.host + host.offset);
  return driver().cuPointerGetAttributes(asked.size(), asked.data(), answers.data(), first) ==
             CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST && start <= first && first + span <= start + size;
}

}  // namespace

Staging::Staging(const Gpu& gpu, CUcontext context, CUstream stream) : gpu_(gpu), stream_(stream) {
  void* pinned = nullptr;
  check(driver().cuMemHostAlloc(&pinned, blocks * block_bytes, 0), "cuMemHostAlloc");
  pinned_ = {static_cast<std::byte*>(pinned), {context}};
  for (auto& event : moved_) {
    event = make_event(context, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
  }
}

Place Staging::block_for(std::size_t index, const Copy& piece) const {
  return {.host = pinned_.get(),
          .offset = index % blocks * block_bytes,
          .row_pitch = piece.row_bytes,
          .plane_pitch = piece.row_bytes * piece.rows};
}

void Staging::send(std::size_t index, const Copy& piece) {
  enqueue_copy(gpu_, stream_, piece);
  check(driver().cuEventRecord(moved_[index % blocks].get(), stream_), "cuEventRecord");
}

void Staging::await(std::size_t index) const { wait_for(moved_[index % blocks].get()); }

void Staging::upload(const Copy& copy) {
  const Copy whole = collapsed(copy);
  if (needs_no_staging(whole.from, whole)) {
    send(0, whole);
    return await(0);
  }
  const auto pieces = pieces_of(whole, block_bytes);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i >= blocks) await(i - blocks);
    const Place block = block_for(i, pieces[i]);
    copy_on_host(between(pieces[i].from, block, pieces[i]));
    send(i, between(block, pieces[i].to, pieces[i]));
  }
  await(pieces.size() - 1);
}

void Staging::download(const Copy& copy) {
  const Copy whole = collapsed(copy);
  if (needs_no_staging(whole.to, whole)) {
    send(0, whole);
    return await(0);
  }
  const auto pieces = pieces_of(whole, block_bytes);
  std::size_t sent = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (; sent < std::min(i + blocks, pieces.size()); ++sent) {
      send(sent, between(pieces[sent].from, block_for(sent, pieces[sent]), pieces[sent]));
    }
    await(i);
    copy_on_host(between(block_for(i, pieces[i]), pieces[i].to, pieces[i]));
  }
}

}  // namespace hetra::detail::cuda
