// Ready-made footprints, for in(buffer, footprint) and the like. Any function of a chunk will do as
// one, but ranks have to ask that anew for each launch, which takes them longer the more they are.
#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <utility>

namespace hetra {
namespace detail {

// Even, and never 0.
std::uint64_t new_footprint_key();

struct Halo {
  template <int Rank>
  Box<Rank> operator()(Box<Rank> chunk) const {
    for (int d = 0; d < Rank; ++d) {
      chunk.lo[d] -= width;
      chunk.hi[d] += width;
    }
    return chunk;
  }
  friend std::uint64_t detail_key(const Halo& halo) {
    return 2 * static_cast<std::uint64_t>(halo.width) + 1;
  }

  Index width = 0;
};

}  // namespace detail

// The footprint of a chunk that touches its own indices and `width` more on every side.
inline detail::Halo halo(Index width) { return {width}; }

// A promise that `function` always gives the same for the same chunk, so that what has been planned
// with this object or a copy of it may be used again. Make it once, before the loop.
//
//   const FixedFootprint upwind([](Box<1> rows) { return Box<1>{rows.lo[0] - 2, rows.hi[0]}; });
template <class Function>
class FixedFootprint {
 public:
  explicit FixedFootprint(Function function) : function_(std::move(function)) {}

  template <int Rank>
  auto operator()(const Box<Rank>& chunk) const {
    return function_(chunk);
  }
  friend std::uint64_t detail_key(const FixedFootprint& footprint) { return footprint.key_; }

 private:
  Function function_;
  std::uint64_t key_ = detail::new_footprint_key();
};

}  // namespace hetra
