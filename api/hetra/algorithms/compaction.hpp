// Keeps some of the elements, in their order: each block counts its own, and a scan gives their
// places.
#pragma once

#include <hetra/algorithms/scan.hpp>

namespace hetra {
namespace detail {

// A byte holds any place in a block.
inline constexpr Index compaction_block = 256;

struct IsSet {
  auto operator()(const auto& flag) const { return flag != 0; }
};

template <class Predicate>
struct CountKept {
  void operator()(auto b, auto tested, auto counts, auto... arguments) const {
    auto count = k::var(b, 0);
    for_each_in_block(b, compaction_block, tested.size(), [&](auto j) {
      count += k::cast<bool>(Predicate{}(tested[j], arguments...));
    });
    counts[b] = count;
  }
};

// Listing the kept elements first needs no branch that the data decides.
template <class Predicate>
struct CopyKept {
  void operator()(auto b, auto tested, auto ends, auto from, auto to, auto... arguments) const {
    auto kept = k::array<compaction_block>(b, std::uint8_t{0});
    auto count = k::var(b, Index{0});
    for_each_in_block(b, compaction_block, tested.size(), [&](auto j) {
      kept[count] = k::cast<std::uint8_t>(j - b * compaction_block);
      count += k::cast<bool>(Predicate{}(tested[j], arguments...));
    });
    const auto first = ends[b] - count;
    k::loop(0, count, [&](auto j) { to[first + j] = from[b * compaction_block + kept[j]]; });
  }
};

struct CopyCount {
  void operator()(auto i, auto from, auto to) const {
    to[i] = k::cast<typename decltype(to)::value_type>(from[i]);
  }
};

template <class Predicate, class Tested, class T, class Count, class... Arguments>
Future<> keep(Runtime& rt, const Label& call, const Buffer<Tested>& tested,
              const Buffer<const T>& from, const Buffer<T>& to, const Buffer<Count>& count,
              const Arguments&... arguments) {
  static_assert(std::is_empty_v<Predicate>,
                "a predicate cannot capture: pass the value as a further argument");
  static_assert(std::integral<Count> && sizeof(Count) >= 4,
                "the count goes to a buffer of int or Index");
  require_same_size(call, from.size(), tested.size());
  require_same_size(call, from.size(), to.size());
  require_one_element(call, count.size());
  require_apart(call, from, to);
  require_apart(call, tested, to);
  if (std::cmp_greater(from.size(), std::numeric_limits<Count>::max()))
    misuse(call, "its count needs a buffer of Index");
  const Index blocks = blocks_for(from.size(), compaction_block);
  if (blocks == 0) return rt.fill(count, 0, call.where);
  const auto ends = rt.buffer<Index>(blocks, call.where).named("a compaction's counts");
  rt.parallel_for(range_at(call, blocks), Kernel{"compact: counts", CountKept<Predicate>{}},
                  in(tested), overwrite(ends), arguments...);
  scan<true, Plus, Index>(rt, call, ends, ends, 0);
  rt.parallel_for(range_at(call, 1), Kernel{"compact: total", CopyCount{}},
                  in(ends.slice(blocks - 1, blocks)), overwrite(count));
  return rt.parallel_for(range_at(call, blocks), Kernel{"compact", CopyKept<Predicate>{}},
                         in(tested), in(ends), in(from), out(to), arguments...);
}

// The runtime, and the line of the call, which no default argument could note behind a parameter
// pack.
struct RuntimeAt {
  RuntimeAt(Runtime& given, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : rt(given), where{file, line} {}

  Runtime& rt;
  SourceLine where;
};

}  // namespace detail

// Copies the elements whose flag is not zero to the front of `to`, in their order, and their number
// to count[0]. `to` is another buffer of the same size, and the rest of it stays as it was.
template <class From, class Flag, class T, class Count>
Future<> compact(Runtime& rt, const Buffer<From>& from, const Buffer<Flag>& flags,
                 const Buffer<T>& to, const Buffer<Count>& count, HETRA_CALLED_FROM) {
  return detail::keep<detail::IsSet, Flag, T>(rt, {"compact", where}, flags, from, to, count);
}

// The same for the elements that a generic lambda holds for. It also gets the further arguments.
//
//   copy_if(rt, x, large, count, [](auto value, auto limit) { return value > limit; }, 0.5);
template <class From, class T, class Count, class Predicate, class... Arguments>
Future<> copy_if(detail::RuntimeAt at, const Buffer<From>& from, const Buffer<T>& to,
                 const Buffer<Count>& count, Predicate /*predicate*/,
                 const Arguments&... arguments) {
  return detail::keep<Predicate, From, T>(at.rt, {"copy_if", at.where}, from, from, to, count,
                                          arguments...);
}

}  // namespace hetra
