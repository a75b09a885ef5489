// A stable radix sort, from the lowest digit up. In each pass every block counts its digits, a scan
// turns the counts into places, and every block moves its elements there in their order.
#pragma once

#include <hetra/algorithms/scan.hpp>

#include <algorithm>

namespace hetra {
namespace detail {

// The shift and the mask say which bits of a key are this pass's digit.
struct SortPass {
  Index block;
  Index blocks;
  int shift;
  unsigned mask;
};
HETRA_STRUCT(SortPass, block, blocks, shift, mask);

auto digit_of(const auto& key, const auto& pass) {
  return k::cast<unsigned>(ordered_bits(key) >> pass.shift) & pass.mask;
}

template <std::size_t Digits>
struct CountDigits {
  void operator()(auto b, auto pass, auto keys, auto counts) const {
    auto own = k::array<Digits>(b, 0);
    for_each_in_block(b, pass.block, keys.size(),
                      [&](auto j) { own[digit_of(keys[j], pass)] += 1; });
    k::loop(0, pass.mask + 1, [&](auto digit) { counts[digit * pass.blocks + b] = own[digit]; });
  }
};

template <std::size_t Digits>
struct MoveByDigit {
  // `values` is empty, or where they come from and where they go.
  void operator()(auto b, auto pass, auto places, auto keys, auto moved, auto... values) const {
    auto next = k::array<Digits>(b, Index{0});
    k::loop(0, pass.mask + 1, [&](auto digit) { next[digit] = places[digit * pass.blocks + b]; });
    for_each_in_block(b, pass.block, keys.size(), [&](auto j) {
      const auto key = keys[j];
      const auto place = next[digit_of(key, pass)]++;
      moved[place] = key;
      if constexpr (sizeof...(values) > 0)
        [&](auto from, auto to) { to[place] = from[j]; }(values...);
    });
  }
};

// A GPU needs many short blocks, and so few counters for each. Ranks must all choose alike.
inline bool sorts_for_gpu(const Runtime& rt) {
  return rt.ranks() == 1 && std::ranges::any_of(rt.devices(), [](const DeviceInfo& device) {
           return !device.runs_on_host;
         });
}

// `values` is empty, or the values and a buffer of the same size.
template <class Key, class... Values>
Future<> sort_pass(Runtime& rt, const Label& call, const SortPass& pass, const Buffer<Key>& keys,
                   const Buffer<Key>& moved, const Values&... values) {
  const auto places =
      rt.buffer<Index>((pass.mask + 1) * pass.blocks, call.where).named("a sort's counts");
  const auto run = [&]<std::size_t Digits>() {
    rt.parallel_for(range_at(call, pass.blocks), Kernel{"sort: counts", CountDigits<Digits>{}},
                    pass, in(keys), overwrite(places));
    scan<false, Plus, Index>(rt, call, places, places, 0);
    return rt.parallel_for(range_at(call, pass.blocks), Kernel{"sort", MoveByDigit<Digits>{}}, pass,
                           in(places), in(keys), overwrite(moved), values...);
  };
  return pass.mask < 32 ? run.template operator()<32>() : run.template operator()<256>();
}

// The number of passes is even, so the result ends up where the elements began.
template <class Key, class... T>
Future<> radix_sort(Runtime& rt, const Label& call, Buffer<Key> keys, Buffer<T>... values) {
  static_assert(KernelReal<Key> && !std::is_const_v<Key>,
                "keys are real numbers, in a buffer that can be written");
  const Index size = keys.size();
  const bool is_for_gpu = sorts_for_gpu(rt);
  const int bits = is_for_gpu || sizeof(Key) == 1 || size < 1024 ? 4 : 8;
  const Index block = is_for_gpu ? 256 : std::clamp<Index>(size / 64, 4096, 1 << 18);
  SortPass pass{block, blocks_for(size, block), 0, (1U << bits) - 1};
  const auto spare_keys = rt.buffer<Key>(size, call.where).named("a sort's keys");
  return [&](const Buffer<T>&... spare) {
    for (Future<> sorted;;) {
      sort_pass(rt, call, pass, keys, spare_keys, in(values)..., overwrite(spare)...);
      pass.shift += bits;
      sorted = sort_pass(rt, call, pass, spare_keys, keys, in(spare)..., overwrite(values)...);
      pass.shift += bits;
      if (pass.shift == 8 * sizeof(Key)) return sorted;
    }
  }(rt.buffer<T>(size, call.where).named("a sort's values")...);
}

struct CopyAndNumber {
  void operator()(auto i, auto values, auto copies, auto origins) const {
    copies[i] = values[i];
    origins[i] = i;
  }
};

struct Gather {
  void operator()(auto i, auto origins, auto copies, auto values) const {
    values[i] = copies[origins[i]];
  }
};

template <class Projection>
struct MakeKeys {
  void operator()(auto i, auto values, auto keys) const { keys[i] = Projection{}(values[i]); }
};

}  // namespace detail

// Sorts numbers in ascending order. Equal ones keep their order, and NaNs come last.
template <class Key>
Future<> sort(Runtime& rt, const Buffer<Key>& keys, HETRA_CALLED_FROM) {
  return detail::radix_sort(rt, {"sort", where}, keys);
}

// The same, and moves the values along with their keys.
//
//   sort_by_key(rt, cells, particles);
template <class Key, class T>
Future<> sort_by_key(Runtime& rt, const Buffer<Key>& keys, const Buffer<T>& values,
                     HETRA_CALLED_FROM) {
  const detail::Label call{"sort_by_key", where};
  detail::require_same_size(call, keys.size(), values.size());
  detail::require_apart(call, keys, values);
  if constexpr (sizeof(T) <= 2 * sizeof(Index)) {
    return detail::radix_sort(rt, call, keys, values);
  } else {
    // A large value moves only once, after its number has been sorted in its place.
    const auto copies = rt.buffer<T>(keys.size(), where).named("a sort's values");
    const auto origins = rt.buffer<Index>(keys.size(), where).named("a sort's order");
    const auto all = detail::range_at(call, keys.size());
    rt.parallel_for(all, Kernel{"sort: numbers", detail::CopyAndNumber{}}, in(values),
                    overwrite(copies), overwrite(origins));
    detail::radix_sort(rt, call, keys, origins);
    return rt.parallel_for(all, Kernel{"sort: values", detail::Gather{}}, in(origins), in(copies),
                           overwrite(values));
  }
}

// Sorts by the number that a generic lambda gives for each value.
//
//   sort(rt, particles, [](auto p) { return -p.energy; });
template <class T, std::invocable<const T&> Projection>
Future<> sort(Runtime& rt, const Buffer<T>& values, Projection /*key_of*/, HETRA_CALLED_FROM) {
  static_assert(std::is_empty_v<Projection>, "the lambda that gives a sort's keys cannot capture");
  using Key = std::remove_cvref_t<std::invoke_result_t<Projection, const T&>>;
  const auto keys = rt.buffer<Key>(values.size(), where).named("a sort's keys");
  rt.parallel_for(detail::range_at({"sort", where}, values.size()),
                  Kernel{"sort: keys", detail::MakeKeys<Projection>{}}, in(values),
                  overwrite(keys));
  return sort_by_key(rt, keys, values, where);
}

}  // namespace hetra
