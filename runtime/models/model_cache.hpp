#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "cache/store.hpp"
#include "models/model_file.hpp"

namespace hetra::detail {

// The others are named by the digest of their kernel.
inline constexpr std::string_view links_file = "links";

// The folder of model files, which processes share. No trouble with it harms a run: the first
// costs a warning, and later ones nothing.
class ModelCache {
 public:
  using Warn = std::function<void(const std::string&)>;

  ModelCache(Store store, Warn warn);

  std::filesystem::path folder() const { return store_.folder(Store::Shelf::models); }

  ModelFile load(std::string_view name);
  // The entries of `update` replace those with their keys. Others, which a concurrent run may
  // just have added, stay.
  void merge(std::string_view name, const ModelFile& update);

 private:
  void warn(std::string_view what, const std::exception& error);

  Store store_;
  Warn warn_;
};

}  // namespace hetra::detail
