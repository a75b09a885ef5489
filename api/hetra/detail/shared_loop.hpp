// How the CPU's workers share one very long k::sum or k::for_each.
#pragma once

#include <hetra/box.hpp>

#include <algorithm>
#include <cstdint>

namespace hetra::detail {

class LoopHelpers {
 public:
  using Piece = void (*)(const void* closure, int piece);

  // Returns once every piece has run, here or on an idle worker.
  virtual void share(int pieces, Piece run, const void* closure) = 0;

 protected:
  ~LoopHelpers() = default;
};

// Set while a worker runs a part of a kernel whose loops may be shared.
inline thread_local LoopHelpers* loop_helpers = nullptr;

// A shorter loop would not repay waking a worker.
inline constexpr Index least_shared_loop = Index{1} << 15;
inline constexpr int most_loop_pieces = 64;

template <class Counter>
constexpr Index trips_between(Counter begin, Counter end) {
  return static_cast<Index>(static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin));
}

template <class Counter>
constexpr bool is_worth_sharing(Counter begin, Counter end) {
  return trips_between(begin, end) >= least_shared_loop && begin < end;
}

// Calls run(piece, from, to). The pieces depend on the bounds alone, so that a sum is rounded alike
// on any number of cores.
template <class Counter, class Run>
[[gnu::noinline]] void share_loop(Counter begin, Counter end, const Run& run) {
  const Index length = trips_between(begin, end);
  const Index each = std::max(least_shared_loop / 4, (length - 1) / most_loop_pieces + 1);
  const auto pieces = static_cast<int>((length - 1) / each + 1);
  const auto at = [&](int piece) {
    return static_cast<Counter>(begin + static_cast<Counter>(std::min(length, piece * each)));
  };
  const auto run_piece = [&](int piece) { run(piece, at(piece), at(piece + 1)); };
  if (loop_helpers == nullptr) {
    for (int piece = 0; piece < pieces; ++piece) run_piece(piece);
    return;
  }
  loop_helpers->share(
      pieces,
      [](const void* closure, int piece) { (*static_cast<decltype(&run_piece)>(closure))(piece); },
      &run_piece);
}

}  // namespace hetra::detail
