#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "parsing.hpp"

namespace hetra::detail {

// The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for. Its file is not
// ours to replace or truncate: the shell may have opened it to append to.
inline std::optional<int> descriptor_named(std::filesystem::path path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path descriptors = fs::canonical("/proc/self/fd", error);
  for (int links = 0; links < 40 && fs::is_symlink(path, error); ++links) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path(), error);
    if (folder == descriptors) return parse_number<int>(path.filename().string());
    path = folder / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

}  // namespace hetra::detail
