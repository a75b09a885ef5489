#pragma once

#include <optional>

#include "ir.hpp"

namespace hetra::detail {

// What one iteration does at most, for comparing a kernel with a roofline.
struct Operations {
  double flops = 0;               // slow operations count as several
  double scattered_accesses = 0;  // whose places come from data
};

// Nothing if that depends on the trips of a loop.
std::optional<Operations> operations_of(const ir::Kernel& kernel);

}  // namespace hetra::detail
