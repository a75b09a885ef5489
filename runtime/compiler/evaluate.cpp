#include "compiler/evaluate.hpp"

#include <hetra/k.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace hetra::detail {
namespace {

using ir::Op;
using ir::Type;
using Result = std::optional<NumberBits>;
__extension__ using Wide = __int128;

Wide integer_value(Type type, NumberBits bits) {
  return is_signed_integer(type) ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits};
}

Result if_it_fits(Type type, Wide exact) {
  const NumberBits bits = wrapped(type, static_cast<std::uint64_t>(exact));
  return integer_value(type, bits) == exact ? Result(bits) : std::nullopt;
}

Result converted(Type to, Type from, NumberBits bits) {
  if (!is_floating(from)) {
    if (to == Type::f32) return bits_of(to, static_cast<float>(integer_value(from, bits)));
    return to == Type::f64 ? bits_of(to, static_cast<double>(integer_value(from, bits)))
                           : wrapped(to, bits);
  }
  const double value = real_value(from, bits);
  if (is_floating(to)) return bits_of(to, value);
  if (to == Type::boolean) return value != 0;
  return std::abs(value) < 0x1p65 ? if_it_fits(to, static_cast<Wide>(value)) : std::nullopt;
}

// A float is computed as a double and then rounded, which is as close as devices agree.
double real_function(Op op, double a, double b, double c) {
  using Unary = double (*)(double);
  using Binary = double (*)(double, double);
  static constexpr auto unary =
      std::to_array<Unary>({std::sqrt,   [](double x) { return 1 / std::sqrt(x); },
                            std::cbrt,   std::exp,
                            std::exp2,   std::expm1,
                            std::log,    std::log2,
                            std::log10,  std::log1p,
                            std::sin,    std::cos,
                            std::tan,    std::asin,
                            std::acos,   std::atan,
                            std::sinh,   std::cosh,
                            std::tanh,   std::asinh,
                            std::acosh,  std::atanh,
                            std::erf,    std::erfc,
                            std::tgamma, std::floor,
                            std::ceil,   std::round,
                            std::trunc,  std::rint});
  static constexpr auto binary = std::to_array<Binary>(
      {std::pow, std::atan2, std::hypot, std::fmod, std::copysign, std::fmin, std::fmax});
  constexpr auto first = static_cast<std::size_t>(Op::sqrt);
  static_assert(first + unary.size() == static_cast<std::size_t>(Op::pow) &&
                first + unary.size() + binary.size() == static_cast<std::size_t>(Op::fma));
  switch (op) {
    case Op::negate:
      return -a;
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::min:
      return std::min(a, b);
    case Op::max:
      return std::max(a, b);
    case Op::abs:
      return std::abs(a);
    case Op::fma:
      return std::fma(a, b, c);
    case Op::isnan:
      return std::isnan(a);
    case Op::isinf:
      return std::isinf(a);
    case Op::isfinite:
      return std::isfinite(a);
    case Op::signbit:
      return std::signbit(a);
    default:
      break;
  }
  const std::size_t at = static_cast<std::size_t>(op) - first;
  return op < Op::pow ? unary.at(at)(a) : binary.at(at - unary.size())(a, b);
}

Result integer_function(Op op, Type type, NumberBits x, NumberBits y, NumberBits z) {
  const Wide a = integer_value(type, x);
  const Wide b = integer_value(type, y);
  const auto arithmetic = [&](Wide exact) {
    return is_signed_integer(type) ? if_it_fits(type, exact)
                                   : wrapped(type, static_cast<std::uint64_t>(exact));
  };
  const bool is_valid_shift = y < 8 * size_of(type);
  switch (op) {
    case Op::negate:
      return arithmetic(-a);
    case Op::logical_not:
      return x == 0;
    case Op::bit_not:
      return wrapped(type, ~x);
    case Op::add:
      return arithmetic(a + b);
    case Op::subtract:
      return arithmetic(a - b);
    case Op::multiply:
      return is_signed_integer(type) ? arithmetic(a * b) : wrapped(type, x * y);
    case Op::divide:
      return b == 0 ? std::nullopt : arithmetic(a / b);
    case Op::remainder:
      return b == 0 || !arithmetic(a / b) ? std::nullopt : arithmetic(a % b);
    case Op::bit_and:
      return x & y;
    case Op::bit_or:
      return x | y;
    case Op::bit_xor:
      return x ^ y;
    case Op::shift_left:
      return is_valid_shift ? Result(wrapped(type, x << y)) : std::nullopt;
    case Op::shift_right:
      return is_valid_shift ? arithmetic(a >> y) : std::nullopt;
    case Op::min:
      return arithmetic(std::min(a, b));
    case Op::max:
      return arithmetic(std::max(a, b));
    case Op::abs:
      return arithmetic(a < 0 ? -a : a);
    case Op::multiply_high:
      return is_signed_integer(type) ? arithmetic(a * b >> 64) : k::mul_hi(x, y);
    case Op::popcount:
      return std::popcount(x);
    case Op::leading_zeros:
      return std::countl_zero(x);
    case Op::random_low:
      return symbolic::philox<Op::random_low>(x, y, z);
    case Op::random_high:
      return symbolic::philox<Op::random_high>(x, y, z);
    default:
      return std::nullopt;
  }
}

template <class T>
bool compared(Op op, T a, T b) {
  return op == Op::equal ? a == b : op == Op::not_equal ? a != b : op == Op::less ? a < b : a <= b;
}

}  // namespace

NumberBits bits_of(Type type, double value) {
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

double real_value(Type type, NumberBits bits) {
  return type == Type::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

NumberBits wrapped(Type type, std::uint64_t integer) {
  return type == Type::boolean ? NumberBits{integer != 0} : ir::extended_bits({type}, &integer);
}

Result evaluate(Op op, Type result, Type from, std::span<const NumberBits> operands) {
  std::array<NumberBits, 3> given{};
  std::ranges::copy(operands, given.begin());
  const auto [x, y, z] = given;
  if (op == Op::select) return x != 0 ? y : z;
  if (op == Op::reinterpret) return x;
  if (op == Op::convert) return converted(result, from, x);
  if (!is_floating(from)) {
    if (is_comparison(op)) return compared(op, integer_value(from, x), integer_value(from, y));
    return integer_function(op, from, x, y, z);
  }
  if (is_comparison(op)) return compared(op, real_value(from, x), real_value(from, y));
  const double value =
      real_function(op, real_value(from, x), real_value(from, y), real_value(from, z));
  if (std::isnan(value)) return std::nullopt;
  return is_floating(result) ? bits_of(result, value) : NumberBits{value != 0};
}

}  // namespace hetra::detail
