// Separates the hints of a call from the arguments that its body gets.
#pragma once

#include <hetra/detail/submission.hpp>
#include <hetra/hints.hpp>

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

namespace hetra::detail {

template <class A>
concept IsHint = std::is_base_of_v<Hint, std::decay_t<A>>;

// Calls `function` with the arguments that are not hints.
template <class Function, class... Args>
decltype(auto) without_hints(Function&& function, Args&&... args) {
  constexpr std::size_t count = (std::size_t{!IsHint<Args>} + ... + 0);
  if constexpr (count == sizeof...(Args)) {
    return function(std::forward<Args>(args)...);
  } else {
    constexpr auto position = [](std::size_t wanted) {
      constexpr std::array<bool, sizeof...(Args)> is_hint{IsHint<Args>...};
      std::size_t at = 0;
      while (is_hint[at] || wanted-- > 0) ++at;
      return at;
    };
    auto all = std::forward_as_tuple(std::forward<Args>(args)...);
    return [&]<std::size_t... I>(std::index_sequence<I...>) -> decltype(auto) {
      return function(std::forward<std::tuple_element_t<position(I), decltype(all)>>(
          std::get<position(I)>(all))...);
    }(std::make_index_sequence<count>{});
  }
}

template <class... Args>
int priority_among(const Args&... args) {
  int priority = 0;
  [[maybe_unused]] const auto take = [&]<class A>(const A& argument) {
    if constexpr (std::is_same_v<A, Priority>) priority = argument.value;
  };
  (take(args), ...);
  return priority;
}

// Expects Work::range to be set.
template <int LaunchRank, class A>
void apply_hint(Submission& submission, const A& hint) {
  if constexpr (std::is_same_v<A, Priority>) {
    submission.priority = hint.value;
  } else if constexpr (std::is_same_v<A, Constraint>) {
    submission.devices = hint.devices;
  } else if constexpr (std::is_same_v<A, Timed>) {
    submission.stopwatch = hint.stopwatch;
  } else if constexpr (std::is_same_v<A, TableLaunch>) {
    submission.is_over_table = true;
  } else if constexpr (std::is_same_v<A, DeclaredCost<Cost>>) {
    submission.cost = [total = hint.function,
                       items = submission.call.range.size()](const Box3& chunk) {
      const double part = static_cast<double>(chunk.size()) / static_cast<double>(items);
      return Cost{total.flops * part, total.bytes * part};
    };
  } else if constexpr (IsHint<A> && requires { hint.portions; }) {
    static_assert(LaunchRank > 0, "a task runs on the owner of its output: distribute that");
    static_assert(LaunchRank == 0 || std::is_same_v<A, Portions<LaunchRank>>,
                  "the portions of on() have as many dimensions as the launch");
    submission.portions = detail_partition(hint.portions);
  } else if constexpr (IsHint<A> && requires { hint.simulated; }) {
    static_assert(LaunchRank > 0, "a task has no chunks: declare its cost");
    submission.simulated_cost = [function = hint.simulated](const Box3& chunk) -> Cost {
      return function(unpad<LaunchRank>(chunk));
    };
  } else if constexpr (IsHint<A>) {
    static_assert(LaunchRank > 0, "the cost of a task is a hetra::Cost, not a function");
    submission.has_even_cost = false;
    submission.cost = [function = hint.function](const Box3& chunk) -> Cost {
      return function(unpad<LaunchRank>(chunk));
    };
  }
}

}  // namespace hetra::detail
