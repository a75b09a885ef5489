// Compiled kernels on disk. docs/devices.md describes the format.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "cache/store.hpp"

namespace hetra::detail {

// Only ever an optimisation: an entry that cannot be read is absent, and one that cannot be
// written is dropped. Threads and processes may share a directory.
class KernelCache {
 public:
  explicit KernelCache(CacheLocation location) : store_(std::move(location)) {}

  // Joins all that decides a binary: the device, the compiler, its options and the source.
  static std::string key(std::initializer_list<std::string_view> parts);

  bool enabled() const { return store_.is_enabled(); }
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  Store store_;
};

}  // namespace hetra::detail
