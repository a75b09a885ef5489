#pragma once

#include <cstdint>

namespace hetra::detail {

// No two tasks or markers of a runtime have the same one, and none has 0.
using TaskId = std::uint64_t;

}  // namespace hetra::detail
