#include "memory/buffer_state.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "memory/buffer_registry.hpp"
#include "memory/exact_sums.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

std::atomic<std::uint64_t> next_id{1};

[[noreturn]] void refuse(SourceLine where, std::string_view message) {
  throw UsageError(fmt::format("{}: {}", describe(where), message));
}

// Also refuses a shape whose size in bytes would overflow.
Extent3 strides_of(const BufferShape& shape, SourceLine where) {
  const Extent3& extent = shape.extent;
  const auto product = [&](Index a, Index b) {
    Index result = 0;
    if (a < 0 || b < 0 || __builtin_mul_overflow(a, b, &result)) {
      refuse(where,
             fmt::format("a buffer cannot have the extent {}", describe(extent, shape.rank)));
    }
    return result;
  };
  const Index row = shape.strides ? (*shape.strides)[2] : extent[2];
  const Index rows = product(row, extent[1]);
  const Index plane = shape.strides && shape.rank == 3 ? (*shape.strides)[1] : rows;
  product(product(plane, extent[0]), static_cast<Index>(shape.element_size));
  product(extent[2], 1);
  if (row < extent[2] || plane < rows || (row > 0 && plane % row != 0)) {
    refuse(where, fmt::format("the strides do not make {} a block of a dense array: each must "
                              "cover the dimensions after it, and be a multiple of the next",
                              describe(extent, shape.rank)));
  }
  return {plane, row, 1};
}

}  // namespace

BufferState::BufferState(const BufferShape& shape, SourceLine line, const Allocate& allocate)
    : id(next_id++),
      extent(shape.extent),
      element_size(shape.element_size),
      type(shape.type),
      rank(shape.rank),
      where(line),
      is_plain(shape.is_plain),
      is_private(shape.is_private),
      writable(shape.writable) {
  strides = strides_of(shape, where);
  is_wrapped = shape.host != nullptr;
  if (shape.host == nullptr) storage = allocate(bytes(box()));
  host = storage ? storage.get() : static_cast<std::byte*>(const_cast<void*>(shape.host));
}

BufferState::~BufferState() {
  attachments_ = {};  // they may still refer to the memory
  if (registry && storage) registry->spare_blocks().give(std::move(storage));
}

void BufferState::move_to_cold_memory() {
  if (storage.get_deleter().source != FreeMemory::Source::heap) return;
  storage = allocate_cold_memory(bytes(box()));
  host = storage.get();
}

std::size_t BufferState::span_bytes() const {
  if (box().empty()) return 0;
  const Extent3 last{extent[0] - 1, extent[1] - 1, extent[2] - 1};
  return static_cast<std::size_t>(offset_of(last, strides) + 1) * element_size;
}

std::string describe(const BufferState& buffer) { return describe(buffer, buffer.where); }

std::string describe(const BufferState& buffer, SourceLine where) {
  if (const std::scoped_lock lock(buffer.name_lock); !buffer.name.empty())
    return fmt::format("'{}'", buffer.name);
  return fmt::format("the buffer of {} elements from {}", describe(buffer.extent, buffer.rank),
                     describe(where));
}

void BufferRef::name(std::string_view text) const {
  constexpr std::size_t longest = 200;
  if (buffer_ == nullptr) throw UsageError("an empty Buffer handle cannot be named");
  if (text.size() > longest)
    throw UsageError(fmt::format("a buffer's name has at most {} bytes", longest));
  auto& buffer = static_cast<BufferState&>(*buffer_);
  const std::scoped_lock lock(buffer.name_lock);
  buffer.name = text;
}

BufferRef BufferRef::slice(const Box3& part, int rank) const {
  const Extent3 extent = box_.extent();
  for (int d = 0; d < 3; ++d) {
    if (buffer_ != nullptr && 0 <= part.lo[d] && part.lo[d] <= part.hi[d] &&
        part.hi[d] <= extent[d]) {
      continue;
    }
    throw UsageError(fmt::format("the slice {} does not lie inside a buffer of {} elements",
                                 describe(part, rank), describe(extent, rank)));
  }
  add_reference(*buffer_);
  return {buffer_, shifted(part, box_.lo)};
}

void fill_if_unused(const BufferRef& buffer, const void* element) {
  if (buffer.buffer() == nullptr) return;  // submission refuses it
  BufferState& state = state_of(buffer);
  if (!state.owned() || state.first_user.load(std::memory_order_relaxed) != 0) return;
  const std::scoped_lock lock(state.mutex);
  if (state.first_user != 0) return;
  for (std::size_t at = 0; at < state.bytes(state.box()); at += state.element_size)
    std::memcpy(state.host + at, element, state.element_size);
  state.first_user = BufferState::prefilled;
}

void require_size(const Extent3& extent, int rank, std::size_t size, SourceLine where) {
  strides_of({.element_size = 1, .rank = rank, .extent = extent}, where);
  if (static_cast<std::size_t>(extent.size()) == size) return;
  refuse(where, fmt::format("cannot wrap {} elements as {}", size, describe(extent, rank)));
}

}  // namespace hetra::detail
