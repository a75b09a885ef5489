#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/buffer_ref.hpp>

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hetra {

// A handle on data that a Runtime tracks, or on a box of it. Copies refer to the same data, and
// dropping one never blocks. `T` is const if tasks may only read.
template <class T, int Rank = 1>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(detail::BufferRef ref) : ref_(std::move(ref)) {}
  template <class Mutable>
    requires(std::is_const_v<T> && std::same_as<Mutable, std::remove_const_t<T>>)
  Buffer(const Buffer<Mutable, Rank>& other) : ref_(detail_ref(other)) {}

  // The elements along each dimension, and in all. The last dimension is the contiguous one.
  Extent<Rank> extent() const { return detail::unpad<Rank>(ref_.box().extent()); }
  Index extent(int dimension) const { return extent()[dimension]; }
  Index size() const { return ref_.box().size(); }

  // A slice's indices start at 0. Throws UsageError unless it lies inside this buffer.
  Buffer slice(const Box<Rank>& box) const { return Buffer(ref_.slice(detail::pad(box), Rank)); }

  // [begin, end) of the first dimension, and all of the others.
  Buffer slice(Index begin, Index end) const {
    Box<Rank> box{{}, extent()};
    box.lo[0] = begin;
    box.hi[0] = end;
    return slice(box);
  }

  // Gives the whole buffer the name that traces and errors call it by, and returns this handle.
  //
  //   auto density = rt.buffer<double>(n).named("density");
  Buffer named(std::string_view name) const {
    ref_.name(name);
    return *this;
  }

  // Whether the two share an element.
  bool overlaps(const Buffer<const T, Rank>& other) const {
    const detail::BufferRef& theirs = detail_ref(other);
    return ref_.buffer() == theirs.buffer() && detail::overlap(ref_.box(), theirs.box());
  }

  friend const detail::BufferRef& detail_ref(const Buffer& buffer) { return buffer.ref_; }

 private:
  detail::BufferRef ref_;
};

// For wrapping strided memory: the distance in elements between neighbours along each dimension
// but the last. LAPACK's leading dimension is Strides{lda}.
template <int Count>
struct Strides : Extent<Count> {
  using Extent<Count>::Extent;
};

template <std::integral... I>
Strides(I...) -> Strides<sizeof...(I)>;

}  // namespace hetra
