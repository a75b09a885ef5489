#pragma once

#include <hetra/detail/box3.hpp>

#include <concepts>
#include <cstdint>

namespace hetra::detail {

// A running hash of numbers and boxes, which is the same on every rank.
class Digest {
 public:
  template <class... Parts>
  static std::uint64_t of(const Parts&... parts) {
    Digest digest;
    (digest.mix(parts), ...);
    return digest.value();
  }

  void mix(std::integral auto number) {
    hash_ = (hash_ ^ hash_ >> 29 ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15U + 1;
  }
  void mix(const Box3& box) {
    for (int d = 0; d < 3; ++d) {
      mix(box.lo[d]);
      mix(box.hi[d]);
    }
  }
  std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = 0;
};

}  // namespace hetra::detail
