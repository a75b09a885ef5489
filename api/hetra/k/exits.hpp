// Leaving a loop, or the rest of an iteration, early.
#pragma once

#include <hetra/detail/symbolic/operators.hpp>

namespace hetra::k {

// What the body of k::loop or k::loop_while may return, to say whether the loop ends here. It is
// one type for native and symbolic conditions, so that a body can return either.
struct [[nodiscard]] Stop {
  bool holds = false;
  bool is_recorded = false;
  detail::ir::Id condition{};  // if it is recorded
};

inline constexpr Stop stop{true};
inline constexpr Stop go_on{false};

// `return k::stop_if(c);` is `if (c) break;` at the end of a loop's body.
template <detail::symbolic::RealOperand Condition>
Stop stop_if(const Condition& condition) {
  if constexpr (detail::symbolic::Symbolic<Condition>) {
    return {false, true, detail::symbolic::read_as<bool>(condition)};
  } else {
    return {static_cast<bool>(condition)};
  }
}

// `if (k::exit_if(c)) return;` skips the rest of the kernel's lambda, of a loop's body or of a
// branch of k::when. In a loop's body that returns a Stop, `if (k::exit_if(c)) return k::stop;`
// ends the loop. Nothing else may depend on the result.
template <detail::symbolic::RealOperand Condition>
[[nodiscard]] bool exit_if(const Condition& condition) {
  if constexpr (detail::symbolic::Symbolic<Condition>) {
    return detail::symbolic::trace::exit_if(detail::symbolic::read_as<bool>(condition));
  } else {
    return static_cast<bool>(condition);
  }
}

}  // namespace hetra::k

namespace hetra::detail::symbolic {

template <class Body, class... Counter>
concept Stoppable = std::same_as<std::invoke_result_t<Body&, Counter...>, k::Stop>;

// Whether a loop makes another trip. An exit from the body skips note(), and so ends the loop.
class Continuation {
 public:
  [[gnu::noinline]] static Cell start() { return trace::variable(read_as<bool>(false)); }

  [[gnu::noinline]] static void note(Cell goes_on, k::Stop verdict) {
    if (verdict.is_recorded) {
      trace::write(goes_on, trace::apply(Op::logical_not, Type::boolean, {verdict.condition}));
    } else if (!verdict.holds) {
      trace::write(goes_on, read_as<bool>(true));
    }
  }

  // For each further trip of a loop that is unrolled.
  [[gnu::noinline]] static void begin_trip(Cell goes_on) {
    trace::begin_when(trace::read(goes_on));
    trace::write(goes_on, read_as<bool>(false));
  }
};

// As the last thing in the block of a loop.
template <class Body, class... Counter>
void record_trip(Body& body, Counter&&... counter) {
  if constexpr (Stoppable<Body, Counter...>) {
    const Cell goes_on = Continuation::start();
    Continuation::note(goes_on, body(std::forward<Counter>(counter)...));
    trace::end_exits();
    trace::exit_unless(trace::read(goes_on));
  } else {
    body(std::forward<Counter>(counter)...);
  }
}

// With native bounds. Natively no verdict is recorded, and the compiler leaves only the plain loop.
template <class Counter, class Body>
void loop_until_stopped(Counter counter, Counter end, Body& body) {
  bool is_recorded = false;
  Cell goes_on{};
  for (; counter < end; ++counter) {
    const bool is_guarded = is_recorded;
    if (is_guarded) Continuation::begin_trip(goes_on);
    const k::Stop verdict = body(+counter);
    if (verdict.is_recorded && !std::exchange(is_recorded, true)) goes_on = Continuation::start();
    if (is_recorded) Continuation::note(goes_on, verdict);
    if (is_guarded) trace::end_when();
    if (verdict.holds) return;
  }
}

}  // namespace hetra::detail::symbolic
