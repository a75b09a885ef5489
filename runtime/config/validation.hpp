#pragma once

#include <hetra/config.hpp>

namespace hetra::detail {

// For fields that were set directly and not through Config::set. Throws UsageError.
Config validated(const Config& config);

}  // namespace hetra::detail
