#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "cache/store.hpp"
#include "recipe.hpp"

namespace hetra::detail {

// The passes that won, on disk: docs/tuning.md has the format. Trouble with it costs a warning.
class Winners {
 public:
  using Warn = std::function<void(const std::string&)>;

  Winners(Store store, Warn warn) : store_(std::move(store)), warn_(std::move(warn)) {}

  // A key is one line.
  std::optional<Recipe> load(const std::string& key) const;
  void store(const std::string& key, const Recipe& recipe) const;

 private:
  Store store_;
  Warn warn_;
};

}  // namespace hetra::detail
