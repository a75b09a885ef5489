// C++'s operators on symbolic values. Each takes its result type from the native expression, so
// both instantiations of a kernel promote and convert alike.
#pragma once

#include <hetra/detail/symbolic/value.hpp>

#include <complex>
#include <utility>

namespace hetra::detail::symbolic {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are tokens, not expressions
#define HETRA_BINARY(symbol, op, Kind, Result)              \
  template <Kind A, Kind B>                                 \
    requires Symbolic<A, B>                                 \
  Value<Result> operator symbol(const A & a, const B & b) { \
    return applied<Result, Result>(Op::op, a, b);           \
  }
#define HETRA_BOTH Promoted<A, B>
HETRA_BINARY(+, add, RealOperand, HETRA_BOTH)
HETRA_BINARY(-, subtract, RealOperand, HETRA_BOTH)
HETRA_BINARY(*, multiply, RealOperand, HETRA_BOTH)
HETRA_BINARY(/, divide, RealOperand, HETRA_BOTH)
HETRA_BINARY(%, remainder, IntegerOperand, HETRA_BOTH)
HETRA_BINARY(&, bit_and, IntegerOperand, HETRA_BOTH)
HETRA_BINARY(|, bit_or, IntegerOperand, HETRA_BOTH)
HETRA_BINARY(^, bit_xor, IntegerOperand, HETRA_BOTH)
#undef HETRA_BOTH
#undef HETRA_BINARY

// C++ reads a shift's left side before it evaluates the right, which may change it. Hence the copy.
#define HETRA_SHIFT(symbol, op)                             \
  template <IntegerOperand A, IntegerOperand B>             \
    requires Symbolic<A, B>                                 \
  Value<Promoted<A>> operator symbol(A a, const B & b) {    \
    return applied<Promoted<A>, Promoted<A>>(Op::op, a, b); \
  }
HETRA_SHIFT(<<, shift_left)
HETRA_SHIFT(>>, shift_right)
#undef HETRA_SHIFT

#define HETRA_COMPARISON(symbol, op, left, right)              \
  template <RealOperand A, RealOperand B>                      \
    requires Symbolic<A, B>                                    \
  Value<bool> operator symbol(const A & a, const B & b) {      \
    return applied<bool, Promoted<A, B>>(Op::op, left, right); \
  }
HETRA_COMPARISON(==, equal, a, b)
HETRA_COMPARISON(!=, not_equal, a, b)
HETRA_COMPARISON(<, less, a, b)
HETRA_COMPARISON(<=, less_equal, a, b)
HETRA_COMPARISON(>, less, b, a)
HETRA_COMPARISON(>=, less_equal, b, a)
#undef HETRA_COMPARISON
// NOLINTEND(bugprone-macro-parentheses)

template <KernelValue T>
Value<Promoted<T>> operator+(const Value<T>& a) {
  return a;
}

template <KernelReal T>
Value<Promoted<T>> operator-(const Value<T>& a) {
  return applied<Promoted<T>, Promoted<T>>(Op::negate, a);
}

template <std::integral T>
Value<Promoted<T>> operator~(const Value<T>& a) {
  return applied<Promoted<T>, Promoted<T>>(Op::bit_not, a);
}

template <KernelReal T>
Value<bool> operator!(const Value<T>& a) {
  return applied<bool, bool>(Op::logical_not, a);
}

template <RealOperand A, RealOperand B>
  requires Symbolic<A, B>
Value<bool> operator&&(const A&, const B&) {
  static_assert(never<A>,
                "in a portable kernel, `a && b` cannot skip b: write k::all(a, b), or "
                "k::all(a, [&] { return b; }) if b is valid only where a holds");
  return {};
}

template <RealOperand A, RealOperand B>
  requires Symbolic<A, B>
Value<bool> operator||(const A&, const B&) {
  static_assert(never<A>,
                "in a portable kernel, `a || b` cannot skip b: write k::any(a, b), or "
                "k::any(a, [&] { return b; }) if b is valid only where a fails");
  return {};
}

// Complex arithmetic, with at least one complex and one symbolic operand. As in std::complex, a
// real operand has no imaginary part, rather than one of zero.
template <class A, class B>
concept ComplexPair =
    Operand<A> && Operand<B> && Symbolic<A, B> && (ComplexOperand<A> || ComplexOperand<B>);

template <KernelComplex T>
Value<T> operator-(const Value<T>& a) {
  return {-a.real(), -a.imag()};
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<Promoted<A, B>> operator+(const A& a, const B& b) {
  if constexpr (RealOperand<A>) {
    return {a + b.real(), b.imag()};
  } else if constexpr (RealOperand<B>) {
    return {a.real() + b, a.imag()};
  } else {
    return {a.real() + b.real(), a.imag() + b.imag()};
  }
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<Promoted<A, B>> operator-(const A& a, const B& b) {
  if constexpr (RealOperand<A>) {
    return {a - b.real(), -b.imag()};
  } else if constexpr (RealOperand<B>) {
    return {a.real() - b, a.imag()};
  } else {
    return {a.real() - b.real(), a.imag() - b.imag()};
  }
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<Promoted<A, B>> operator*(const A& a, const B& b) {
  // Copies, so that an element of a view is loaded once.
  const Value<Native<A>> x(a);
  const Value<Native<B>> y(b);
  if constexpr (RealOperand<A>) {
    return {x * y.real(), x * y.imag()};
  } else if constexpr (RealOperand<B>) {
    return {x.real() * y, x.imag() * y};
  } else {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  }
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<Promoted<A, B>> operator/(const A& a, const B& b) {
  using Part = typename Promoted<A, B>::value_type;
  const Value<Promoted<A, B>> x(a);
  const Value<Native<B>> y(b);
  if constexpr (RealOperand<B>) {
    return {x.real() / y, x.imag() / y};
  } else {
    // Smith's method scales by the divisor's larger part, where squaring it could overflow.
    const auto steep =
        applied<Part, Part>(Op::abs, y.real()) < applied<Part, Part>(Op::abs, y.imag());
    const auto large = selected<Part>(steep, y.imag(), y.real());
    const auto small = selected<Part>(steep, y.real(), y.imag());
    const auto p = selected<Part>(steep, x.imag(), x.real());
    const auto q = selected<Part>(steep, x.real(), x.imag());
    const auto ratio = small / large;
    const auto scale = large + small * ratio;
    const auto turned = (q - p * ratio) / scale;
    return {(p + q * ratio) / scale, selected<Part>(steep, -turned, turned)};
  }
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<bool> operator==(const A& a, const B& b) {
  const Value<Promoted<A, B>> x(a);
  const Value<Promoted<A, B>> y(b);
  return applied<bool, bool>(Op::bit_and, x.real() == y.real(), x.imag() == y.imag());
}

template <class A, class B>
  requires ComplexPair<A, B>
Value<bool> operator!=(const A& a, const B& b) {
  return !(a == b);
}

// The right side of a compound assignment to a T. std::complex converts it first, so `z *= 2` is
// valid although `z * 2` is not.
template <class T, class B>
decltype(auto) right_side(const B& b) {
  if constexpr (KernelReal<T>) {
    return b;
  } else if constexpr (RealOperand<B>) {
    return Value<typename T::value_type>(b);
  } else {
    return Value<T>(b);
  }
}

// Devices must do what the CPU does. In `a[j++] += j`, clang++ reads j first, as C++ prescribes,
// and g++ reads it last.
#ifdef __clang__
#define HETRA_RIGHT_SIDE B
#else
#define HETRA_RIGHT_SIDE const B&
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HETRA_COMPOUND(compound, symbol)                                                        \
  template <class T, Operand B>                                                                 \
  Value<T>& operator compound(Value<T>& a, HETRA_RIGHT_SIDE b) {                                \
    trace::update(&a);                                                                          \
    return a = a symbol right_side<T>(b);                                                       \
  }                                                                                             \
  template <class T, Operand B>                                                                 \
  auto operator compound(const Value<T>&, const B&) {                                           \
    static_assert(mistake<T, B>, HETRA_CANNOT_WRITE);                                           \
  }                                                                                             \
  template <KernelValue A, class T>                                                             \
  A& operator compound(A & a, const Value<T>&) {                                                \
    static_assert(never<A>,                                                                     \
                  "in a portable kernel, a plain variable cannot hold a value that depends on " \
                  "the arguments: declare it as `auto total = k::var(i, 0.0)`");                \
    return a;                                                                                   \
  }
HETRA_COMPOUND(+=, +)
HETRA_COMPOUND(-=, -)
HETRA_COMPOUND(*=, *)
HETRA_COMPOUND(/=, /)
HETRA_COMPOUND(%=, %)
HETRA_COMPOUND(&=, &)
HETRA_COMPOUND(|=, |)
HETRA_COMPOUND(^=, ^)
HETRA_COMPOUND(<<=, <<)
HETRA_COMPOUND(>>=, >>)
#undef HETRA_COMPOUND
#undef HETRA_RIGHT_SIDE
// NOLINTEND(bugprone-macro-parentheses)

template <KernelReal T>
Value<T>& operator++(Value<T>& a) {
  return a += 1;
}

template <KernelReal T>
Value<T>& operator--(Value<T>& a) {
  return a -= 1;
}

template <KernelReal T>
Value<T> operator++(Value<T>& a, int) {
  Value<T> before = a;
  a = before + 1;
  return before;
}

template <KernelReal T>
Value<T> operator--(Value<T>& a, int) {
  Value<T> before = a;
  a = before - 1;
  return before;
}

}  // namespace hetra::detail::symbolic
