#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/family.hpp"

namespace hetra::detail {

// The text of --explain: a few lines for each family, those that took longest first.
std::string explanation(std::vector<const Family*> families, std::span<const DeviceInfo> devices,
                        std::string_view chains);

}  // namespace hetra::detail
