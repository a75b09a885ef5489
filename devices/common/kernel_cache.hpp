// Compiled kernels on disk. docs/devices.md describes the format.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace hetra::detail {

// Only ever an optimisation: an entry that cannot be read is absent, and one that cannot be
// written is dropped. Threads and processes may share a directory.
class KernelCache {
 public:
  // An empty `cache_dir` keeps nothing.
  explicit KernelCache(const std::filesystem::path& cache_dir);

  // Joins all that decides a binary: the device, the compiler, its options and the source.
  static std::string key(std::initializer_list<std::string_view> parts);

  bool enabled() const { return !directory_.empty(); }
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;

  std::filesystem::path directory_;
};

}  // namespace hetra::detail
