#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string_view>

#include "cache_location.hpp"

namespace hetra::detail {

// All that Hetra keeps on disk between runs. Threads and processes may share it. Once it outgrows
// its limit, the files that have gone unused the longest are removed.
class Store {
 public:
  enum class Shelf : std::uint8_t { models, kernels, tuned, rooflines };
  using Write = std::function<void(std::ostream&)>;

  explicit Store(CacheLocation location) : location_(std::move(location)) {}

  bool is_enabled() const { return !location_.folder.empty(); }
  // Empty unless it is enabled.
  std::filesystem::path folder(Shelf shelf) const;

  // The file's path, if there is anything of that name. It then counts as used.
  std::optional<std::filesystem::path> find(Shelf shelf, std::string_view name) const;

  // These do nothing unless it is enabled, and throw FileError. A reader sees all of the old file
  // or all of the new.
  void put(Shelf shelf, std::string_view name, const Write& write) const;
  // For a file that builds on the old one: no other process changes that while `change` runs.
  void update(Shelf shelf, std::string_view name,
              const std::function<void(const std::filesystem::path&)>& change) const;

 private:
  std::filesystem::path prepare(Shelf shelf, std::string_view name) const;
  void keep_limit(const std::filesystem::path& written) const;

  CacheLocation location_;
};

}  // namespace hetra::detail
