// Running totals: each block is summed, the sums are scanned, and each block is scanned from its
// sum. The blocks are fixed, so rounding does not depend on how they are shared out.
#pragma once

#include <hetra/algorithms/blocks.hpp>

namespace hetra {
namespace detail {

// Short enough to give a GPU many threads. An addition of reals has to wait long for the one before
// it, and with short blocks the CPU works on several of them at once.
template <class T>
inline constexpr Index scan_block = std::floating_point<T> ? 64 : 256;

template <class Operation>
auto combined(const auto& a, const auto& b) {
  if constexpr (std::same_as<Operation, Extreme<false>>) {
    return k::min(a, b);
  } else if constexpr (std::same_as<Operation, Extreme<true>>) {
    return k::max(a, b);
  } else {
    return Operation{}(a, b);
  }
}

template <class Operation>
struct SumBlocks {
  void operator()(auto b, auto identity, auto from, auto sums) const {
    auto total = k::var(b, identity);
    for_each_in_block(b, scan_block<typename decltype(from)::value_type>, from.size(),
                      [&](auto j) { total = combined<Operation>(total, from[j]); });
    sums[b] = total;
  }
};

template <class Operation, bool Inclusive>
struct ScanBlocks {
  void operator()(auto b, auto starts, auto from, auto to) const {
    auto total = starts[b];
    for_each_in_block(b, scan_block<typename decltype(from)::value_type>, from.size(), [&](auto j) {
      const auto before = total;
      total = combined<Operation>(total, from[j]);
      to[j] = Inclusive ? total : before;
    });
  }
};

template <bool Inclusive, class Operation, class T>
Future<> scan(Runtime& rt, const Label& call, const Buffer<const T>& from, const Buffer<T>& to,
              const T& identity) {
  static_assert(std::is_empty_v<Operation>,
                "the operation of a scan is a generic lambda that captures nothing");
  require_same_size(call, from.size(), to.size());
  if (detail_ref(from).box() != detail_ref(to).box()) require_apart(call, from, to);
  const Index blocks = blocks_for(from.size(), scan_block<T>);
  const Buffer<T> starts = rt.buffer<T>(blocks, call.where).named("a scan's sums");
  if (blocks <= 1) {
    rt.fill(starts, identity, call.where);
  } else {
    rt.parallel_for(range_at(call, blocks), Kernel{"scan: sums", SumBlocks<Operation>{}}, identity,
                    in(from), overwrite(starts));
    scan<false, Operation, T>(rt, call, starts, starts, identity);
  }
  return rt.parallel_for(range_at(call, blocks), Kernel{"scan", ScanBlocks<Operation, Inclusive>{}},
                         in(starts), in(from), overwrite(to));
}

}  // namespace detail

// to[i] becomes the total of from[0] to from[i]. The two may be the same buffer. `operation` is
// plus, multiplies, minimum or maximum.
//
//   inclusive_scan(rt, x, x, maximum);
template <class From, class T, class Operation = detail::Plus>
Future<> inclusive_scan(Runtime& rt, const Buffer<From>& from, const Buffer<T>& to,
                        Operation /*operation*/ = {}, HETRA_CALLED_FROM) {
  return detail::scan<true, Operation, T>(rt, {"inclusive_scan", where}, from, to,
                                          Operation::template identity<T>());
}

// With an operation of your own, which is a generic lambda. It must be associative, but need not
// commute.
template <class From, class T, class Operation>
Future<> inclusive_scan(Runtime& rt, const Buffer<From>& from, const Buffer<T>& to,
                        Operation /*operation*/, const std::type_identity_t<T>& identity,
                        HETRA_CALLED_FROM) {
  return detail::scan<true, Operation, T>(rt, {"inclusive_scan", where}, from, to, identity);
}

// The same without from[i] itself, so to[0] is the identity.
//
//   exclusive_scan(rt, counts, starts);
template <class From, class T, class Operation = detail::Plus>
Future<> exclusive_scan(Runtime& rt, const Buffer<From>& from, const Buffer<T>& to,
                        Operation /*operation*/ = {}, HETRA_CALLED_FROM) {
  return detail::scan<false, Operation, T>(rt, {"exclusive_scan", where}, from, to,
                                           Operation::template identity<T>());
}

template <class From, class T, class Operation>
Future<> exclusive_scan(Runtime& rt, const Buffer<From>& from, const Buffer<T>& to,
                        Operation /*operation*/, const std::type_identity_t<T>& identity,
                        HETRA_CALLED_FROM) {
  return detail::scan<false, Operation, T>(rt, {"exclusive_scan", where}, from, to, identity);
}

}  // namespace hetra
