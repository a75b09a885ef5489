#pragma once

#include <cstddef>
#include <span>

#include "ir.hpp"

namespace hetra::detail {

// Whether two arrays of `type` are equal, or for floating-point numbers could be the same sums in
// another order.
bool agree(ir::Type type, std::span<const std::byte> a, std::span<const std::byte> b);
// The same for the elements of a view. Structs are compared member by member.
bool agree(const ir::Parameter& view, std::span<const std::byte> a, std::span<const std::byte> b);

// For arrays whose order depends on which atomic came first.
void sort_elements(ir::Type type, std::span<std::byte> elements);

}  // namespace hetra::detail
