#pragma once

#include <hetra/detail/box3.hpp>

#include <atomic>
#include <cstddef>
#include <exception>
#include <string_view>
#include <utility>

namespace hetra::detail {

// The part of a buffer's state that the templates need.
struct BufferHeader {
  std::atomic<int> references{1};
  bool is_wrapped = false;
  std::byte* host = nullptr;
  Extent3 strides;
};

// Drops what may be the last reference, under the lock that wrapping the memory again takes.
void drop_last_reference(BufferHeader& buffer) noexcept;

// An exception may be about to free this wrapped memory. Waits for the tasks that use it.
void settle_for_unwinding(BufferHeader& buffer) noexcept;

inline void add_reference(BufferHeader& buffer) noexcept {
  buffer.references.fetch_add(1, std::memory_order_relaxed);
}

inline void drop_reference(BufferHeader& buffer) noexcept {
  int count = buffer.references.load(std::memory_order_relaxed);
  while (count > 1) {
    if (buffer.references.compare_exchange_weak(count, count - 1, std::memory_order_acq_rel))
      return;
  }
  drop_last_reference(buffer);
}

// A counted reference to a box of a buffer.
class BufferRef {
 public:
  BufferRef() = default;
  // Takes over a reference that the caller has already counted.
  BufferRef(BufferHeader* buffer, const Box3& box) : buffer_(buffer), box_(box) {}
  BufferRef(const BufferRef& other) : buffer_(other.buffer_), box_(other.box_) {
    if (buffer_ != nullptr) add_reference(*buffer_);
  }
  BufferRef(BufferRef&& other) noexcept
      : buffer_(std::exchange(other.buffer_, nullptr)), box_(std::exchange(other.box_, {})) {}
  BufferRef& operator=(BufferRef other) noexcept {
    std::swap(buffer_, other.buffer_);
    box_ = other.box_;
    return *this;
  }
  ~BufferRef() {
    if (buffer_ == nullptr) return;
    if (buffer_->is_wrapped && std::uncaught_exceptions() > 0) settle_for_unwinding(*buffer_);
    drop_reference(*buffer_);
  }

  BufferHeader* buffer() const { return buffer_; }
  const Box3& box() const { return box_; }

  // `part` counts from this box's corner. Throws UsageError unless it lies inside.
  BufferRef slice(const Box3& part, int rank) const;
  void name(std::string_view text) const;

 private:
  BufferHeader* buffer_ = nullptr;
  Box3 box_;
};

// Copies `element` all over an owned buffer, if no task has been given that yet.
void fill_if_unused(const BufferRef& buffer, const void* element);

}  // namespace hetra::detail
