// Where the smallest or the largest element is: the best of each block, then of those, and so on.
#pragma once

#include <hetra/algorithms/blocks.hpp>

namespace hetra {
namespace detail {

inline constexpr Index extreme_block = 512;

// A compiler vectorises the minimum of integers, but neither that of reals nor the search for a
// place. So this takes two minima: of the elements' ranks, and of the places that have the best
// one.
template <bool Largest>
struct BestOfBlocks {
  // `origins` is absent for the elements themselves, and otherwise says where each candidate is
  // from.
  void operator()(auto b, auto from, auto values, auto places, auto... origins) const {
    const auto first = b * extreme_block;
    const auto rank_of = [&](const auto& j) {
      const auto value = from[j];
      return ordered_bits(k::select(Largest, reversed(value), value));
    };
    auto best = rank_of(first);
    for_each_in_block(b, extreme_block, from.size(),
                      [&](auto j) { best = k::min(best, rank_of(j)); });
    auto offset = k::var(b, int{extreme_block});
    k::loop(0, k::cast<int>(k::min(extreme_block, from.size() - first)), [&](auto j) {
      offset = k::min(offset, k::select(rank_of(first + j) == best, j, int{extreme_block}));
    });
    // The clamp changes nothing, but shows that the block needs only its own elements.
    const auto place = first + k::clamp(offset, 0, int{extreme_block} - 1);
    values[b] = from[place];
    places[b] = place;
    ((places[b] = origins[place]), ...);
  }

  template <class T>
  static T reversed(const T& value) {
    if constexpr (std::floating_point<symbolic::Native<T>>) {
      return -value;
    } else {
      return T(~value);
    }
  }
};

template <bool Largest, class T, class... Origins>
Future<> find_extreme(Runtime& rt, const Label& call, const Buffer<const T>& from,
                      const Buffer<Index>& result, const Origins&... origins) {
  static_assert(KernelReal<T> && !std::same_as<T, bool>,
                "min_index and max_index take a buffer of real numbers");
  require_one_element(call, result.size());
  const Index blocks = blocks_for(from.size(), extreme_block);
  if (blocks == 0) return rt.fill(result, -1, call.where);
  const auto values = rt.buffer<T>(blocks, call.where).named("the extremes of blocks");
  const auto places =
      blocks == 1 ? result : rt.buffer<Index>(blocks, call.where).named("the places of extremes");
  Future<> found = rt.parallel_for(
      range_at(call, blocks), Kernel{Largest ? "max_index" : "min_index", BestOfBlocks<Largest>{}},
      in(from), overwrite(values), overwrite(places), in(origins)...);
  if (blocks == 1) return found;
  return find_extreme<Largest, T>(rt, call, values, result, places);
}

}  // namespace detail

// result[0] becomes the index of the first smallest element, or -1 if there is no element. NaNs are
// passed over, unless there is nothing else.
template <class T>
Future<> min_index(Runtime& rt, const Buffer<T>& from, const Buffer<Index>& result,
                   HETRA_CALLED_FROM) {
  return detail::find_extreme<false, std::remove_const_t<T>>(rt, {"min_index", where}, from,
                                                             result);
}

template <class T>
Future<> max_index(Runtime& rt, const Buffer<T>& from, const Buffer<Index>& result,
                   HETRA_CALLED_FROM) {
  return detail::find_extreme<true, std::remove_const_t<T>>(rt, {"max_index", where}, from, result);
}

}  // namespace hetra
