// The CPU code of k::sum.
#pragma once

#include <algorithm>
#include <hetra/detail/shared_loop.hpp>

namespace hetra::detail {

// A compiler may not reorder additions, so one running total would make each wait for the last.
inline constexpr int sum_lanes = 16;

// Each lane takes this many terms. The sums of such blocks are added with Kahan's compensation.
inline constexpr Index sum_rounds_in_block = 64;

// Adds whole rounds of terms, and leaves `j` at the rest.
template <class Total, class Counter, class Term>
Total sum_in_lanes(Counter& j, Counter end, Term& term) {
  Total total{};
  Total lost{};
  for (Index rounds = trips_between(j, end) / sum_lanes;;) {
    Total lanes[sum_lanes]{};
    for (const Index stop = std::max<Index>(0, rounds - sum_rounds_in_block); rounds > stop;
         --rounds, j += sum_lanes) {
#if !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC unroll 1  // or g++ vectorises across the rounds, and adds one term at a time
#endif
      for (int lane = 0; lane < sum_lanes; ++lane) {
        lanes[lane] += term(static_cast<Counter>(j + static_cast<Counter>(lane)));
      }
    }
    for (int lane = 0; lane < 8; ++lane) lanes[lane] += lanes[lane + 8];
    for (int lane = 0; lane < 4; ++lane) lanes[lane] += lanes[lane + 4];
    const Total block = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + lost;
    const Total next = total + block;
    if (rounds == 0) return next;
    lost = block - (next - total);
    // Once the total is infinite, this would turn it into a NaN.
    if (lost - lost != Total{}) lost = Total{};  // NOLINT(misc-redundant-expression)
    total = next;
  }
}

// Adds fewer terms than a round has.
template <class Total, class Counter, class Term>
Total add_rest(Total total, Counter j, Counter end, Term& term) {
  const Index rest = trips_between(j, end);
  if (j >= end) return total;
#if !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC unroll 4
#endif
  for (Index at = 0; at < rest; ++at) {
    total += term(static_cast<Counter>(j + static_cast<Counter>(at)));
#if !defined(__clang__) && !defined(__CUDACC__)
    // Keeps the loop scalar, since the checks before a vectorised one cost more than it saves. A
    // loop of known length vanishes, and then the kernel's own loop must be free to vectorise.
    if (!__builtin_constant_p(rest)) asm("");
#endif
  }
  return total;
}

template <class Total, class Counter, class Term>
[[gnu::noinline]] Total shared_sum(Counter begin, Counter end, Term& term) {
  Total parts[most_loop_pieces]{};
  share_loop(begin, end, [&](int piece, Counter from, Counter to) {
    const auto rounds = sum_in_lanes<Total>(from, to, term);
    parts[piece] = add_rest(rounds, from, to, term);
  });
  for (int half = most_loop_pieces / 2; half > 0; half /= 2) {
    for (int piece = 0; piece < half; ++piece) parts[piece] += parts[piece + half];
  }
  return parts[0];
}

template <class Total, class Counter, class Term>
Total native_sum(Counter j, Counter end, Term& term) {
  Total total{};
  if (trips_between(j, end) >= sum_lanes && j < end) {
    if (is_worth_sharing(j, end)) [[unlikely]]
      return shared_sum<Total>(j, end, term);
    total = sum_in_lanes<Total>(j, end, term);
  }
  return add_rest(total, j, end, term);
}

}  // namespace hetra::detail
