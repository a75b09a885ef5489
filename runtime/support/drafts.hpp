// What replace_file and JointFile share: an output is written under another name, and then renamed.
#pragma once

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace hetra::detail {

[[noreturn]] inline void throw_errno() { throw std::system_error(errno, std::generic_category()); }

// A pipe or a device, say, which cannot be replaced.
inline bool is_special_file(const std::filesystem::path& path) {
  return std::filesystem::exists(path) && !std::filesystem::is_regular_file(path);
}

// The file that is replaced. A symbolic link stays as it is, also if its target is yet to be made.
inline std::filesystem::path target_of(const std::filesystem::path& output) {
  namespace fs = std::filesystem;
  fs::path path = fs::weakly_canonical(fs::absolute(output));
  for (int links = 0; fs::is_symlink(path); ++links) {
    if (links == 40) throw std::system_error(ELOOP, std::generic_category());
    path = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path));
  }
  return path;
}

inline void rename_draft(const std::filesystem::path& draft, const std::filesystem::path& target) {
  if (std::filesystem::exists(target))
    std::filesystem::permissions(draft, std::filesystem::status(target).permissions());
  std::filesystem::rename(draft, target);
}

}  // namespace hetra::detail
