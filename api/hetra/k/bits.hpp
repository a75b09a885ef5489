// Functions of the bits of numbers.
#pragma once

#include <hetra/detail/symbolic/operators.hpp>

#include <bit>
#include <cstdint>

namespace hetra::detail::symbolic {

template <std::size_t Bytes>
using Word = std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>;

// An integer's own bits, without the extension of its sign.
template <IntegerOperand X>
auto unsigned_bits(const X& x) {
  return Like<std::uint64_t, X>(Like<std::make_unsigned_t<Native<X>>, X>(x));
}

}  // namespace hetra::detail::symbolic

namespace hetra::k {

// The bits that are set; the zeros before the first of those; and the zeros after the last. All
// give an int, and count in the width of the argument's type, which may be signed.
template <detail::symbolic::IntegerOperand X>
auto popcount(const X& x) {
  using namespace detail::symbolic;
  if constexpr (Symbolic<X>) {
    return applied<int, std::uint64_t>(Op::popcount, unsigned_bits(x));
  } else {
    return std::popcount(static_cast<std::make_unsigned_t<X>>(x));
  }
}

template <detail::symbolic::IntegerOperand X>
auto countl_zero(const X& x) {
  using namespace detail::symbolic;
  if constexpr (Symbolic<X>) {
    constexpr int missing = 64 - 8 * sizeof(Native<X>);
    return applied<int, std::uint64_t>(Op::leading_zeros, unsigned_bits(x)) - missing;
  } else {
    return std::countl_zero(static_cast<std::make_unsigned_t<X>>(x));
  }
}

template <detail::symbolic::IntegerOperand X>
auto countr_zero(const X& x) {
  using namespace detail::symbolic;
  const auto bits = unsigned_bits(x);
  return k::popcount(Like<Native<X>, X>(~bits & (bits - 1U)));
}

// The upper half of a * b, where the type of that product has only the lower.
template <detail::symbolic::IntegerOperand A, detail::symbolic::IntegerOperand B>
auto mul_hi(const A& a, const B& b) {
  using namespace detail::symbolic;
  using T = Promoted<A, B>;
  if constexpr (sizeof(T) == 4) {
    using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return Like<T, A, B>(Like<Wide, A>(Like<T, A>(a)) * Like<Wide, B>(Like<T, B>(b)) >> 32);
  } else if constexpr (Symbolic<A, B>) {
    return applied<T, T>(Op::multiply_high, a, b);
  } else {
    __extension__ using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    return static_cast<T>(static_cast<Wide>(static_cast<T>(a)) * static_cast<T>(b) >> 64);
  }
}

// std::bit_cast, between numbers of 32 or of 64 bits.
template <class T, detail::symbolic::RealOperand From>
auto bit_cast(const From& value) {
  using namespace detail::symbolic;
  using To = Native<T>;
  using Bits = Word<sizeof(To)>;
  static_assert(detail::KernelReal<To> && sizeof(To) == sizeof(Native<From>) && sizeof(To) >= 4,
                "k::bit_cast takes and gives numbers of the same size, 32 or 64 bits");
  if constexpr (!Symbolic<From>) {
    return std::bit_cast<To>(value);
  } else if constexpr (std::floating_point<To> == std::floating_point<Native<From>>) {
    return Value<To>(value);
  } else if constexpr (std::floating_point<To>) {
    return applied<To, Bits>(Op::reinterpret, value);
  } else {
    return Value<To>(applied<Bits, Native<From>>(Op::reinterpret, value));
  }
}

}  // namespace hetra::k
