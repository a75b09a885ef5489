#include "spelling.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <iterator>
#include <limits>

namespace hetra::codegen {

using ir::Op;
using ir::Type;

std::string_view Spelling::type(Type type) const {
  constexpr std::string_view opencl[]{"bool", "char", "uchar", "short", "ushort", "int",
                                      "uint", "long", "ulong", "float", "double"};
  constexpr std::string_view cuda[]{
      "bool",     "signed char", "unsigned char",      "short", "unsigned short", "int",
      "unsigned", "long long",   "unsigned long long", "float", "double"};
  return (cuda_ ? cuda : opencl)[static_cast<int>(type)];
}

std::string Spelling::type(Type element, int lanes) const {
  if (lanes == 1) return std::string(type(element));
  if (cuda_) return fmt::format("Lanes<{}, {}>", type(element), lanes);
  return fmt::format("{}{}", type(element == Type::boolean ? Type::i32 : element), lanes);
}

// On CUDA, between a floating-point type and the unsigned one of its size.
std::string Spelling::bit_cast(Type to, Type from, const std::string& value) const {
  if (!cuda_) return fmt::format("as_{}({})", type(to), value);
  const std::string_view name = to == Type::f32     ? "__uint_as_float"
                                : to == Type::f64   ? "__longlong_as_double"
                                : from == Type::f32 ? "__float_as_uint"
                                                    : "__double_as_longlong";
  return fmt::format("{}({})", name, value);
}

std::string_view Spelling::stored_type(Type stored) const {
  return type(stored == Type::boolean ? Type::u8 : stored);
}

std::string Spelling::pointer(std::string_view element, bool writable, bool restricted) const {
  const std::string_view qualifier = cuda_ ? " __restrict__" : " restrict";
  return fmt::format("{}{}{}*{}", cuda_ ? "" : "__global ", writable ? "" : "const ", element,
                     restricted ? qualifier : "");
}

std::string Spelling::constant(Type of, std::uint64_t bits) const {
  if (of == Type::boolean) return bits != 0 ? "true" : "false";
  if (is_floating(of)) return floating_constant(of, bits);

  const std::string_view wide = size_of(of) < 8 ? "" : cuda_ ? "LL" : "L";
  const auto value = static_cast<std::int64_t>(bits);
  // The narrow types have no literals, but every use of one promotes it to int anyway.
  if (of == Type::u32 || of == Type::u64) return fmt::format("{}U{}", bits, wide);
  // A negative literal is a positive one negated, which the lowest value does not have.
  if (value == (of == Type::i64 ? std::numeric_limits<std::int64_t>::min()
                                : std::numeric_limits<std::int32_t>::min())) {
    return fmt::format("({}{} - 1)", value + 1, wide);
  }
  return fmt::format("{}{}", value, wide);
}

std::string Spelling::floating_constant(Type of, std::uint64_t bits) const {
  const bool single = of == Type::f32;
  const auto as_float = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const auto as_double = std::bit_cast<double>(bits);
  if (single && !std::isfinite(as_float)) {
    return fmt::format("{}({:#x}U)", cuda_ ? "__uint_as_float" : "as_float", bits);
  }
  if (!single && !std::isfinite(as_double)) {
    return cuda_ ? fmt::format("__longlong_as_double((long long){:#x}ULL)", bits)
                 : fmt::format("as_double({:#x}UL)", bits);
  }
  // The shortest decimal that reads back as the same number.
  std::string digits = single ? fmt::format("{}", as_float) : fmt::format("{}", as_double);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return single ? digits + 'f' : digits;
}

std::string Spelling::function(Op op, Type operands) const {
  constexpr std::string_view names[]{
      "sqrt",  "rsqrt", "cbrt",  "exp",   "exp2",     "expm1",  "log",    "log2",     "log10",
      "log1p", "sin",   "cos",   "tan",   "asin",     "acos",   "atan",   "sinh",     "cosh",
      "tanh",  "asinh", "acosh", "atanh", "erf",      "erfc",   "tgamma", "floor",    "ceil",
      "round", "trunc", "rint",  "pow",   "atan2",    "hypot",  "fmod",   "copysign", "fmin",
      "fmax",  "fma",   "isnan", "isinf", "isfinite", "signbit"};
  constexpr auto first = static_cast<std::size_t>(Op::sqrt);
  static_assert(first + std::size(names) - 1 == static_cast<std::size_t>(Op::signbit));

  std::string name(op == Op::abs ? "fabs" : names[static_cast<std::size_t>(op) - first]);
  if (cuda_ && operands == Type::f32 && op < Op::isnan) name += 'f';
  return name;
}

std::string_view Spelling::enable_double() const {
  return cuda_ ? "" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";
}

std::string Spelling::declaration(std::size_t group) const {
  if (cuda_) return fmt::format("extern \"C\" __global__ void __launch_bounds__({})", group);
  return fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void", group);
}

std::string Spelling::global_id() const {
  return fmt::format(
      "({}){}", index(),
      cuda_ ? "blockIdx.x * (int)blockDim.x + (int)threadIdx.x" : "get_global_id(0)");
}

std::string Spelling::local_id() const {
  return fmt::format("({}){}", index(), cuda_ ? "threadIdx.x" : "get_local_id(0)");
}

std::string Spelling::group_id(int axis) const {
  if (cuda_) return fmt::format("({})blockIdx.{}", index(), "xyz"[axis]);
  return fmt::format("({})get_group_id({})", index(), axis);
}

std::string Spelling::group_count(int axis) const {
  if (cuda_) return fmt::format("({})gridDim.{}", index(), "xyz"[axis]);
  return fmt::format("({})get_num_groups({})", index(), axis);
}

}  // namespace hetra::codegen
