// What the algorithms share. An iteration of their kernels works through a block of elements.
#pragma once

#include <hetra/hetra.hpp>

#include <string>

namespace hetra::detail {

constexpr Index blocks_for(Index elements, Index block) { return (elements + block - 1) / block; }

// Calls visit(j) for each of the `elements` that lie in block `b`.
void for_each_in_block(const auto& b, const auto& block, const auto& elements, auto&& visit) {
  const auto first = b * block;
  k::loop(0, k::min(block, elements - first), [&](auto j) { visit(first + j); });
}

// An unsigned number that orders as the key does. The zeros are equal, and NaNs come last.
template <class Key>
auto ordered_bits(const Key& key) {
  using T = symbolic::Native<Key>;
  using Bits = symbolic::Word<std::max<std::size_t>(sizeof(T), 4)>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::floating_point<T>) {
    const auto bits = k::bit_cast<Bits>(key);
    const auto magnitude = bits & ~sign;
    const auto flip = Bits{0} - (bits >> (8 * sizeof(T) - 1));
    const auto is_nan = (std::bit_cast<Bits>(std::numeric_limits<T>::infinity()) - magnitude) >>
                        (8 * sizeof(T) - 1);
    return (sign + ((magnitude ^ flip) - flip)) | (Bits{0} - is_nan);
  } else {
    return k::cast<Bits>(key) + (std::is_signed_v<T> ? sign : 0);
  }
}

inline void require_same_size(const Label& call, Index one, Index other) {
  if (one != other)
    misuse(call, "its buffers have " + std::to_string(one) + " and " + std::to_string(other) +
                     " elements, but need the same number");
}

inline void require_one_element(const Label& call, Index size) {
  if (size != 1)
    misuse(call, "the buffer for its result needs one element, but has " + std::to_string(size));
}

template <class A, class B>
void require_apart(const Label& call, const Buffer<A>& a, const Buffer<B>& b) {
  if (detail_ref(a).buffer() == detail_ref(b).buffer() &&
      overlap(detail_ref(a).box(), detail_ref(b).box()))
    misuse(call, "its buffers overlap");
}

// The range of a launch that errors attribute to the program's own line.
inline LaunchRange<1> range_at(const Label& call, Index size) {
  return {size, Caller(call.where.file, call.where.line)};
}

}  // namespace hetra::detail

#define HETRA_CALLED_FROM ::hetra::detail::SourceLine where = {__builtin_FILE(), __builtin_LINE()}
