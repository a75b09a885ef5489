#pragma once

#include <exception>
#include <utility>

#include "device.hpp"

namespace hetra::detail {

// The outcome of an operation that has no times of its own.
inline Outcome failure(std::exception_ptr error) {
  const double now = host_seconds();
  return {std::move(error), now, now};
}

}  // namespace hetra::detail
