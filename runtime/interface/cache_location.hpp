#pragma once

#include <hetra/config.hpp>

#include <filesystem>

namespace hetra::detail {

struct CacheLocation {
  CacheLocation(std::filesystem::path own_folder = {}, std::size_t own_limit = Config{}.cache_size)
      : folder(std::move(own_folder)), limit(own_limit) {}

  std::filesystem::path folder;  // empty: nothing is kept
  std::size_t limit;             // in bytes
};

}  // namespace hetra::detail
