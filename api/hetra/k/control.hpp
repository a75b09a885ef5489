// Variables, conditions and loops in a portable kernel. A form whose condition or bounds do not
// depend on the arguments runs while the kernel is recorded, so such a loop is unrolled.
#pragma once

#include <hetra/detail/native_math.hpp>
#include <hetra/detail/native_sum.hpp>
#include <hetra/detail/shared_loop.hpp>
#include <hetra/detail/symbolic/aggregate.hpp>
#include <hetra/k/exits.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace hetra::detail::symbolic {

// A lazy operand is a function that yields the value.
template <class T>
auto evaluate(T& operand) {
  if constexpr (std::invocable<T&>) {
    return operand();
  } else {
    return operand;
  }
}

template <class T>
using Evaluated = decltype(evaluate(std::declval<T&>()));

template <class Begin, class End, class Body>
void counted_loop([[maybe_unused]] Op op, const Begin& begin, const End& end, Body&& body) {
  static_assert(IntegerOperand<Begin> && IntegerOperand<End>, "a loop's bounds are integers");
  using Counter = Promoted<Begin, End>;
  if constexpr (Symbolic<Begin, End>) {
    trace::nest(op, {read_as<Counter>(begin), read_as<Counter>(end)},
                [&](Id counter) { record_trip(body, Value<Counter>(counter)); });
  } else if constexpr (Stoppable<Body, Counter>) {
    loop_until_stopped(static_cast<Counter>(begin), static_cast<Counter>(end), body);
  } else {
    // The bounds are read once, and the body gets a copy of the counter.
    const auto last = static_cast<Counter>(end);
    for (auto counter = static_cast<Counter>(begin); counter < last; ++counter) body(+counter);
  }
}

template <class T>
void accumulate(const Value<T>& total, const Value<T>& term) {
  if constexpr (KernelComplex<T>) {
    const Id re = trace::read(term.cells().first);
    const Id im = trace::read(term.cells().second);
    trace::accumulate(total.cells().first, re);
    trace::accumulate(total.cells().second, im);
  } else {
    trace::accumulate(total.cell(), trace::read(term.cell()));
  }
}

}  // namespace hetra::detail::symbolic

namespace hetra::k {

// A variable that the bodies of `when` and the loops may change: `auto total = k::var(i, 0.0)`.
// `index` is any value that depends on the arguments, and only tells which form is wanted.
template <class I, detail::symbolic::DataOperand T>
auto var([[maybe_unused]] const I& index, const T& initial) {
  return detail::symbolic::Like<detail::symbolic::Native<T>, I, T>(initial);
}

// static_cast. T may also be the decltype of another value.
template <class T, detail::symbolic::DataOperand From>
auto cast(const From& value) {
  return static_cast<detail::symbolic::Like<detail::symbolic::Native<T>, From>>(value);
}

// if (condition) then(); else otherwise();
template <detail::symbolic::RealOperand Condition, class Then, class Otherwise>
void when(const Condition& condition, Then&& then, Otherwise&& otherwise) {
  using namespace detail::symbolic;
  static_assert(!Stoppable<Then> && !Stoppable<Otherwise>,
                "a branch of k::when cannot end a loop: in the loop's own body, write "
                "`if (k::exit_if(c)) return k::stop;` or `return k::stop_if(c);`");
  if constexpr (Symbolic<Condition>) {
    namespace trace = detail::symbolic::trace;
    trace::nest(
        Op::when, {read_as<bool>(condition)}, [&](Id) { then(); }, [&](Id) { otherwise(); });
  } else if (condition) {
    then();
  } else {
    otherwise();
  }
}

template <detail::symbolic::RealOperand Condition, class Then>
void when(const Condition& condition, Then&& then) {
  k::when(condition, then, [] {});
}

// condition ? a : b. A side that is a value is always evaluated, and one that is a lambda only
// where it is chosen.
template <detail::symbolic::RealOperand Condition, class A, class B>
auto select(const Condition& condition, A a, B b) {
  using namespace detail::symbolic;
  using T = std::common_type_t<Native<Evaluated<A>>, Native<Evaluated<B>>>;
  if constexpr (!Symbolic<Condition, A, B> && Operand<A> && Operand<B> && std::floating_point<T>) {
    return detail::native::select<T>(static_cast<bool>(condition), static_cast<T>(a),
                                     static_cast<T>(b));
  } else if constexpr (!Symbolic<Condition>) {
    using Result = Like<T, Evaluated<A>, Evaluated<B>>;
    return condition ? static_cast<Result>(evaluate(a)) : static_cast<Result>(evaluate(b));
  } else if constexpr (Operand<A> && Operand<B>) {
    return selected<T>(condition, a, b);
  } else {
    Value<T> result;
    k::when(condition, [&] { result = evaluate(a); }, [&] { result = evaluate(b); });
    return result;
  }
}

// first && rest... An operand that is a lambda is called only if all before it hold.
template <class First, class... Rest>
auto all(First first, Rest... rest) {
  const auto holds = k::cast<bool>(detail::symbolic::evaluate(first));
  if constexpr (sizeof...(Rest) == 0) {
    return holds;
  } else if constexpr ((detail::symbolic::Operand<Rest> && ...)) {
    return k::cast<bool>(holds & k::all(rest...));
  } else {
    return k::select(holds, [&] { return k::all(rest...); }, false);
  }
}

// first || rest... An operand that is a lambda is called only if all before it fail.
template <class First, class... Rest>
auto any(First first, Rest... rest) {
  const auto holds = k::cast<bool>(detail::symbolic::evaluate(first));
  if constexpr (sizeof...(Rest) == 0) {
    return holds;
  } else if constexpr ((detail::symbolic::Operand<Rest> && ...)) {
    return k::cast<bool>(holds | k::any(rest...));
  } else {
    return k::select(holds, true, [&] { return k::any(rest...); });
  }
}

// Calls body(j) for j from `begin` up to but not including `end`, in order. If the body returns a
// Stop, that can end the loop, as it can a loop_while.
template <class Begin, class End, class Body>
void loop(const Begin& begin, const End& end, Body&& body) {
  detail::symbolic::counted_loop(detail::ir::Op::loop, begin, end, body);
}

// while (condition()) body();
template <class Condition, class Body>
void loop_while(Condition&& condition, Body&& body) {
  using namespace detail::symbolic;
  static_assert(std::invocable<Condition&>,
                "k::loop_while takes its condition as a lambda: [&] { return n < 100; }");
  if constexpr (Symbolic<decltype(condition())>) {
    namespace trace = detail::symbolic::trace;
    trace::nest(Op::loop_while, {}, [&](Id) {
      trace::exit_unless(read_as<bool>(condition()));
      record_trip(body);
    });
  } else if constexpr (Stoppable<Body>) {
    while (condition()) {
      const Stop verdict = body();
      if (verdict.is_recorded) {
        detail::symbolic::recorder::refuse(
            "a k::loop_while whose body can stop it needs a condition that "
            "depends on the arguments; write `[&] { return k::var(i, true); }`");
      }
      if (verdict.holds) return;
    }
  } else {
    while (condition()) body();
  }
}

// A loop whose iterations are independent, so that they may run in any order or at once.
template <class Begin, class End, class Body>
void for_each(const Begin& begin, const End& end, Body&& body) {
  using namespace detail::symbolic;
  static_assert(!Stoppable<Body, Like<Promoted<Begin, End>, Begin, End>>,
                "the iterations of k::for_each may run at once, so none can stop it: use k::loop");
  if constexpr (!Symbolic<Begin, End>) {
    using Counter = Promoted<Begin, End>;
    if (detail::is_worth_sharing<Counter>(begin, end)) [[unlikely]] {
      return detail::share_loop<Counter>(begin, end, [&](int, Counter from, Counter to) {
        counted_loop(Op::for_each, from, to, body);
      });
    }
  }
  counted_loop(Op::for_each, begin, end, body);
}

// The sum of term(j) for j from `begin` up to but not including `end`, added in any order.
template <class Begin, class End, class Term>
auto sum(const Begin& begin, const End& end, Term&& term) {
  using namespace detail::symbolic;
  static_assert(IntegerOperand<Begin> && IntegerOperand<End>, "a loop's bounds are integers");
  using Counter = Like<Promoted<Begin, End>, Begin, End>;
  using Result = decltype(term(std::declval<Counter>()));
  using Total = Like<Promoted<Result>, Counter, Result>;
  if constexpr (Symbolic<Counter, Result>) {
    Total total{};
    counted_loop(Op::sum, begin, end, [&](Counter j) {
      if constexpr (Symbolic<Counter>) {
        detail::symbolic::accumulate<Promoted<Result>>(total, term(+j));
      } else {
        total += term(+j);
      }
    });
    return total;
  } else {
    return detail::native_sum<Total>(static_cast<Counter>(begin), static_cast<Counter>(end), term);
  }
}

}  // namespace hetra::k
