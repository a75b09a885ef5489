// The symbolic stand-in for a number. It behaves as a variable of its type does: copying reads it
// and assigning writes it, whether it is a local or an element of a view.
#pragma once

#include <hetra/detail/symbolic/mistake.hpp>
#include <hetra/detail/symbolic/trace.hpp>

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace hetra::detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<std::remove_cv_t<T>, Choices> || ...);

template <class T>
concept KernelReal = (std::integral<T> && sizeof(T) <= 8) || OneOf<T, float, double>;

template <class T>
concept KernelComplex = OneOf<T, std::complex<float>, std::complex<double>>;

// What a portable kernel's scalars and elements can be.
template <class T>
concept KernelValue = KernelReal<T> || KernelComplex<T>;

namespace symbolic {

template <class T>
class Value;

template <class T>
struct Unwrap {
  using Result = T;
};
template <class T>
struct Unwrap<Value<T>> {
  using Result = T;
};

// The type that T is in the native instantiation.
template <class T>
using Native = typename Unwrap<std::remove_cvref_t<T>>::Result;

template <class... T>
concept Symbolic = (!std::same_as<Native<T>, std::remove_cvref_t<T>> || ...);

// An operand may be symbolic or native; a native one is recorded as a constant.
template <class T>
concept Operand = KernelValue<Native<T>>;
template <class T>
concept RealOperand = KernelReal<Native<T>>;
template <class T>
concept ComplexOperand = KernelComplex<Native<T>>;
template <class T>
concept IntegerOperand = RealOperand<T> && std::integral<Native<T>>;

// Not std::declval: clang forms an operator's return type before it checks the constraints, and
// would recurse without end on an iterator over symbolic values.
template <Operand T>
Native<T> native_operand();

// The type of a + b.
template <class A, class B = A>
using Promoted = decltype(native_operand<A>() + native_operand<B>());

// T, as a symbolic value if any of the sources is one.
template <class T, class... Sources>
using Like = std::conditional_t<Symbolic<Sources...>, Value<T>, T>;

template <class...>
inline constexpr bool never = false;

template <KernelReal T>
constexpr Type type_of() {
  if constexpr (std::same_as<T, bool>) {
    return Type::boolean;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? Type::f32 : Type::f64;
  } else if constexpr (sizeof(T) <= 2) {
    if (std::is_signed_v<T>) return sizeof(T) == 1 ? Type::i8 : Type::i16;
    return sizeof(T) == 1 ? Type::u8 : Type::u16;
  } else {
    if (std::is_signed_v<T>) return sizeof(T) == 4 ? Type::i32 : Type::i64;
    return sizeof(T) == 4 ? Type::u32 : Type::u64;
  }
}

template <KernelReal T>
constexpr std::uint64_t bits_of(T value) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

// Records the reading of `source` and its conversion to T.
template <KernelReal T, RealOperand Source>
Id read_as(const Source& source) {
  if constexpr (Symbolic<Source>) {
    const Id value = trace::read(source.cell());
    if constexpr (type_of<T>() == type_of<Native<Source>>()) return value;
    return trace::apply(Op::convert, type_of<T>(), {value});
  } else {
    return trace::constant(type_of<T>(), bits_of(static_cast<T>(source)));
  }
}

// Hands out the cells of a struct or an array, in the order of its numbers.
struct CellReader {
  const Cell* next;
};

template <class T>
class Value {
 public:
  Value() : Value(T{}) {}
  Value(const Value& other) : Value(read_as<T>(other)) {}
  template <RealOperand Source>
  Value(const Source& source) : Value(read_as<T>(source)) {}
  explicit Value(Id initial) : cell_(trace::variable(initial)) {}
  explicit Value(Cell cell) : cell_(cell) {}
  explicit Value(CellReader& cells) : cell_(*cells.next++) {}

  // These take a copy, because C++ reads the right side of `a[j++] = j` before the left changes it.
  Value& operator=(Value other) {
    cell_ = trace::write(cell_, read_as<T>(other));
    return *this;
  }
  template <RealOperand Source>
  Value& operator=(Source source) {
    cell_ = trace::write(cell_, read_as<T>(source));
    return *this;
  }

  template <RealOperand Source>
  auto operator=(const Source& /*source*/) const  // NOLINT(misc-unconventional-assign-operator)
  {
    static_assert(mistake<Source>, HETRA_CANNOT_WRITE);
  }

  // Exists only so that the compiler's error says what to write.
  operator T() const {
    static_assert(
        !std::is_same_v<T, bool>,
        "in a portable kernel, `if`, `while`, `for` and `?:` cannot test a value that "
        "depends on the arguments: write k::when, k::loop_while, k::loop or k::select, and "
        "k::min and k::max for those of std");
    static_assert(std::is_same_v<T, bool>,
                  "in a portable kernel, a value that depends on the arguments cannot become a "
                  "plain number: declare it `auto`, or with k::var if it starts as a constant, "
                  "convert it with k::cast, test it with k::when or k::select, write k::sqrt for "
                  "std::sqrt and so on, k::at(table, j) for table[j] and k::make<T>(a, b) for "
                  "T{a, b}, and give your own functions `auto` parameters");
    return T{};
  }

  Cell cell() const { return cell_; }

 private:
  Cell cell_;
};

// A pair of real values, so that the IR needs no complex type.
template <class T>
class Value<std::complex<T>> {
 public:
  Value() = default;
  template <RealOperand Real>
  Value(const Real& re) : real_(re) {}
  template <RealOperand Real, RealOperand Imaginary>
  Value(const Real& re, const Imaginary& im) : real_(re), imag_(im) {}
  template <ComplexOperand Source>
  Value(const Source& source) : real_(source.real()), imag_(source.imag()) {}
  Value(Cell re, Cell im) : real_(re), imag_(im) {}
  explicit Value(CellReader& cells) : real_(cells), imag_(cells) {}

  template <Operand Source>
  Value& operator=(const Source& source) {
    const Value copy(source);
    real_ = copy.real_;
    imag_ = copy.imag_;
    return *this;
  }
  template <Operand Source>
  auto operator=(const Source& /*source*/) const  // NOLINT(misc-unconventional-assign-operator)
  {
    static_assert(mistake<Source>, HETRA_CANNOT_WRITE);
  }

  Value<T> real() const { return real_; }
  Value<T> imag() const { return imag_; }

  std::pair<Cell, Cell> cells() const { return {real_.cell(), imag_.cell()}; }

 private:
  Value<T> real_;
  Value<T> imag_;
};

// Records `op` on the operands, each converted to Common.
template <class Result, class Common, class... Operands>
Value<Result> applied(Op op, const Operands&... operands) {
  return Value<Result>(trace::apply(op, type_of<Result>(), {read_as<Common>(operands)...}));
}

// Records `condition ? a : b`, converted to T, with both sides evaluated.
template <class T, class Condition, class A, class B>
Value<T> selected(const Condition& condition, const A& a, const B& b) {
  if constexpr (KernelComplex<T>) {
    using Part = typename T::value_type;
    const Value<T> first(a);
    const Value<T> second(b);
    return {selected<Part>(condition, first.real(), second.real()),
            selected<Part>(condition, first.imag(), second.imag())};
  } else {
    return Value<T>(trace::apply(Op::select, type_of<T>(),
                                 {read_as<bool>(condition), read_as<T>(a), read_as<T>(b)}));
  }
}

}  // namespace symbolic
}  // namespace hetra::detail

// Without this, the limits of `decltype(x)` would all be zero on an accelerator.
template <class T>  // NOLINTNEXTLINE(bugprone-std-namespace-modification): C++ allows it
class std::numeric_limits<hetra::detail::symbolic::Value<T>> : public std::numeric_limits<T> {};
