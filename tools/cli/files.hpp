#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace hetra::cli {

// Throws UsageError if `written`, which `flag` names, is one of the command's other files.
void refuse_to_replace(std::string_view flag, const std::filesystem::path& written,
                       std::initializer_list<std::optional<std::string>> others);

}  // namespace hetra::cli
