#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "recipe.hpp"

namespace hetra::detail {

// The passes that won, on disk: docs/tuning.md has the format. Trouble with it costs a warning.
class Winners {
 public:
  using Warn = std::function<void(const std::string&)>;

  // An empty `cache_dir` keeps nothing.
  Winners(const std::filesystem::path& cache_dir, Warn warn);

  // A key is one line.
  std::optional<Recipe> load(const std::string& key) const;
  void store(const std::string& key, const Recipe& recipe) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
  Warn warn_;
};

}  // namespace hetra::detail
