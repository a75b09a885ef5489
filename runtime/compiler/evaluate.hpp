#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir.hpp"

namespace hetra::detail {

// A number as ir::Node::bits holds it.
using NumberBits = std::uint64_t;

NumberBits bits_of(ir::Type type, double value);
double real_value(ir::Type type, NumberBits bits);
// An integer cut to the width of `type`, with its sign extended again.
NumberBits wrapped(ir::Type type, std::uint64_t integer);

// The result of an operator, a conversion or a function, whose first operand has the type `from`.
// Empty where C++ leaves it undefined, and where it is not a number.
std::optional<NumberBits> evaluate(ir::Op op, ir::Type result, ir::Type from,
                                   std::span<const NumberBits> operands);

}  // namespace hetra::detail
