#pragma once

#include <cstdint>

namespace hetra::sparse {

// Output number `counter` of the SplitMix64 generator (Steele, Lea and Flood, 2014). It needs no
// state, so it serves both as a hash and as random numbers that can be drawn in any order.
constexpr std::uint64_t hash(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace hetra::sparse
