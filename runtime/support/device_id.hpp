#pragma once

#include <cstddef>

namespace hetra::detail {

// A device's place among those of a runtime. Policies get the same number as an int.
enum class DeviceId : int {};  // NOLINT(performance-enum-size)

constexpr std::size_t index_of(DeviceId device) { return static_cast<std::size_t>(device); }

}  // namespace hetra::detail
