#pragma once

#include <hetra/detail/box3.hpp>

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

namespace hetra::detail {

// A box of host memory, as equal runs of consecutive bytes.
class HostBox {
 public:
  HostBox() = default;
  explicit HostBox(std::span<std::byte> bytes) : first_(bytes.data()), run_(bytes.size()) {}
  // `strides` count elements.
  HostBox(std::byte* array, const Extent3& strides, std::size_t element_size, const Box3& box)
      : first_(array + static_cast<std::size_t>(offset_of(box.lo, strides)) * element_size),
        run_(static_cast<std::size_t>(box.extent()[2]) * element_size),
        rows_(static_cast<std::size_t>(box.extent()[1])),
        planes_(static_cast<std::size_t>(box.extent()[0])),
        row_pitch_(static_cast<std::size_t>(strides[1]) * element_size),
        plane_pitch_(static_cast<std::size_t>(strides[0]) * element_size) {
    if (rows_ > 1 && run_ != row_pitch_) return;
    run_ *= std::exchange(rows_, 1);
    if (run_ == plane_pitch_) run_ *= std::exchange(planes_, 1);
  }

  std::size_t size() const { return run_ * rows_ * planes_; }
  std::size_t run() const { return run_; }
  // Where the byte is that would be at `offset` if the box were packed.
  std::byte* at(std::size_t offset) const {
    const std::size_t row = offset / run_;
    return first_ + row / rows_ * plane_pitch_ + row % rows_ * row_pitch_ + offset % run_;
  }

  void pack_into(std::byte* packed) const {
    for (std::size_t done = 0; done < size(); done += run_) {
      std::memcpy(packed + done, at(done), run_);
    }
  }
  void unpack_from(const std::byte* packed) const {
    for (std::size_t done = 0; done < size(); done += run_) {
      std::memcpy(at(done), packed + done, run_);
    }
  }

 private:
  std::byte* first_ = nullptr;
  std::size_t run_ = 0;
  std::size_t rows_ = 1;
  std::size_t planes_ = 1;
  std::size_t row_pitch_ = 0;
  std::size_t plane_pitch_ = 0;
};

}  // namespace hetra::detail
