#pragma once

#include <filesystem>
#include <string>

namespace hetra::amr {

// Renames what is at `path`, if anything, to the first free PATH.old.N.
inline void set_aside(const std::filesystem::path& path) {
  for (int n = 1; std::filesystem::exists(path); ++n) {
    const std::filesystem::path old = path.string() + ".old." + std::to_string(n);
    if (!std::filesystem::exists(old)) std::filesystem::rename(path, old);
  }
}

}  // namespace hetra::amr
