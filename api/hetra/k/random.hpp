// Random numbers without a state. Each is a function of a seed, an index and the number of the
// draw, so it is the same on every device, under any split, and in plain code.
//
// The generator is Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as
// easy as 1, 2, 3", SC 2011. Its key is the seed, and its counter is the index and then the draw.
#pragma once

#include <hetra/k/bits.hpp>
#include <hetra/k/math.hpp>

#include <cstdint>

namespace hetra::detail::symbolic {

// One half of the generator's 128 bits. The earlier word of each pair is the lower.
template <Op Half, IntegerOperand Seed, IntegerOperand I, IntegerOperand Draw>
auto philox(const Seed& seed, const I& index, const Draw& draw) {
  using std::uint32_t;
  using std::uint64_t;
  if constexpr (Symbolic<Seed, I, Draw>) {
    return applied<uint64_t, uint64_t>(Half, seed, index, draw);
  } else {
    const auto low = [](auto bits) { return static_cast<uint32_t>(bits); };
    const auto high = [](auto bits) {
      return static_cast<uint32_t>(static_cast<uint64_t>(bits) >> 32);
    };
    uint32_t words[]{low(index), high(index), low(draw), high(draw)};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * words[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
      words[0] = high(second) ^ words[1] ^ (low(seed) + round * 0x9E3779B9);
      words[1] = low(second);
      words[2] = high(first) ^ words[3] ^ (high(seed) + round * 0xBB67AE85);
      words[3] = low(first);
    }
    constexpr int at = Half == Op::random_low ? 0 : 2;
    return words[at] | uint64_t{words[at + 1]} << 32;
  }
}

// The upper bits become the fraction of a number between 1 and 2, which vectorises on any
// processor.
template <std::floating_point T, class Bits>
auto in_unit_interval(const Bits& bits) {
  if constexpr (std::same_as<T, float>) {
    return k::bit_cast<float>(Like<std::uint32_t, Bits>(bits >> 41) | 0x3F800000U) - 1.0F;
  } else {
    return k::bit_cast<double>(bits >> 12 | std::uint64_t{0x3FF} << 52) - 1.0;
  }
}

}  // namespace hetra::detail::symbolic

namespace hetra::k {

// 64 random bits, as a std::uint64_t. The arguments of all these are integers of any type.
template <class Seed, class I, class Draw>
auto random_bits(const Seed& seed, const I& index, const Draw& draw) {
  return detail::symbolic::philox<detail::ir::Op::random_low>(seed, index, draw);
}

// Uniform in [0, 1), with 52 random bits, or 23 for k::random<float>.
template <std::floating_point T = double, class Seed, class I, class Draw>
auto random(const Seed& seed, const I& index, const Draw& draw) {
  return detail::symbolic::in_unit_interval<T>(k::random_bits(seed, index, draw));
}

// Normal, with mean 0 and variance 1, by the Box-Muller transform. Devices may round it
// differently.
template <std::floating_point T = double, class Seed, class I, class Draw>
auto random_normal(const Seed& seed, const I& index, const Draw& draw) {
  using namespace detail::symbolic;
  const auto radius = k::sqrt(-2 * k::log(1 - k::random<T>(seed, index, draw)));
  const auto turns = in_unit_interval<T>(philox<Op::random_high>(seed, index, draw));
  return radius * k::cos(static_cast<T>(6.283185307179586) * turns);
}

// Uniform from `begin` up to but not including `end`, which is greater. Among n numbers, the
// chances differ by at most n in 2^64.
template <class Seed, class I, class Draw, detail::symbolic::IntegerOperand Begin,
          detail::symbolic::IntegerOperand End>
auto random_integer(const Seed& seed, const I& index, const Draw& draw, const Begin& begin,
                    const End& end) {
  using namespace detail::symbolic;
  const Like<std::uint64_t, Begin> first(begin);
  const auto count = Like<std::uint64_t, End>(end) - first;
  return Like<Promoted<Begin, End>, Seed, I, Draw, Begin, End>(
      first + k::mul_hi(k::random_bits(seed, index, draw), count));
}

}  // namespace hetra::k
