#pragma once

#include <cstdlib>
#include <filesystem>

namespace hetra::detail {

// Empty if there is none. The XDG specification has a relative path ignored.
inline std::filesystem::path xdg_cache_home() {
  const char* xdg = std::getenv("XDG_CACHE_HOME");
  if (xdg != nullptr && xdg[0] == '/') return xdg;
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] == '\0') return {};
  return std::filesystem::path(home) / ".cache";
}

}  // namespace hetra::detail
