#include "files.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

namespace hetra::cli {

void refuse_to_replace(std::string_view flag, const std::filesystem::path& written,
                       std::initializer_list<std::optional<std::string>> others) {
  for (const std::optional<std::string>& other : others) {
    std::error_code absent;
    if (written.empty() || !other) continue;
    if (written == *other || std::filesystem::equivalent(written, *other, absent)) {
      throw UsageError(fmt::format("{}: {} is also another file of this command; name a new one",
                                   flag, written.string()));
    }
  }
}

}  // namespace hetra::cli
