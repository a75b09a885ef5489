// The roofline library's part of the cache. `config` is that of a runtime.
#pragma once

#include <hetra/config.hpp>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string_view>

namespace hetra::detail {

std::optional<std::filesystem::path> find_roofline_file(const Config& config,
                                                        std::string_view name);
// Throws FileError.
void put_roofline_file(const Config& config, std::string_view name,
                       const std::function<void(std::ostream&)>& write);

}  // namespace hetra::detail
