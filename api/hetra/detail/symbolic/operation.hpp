// The types and operations of the kernel IR, which the templates name as they record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace hetra::detail::ir {

enum class Type : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

constexpr bool is_floating(Type type) { return type == Type::f32 || type == Type::f64; }

constexpr bool is_signed_integer(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
}

constexpr std::size_t size_of(Type type) {
  constexpr std::size_t bytes[]{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return bytes[static_cast<int>(type)];
}

// A node, and the value that it yields.
enum class Id : std::uint32_t {};

// Each operation means what it means in C++. Conversions are explicit, so the operands of an
// operator have one type. Related operations are adjacent, which ir.hpp's predicates rely on.
// Those marked * are never recorded: the code generator's passes make them.
enum class Op : std::uint8_t {
  // Fixed for a whole iteration.
  constant,  // Node::bits
  index,     // of the launch, along Node::part
  scalar,    // component Node::part of Node::parameter
  grid,      // * the value Node::bits of the device's grid, along Node::part
  extent,    // of the view Node::parameter, along Node::part

  convert,
  select,  // (condition, if true, if false)
  negate,
  logical_not,
  bit_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  min,  // as std::min and std::max, which keep the first operand if either is NaN
  max,
  abs,

  equal,
  not_equal,
  less,
  less_equal,

  // The functions of <cmath>, and 1 / sqrt.
  sqrt,
  rsqrt,
  cbrt,
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  tgamma,
  floor,
  ceil,
  round,
  trunc,
  rint,
  pow,
  atan2,
  hypot,
  fmod,
  copysign,
  fmin,
  fmax,
  fma,
  isnan,
  isinf,
  isfinite,
  signbit,

  reinterpret,    // the same bits, between a floating-point type and the unsigned one of its size
  multiply_high,  // the upper half of a product of 64-bit integers
  popcount,       // of a u64, as an i32
  leading_zeros,  // likewise
  random_low,     // (seed, index, draw), all u64: the first two words of Philox4x32-10
  random_high,    // its other two

  pack,      // * (a value for each lane, or one for all)
  lane,      // * (vector): its lane Node::part
  any_lane,  // * (vector of bool)

  load,    // (indices...): component Node::part of an element of Node::parameter
  get,     // (variable)
  get_at,  // (array, index)

  // Statements.
  variable,     // (initial value)
  set,          // (variable, value)
  array,        // (initial values...), of one iteration
  set_at,       // (array, index, value)
  store,        // (indices..., value), addressed as a load is
  accumulate,   // (variable, term): only at the end of a sum's block
  exit_unless,  // (condition): directly in the block of a loop_while, or last in that of a loop
  atomic,       // (indices..., values...): the Atomic in Node::bits; yields what it found
  barrier,      // * for the work-group, and for all memory
  // * (value): the Combine in Node::part over teams of Node::bits items. The whole group takes
  // part, and the first item of each team gets the result.
  combine,
  launch,  // * (first, count): a group for each of these listed loops; yields whether it could

  // Statements with blocks. A counted loop takes (begin, end) and * perhaps a step, and its value
  // is the counter.
  when,  // (condition), with a block for true and one for false
  loop_while,
  loop,
  // The iterations of these two are independent, and set no variable from outside them.
  sum,
  for_each,
};

enum class Atomic : std::uint8_t {
  add,
  min,
  max,
  exchange,
  compare_exchange,
  multiply,  // *
  peek,      // * with no value
  replace,   // * (old, new): yields whether the element had the old one's bits, and so is changed
};

// A reduction's operation, where a device can apply it.
enum class Combine : std::uint8_t { other, add, multiply, min, max };

// Passes add the last two: an array of each work-group, and one of the whole launch.
enum class ParameterKind : std::uint8_t { scalar, input, writable, reduced, local, workspace };

// One of the numbers that a struct or an array consists of.
struct Field {
  Type type = Type::i32;
  int offset = 0;  // in bytes
  int array = 0;   // tells apart the long arrays that numbers are part of; 0 for none
};

// The bits of that number in `whole`, with the sign of an integer extended to 64.
inline std::uint64_t extended_bits(const Field& field, const void* whole) {
  const std::size_t size = size_of(field.type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(whole) + field.offset, size);
  const std::uint64_t sign = is_signed_integer(field.type) ? std::uint64_t{1} << (8 * size - 1) : 0;
  return (bits ^ sign) - sign;
}

// Where the host's compiler has put the numbers of a struct or an array, in the order of their
// offsets.
struct Layout {
  const Field* fields = nullptr;
  int bytes = 0;
  int alignment = 1;
};

// A complex scalar or element is two adjacent components of `type`. A struct has one for each
// field.
struct Parameter {
  constexpr bool is_struct() const { return layout != nullptr; }
  constexpr bool is_number() const { return components == 1 && !is_struct(); }
  constexpr bool is_complex() const { return components == 2 && !is_struct(); }

  ParameterKind kind = ParameterKind::scalar;
  Type type = Type::i32;
  int components = 1;
  int rank = 0;      // of a view
  int elements = 0;  // of an array that a pass has added
  const Layout* layout = nullptr;
};

// The most numbers in a struct.
inline constexpr int most_fields = 256;

}  // namespace hetra::detail::ir
