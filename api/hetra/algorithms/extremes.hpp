// Where the smallest or the largest element is: the best of each block, then of those, and so on.
#pragma once

#include <hetra/algorithms/blocks.hpp>

namespace hetra {
namespace detail {

inline constexpr Index extreme_block = 2048;
inline constexpr Index extreme_run = 128;

// A compiler vectorises the minimum of integers, but neither that of reals nor the search for a
// place. So this takes the minimum of the elements' ranks in each run of a block, and then that of
// the places in the best run that have the best rank.
template <bool Largest>
struct BestOfBlocks {
  // `origins` is absent for the elements themselves, and otherwise says where each candidate is
  // from.
  void operator()(auto b, auto from, auto values, auto places, auto... origins) const {
    constexpr Index runs = extreme_block / extreme_run;
    const auto first = b * extreme_block;
    const auto rank_of = [&](const auto& j) {
      const auto value = from[j];
      return ordered_bits(k::select(Largest, reversed(value), value));
    };
    auto best = rank_of(first);
    auto best_run = k::var(b, b * runs);
    for_each_in_block(b, runs, (from.size() + (extreme_run - 1)) / extreme_run, [&](auto run) {
      auto own = best;
      for_each_in_block(run, extreme_run, from.size(),
                        [&](auto j) { own = k::min(own, rank_of(j)); });
      best_run = k::select(own < best, run, best_run);
      best = own;
    });
    // The clamps change nothing, but show that the block needs only its own elements.
    const auto start = first + extreme_run * k::clamp(best_run - b * runs, 0, runs - 1);
    auto offset = k::var(b, int{extreme_run});
    k::loop(0, k::cast<int>(k::min(extreme_run, from.size() - start)), [&](auto j) {
      offset = k::min(offset, k::select(rank_of(start + j) == best, j, int{extreme_run}));
    });
    const auto place = start + k::clamp(offset, 0, int{extreme_run} - 1);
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
