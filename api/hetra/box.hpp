// Sizes and index ranges of 1 to 3 dimensions. The last dimension has unit stride.
#pragma once

#include <concepts>
#include <cstdint>

#ifdef __CUDACC__
#define HETRA_HOST_DEVICE __host__ __device__
#else
#define HETRA_HOST_DEVICE
#endif

namespace hetra {

using Index = std::int64_t;

// One number for each dimension: the size of a buffer or launch, or a corner of a box.
template <int Rank>
class Extent {
  static_assert(Rank >= 1 && Rank <= 3, "Hetra's buffers and launches have 1 to 3 dimensions");

 public:
  Extent() = default;
  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  HETRA_HOST_DEVICE constexpr Extent(I... values) : values_{static_cast<Index>(values)...} {}

  HETRA_HOST_DEVICE constexpr Index operator[](int dimension) const { return values_[dimension]; }
  HETRA_HOST_DEVICE constexpr Index& operator[](int dimension) { return values_[dimension]; }

  // The number of elements.
  HETRA_HOST_DEVICE constexpr Index size() const {
    Index product = 1;
    for (const Index value : values_) product *= value;
    return product;
  }

  friend constexpr bool operator==(const Extent&, const Extent&) = default;

 private:
  Index values_[Rank]{};
};

template <std::integral... I>
Extent(I...) -> Extent<sizeof...(I)>;

// The indices from `lo` up to but not including `hi`: Box<1>{2, 5}, Box<2>{{0, 0}, {4, 8}}.
template <int Rank>
struct Box {
  Extent<Rank> lo;
  Extent<Rank> hi;

  HETRA_HOST_DEVICE constexpr Extent<Rank> extent() const {
    Extent<Rank> result;
    for (int d = 0; d < Rank; ++d) result[d] = hi[d] > lo[d] ? hi[d] - lo[d] : 0;
    return result;
  }
  HETRA_HOST_DEVICE constexpr Index size() const { return extent().size(); }
  HETRA_HOST_DEVICE constexpr bool empty() const {
    for (int d = 0; d < Rank; ++d) {
      if (hi[d] <= lo[d]) return true;
    }
    return false;
  }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

}  // namespace hetra
