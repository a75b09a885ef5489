#include "models/model_cache.hpp"

#include <hetra/models.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "registry.hpp"

namespace hetra::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_extension = ".json";
constexpr std::size_t most_entries = 2048;  // in one file, which keeps it under its size limit

std::string file_named(std::string_view name) { return fmt::format("{}{}", name, model_extension); }

ModelFile read_unless_damaged(const fs::path& path) {
  try {
    return read_model_file(path);
  } catch (const ForeignFile&) {
    throw;
  } catch (const FileError&) {
    return {};
  }
}

FileError folder_error(std::string_view action, const fs::path& folder,
                       const fs::filesystem_error& error) {
  return FileError(
      fmt::format("cannot {} {}: {}", action, folder.string(), error.code().message()));
}

bool has_own_name(const fs::path& path) {
  const std::string stem = path.stem().string();
  const bool is_digest =
      stem.size() == 16 && stem.find_first_not_of("0123456789abcdef") == stem.npos;
  std::error_code ignored;
  return (is_digest || stem == links_file) && !fs::is_directory(path, ignored);
}

std::vector<fs::path> model_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    if (folder.empty() || !fs::exists(folder)) return files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == model_extension) files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw folder_error("read", folder, error);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

ModelCache::ModelCache(Store store, Warn warn) : store_(std::move(store)), warn_(std::move(warn)) {}

void ModelCache::warn(std::string_view what, const std::exception& error) {
  if (warn_) std::exchange(warn_, nullptr)(fmt::format("{}: {}", what, error.what()));
}

ModelFile ModelCache::load(std::string_view name) {
  try {
    if (const auto path = store_.find(Store::Shelf::models, file_named(name)))
      return read_model_file(*path);
  } catch (const FileError& error) {
    warn("a stored model is ignored", error);
  }
  return {};
}

void ModelCache::merge(std::string_view name, const ModelFile& update) {
  try {
    store_.update(Store::Shelf::models, file_named(name), [&](const fs::path& path) {
      ModelFile stored = read_unless_damaged(path);
      ModelFile merged = update;
      merged.links.merge(stored.links);
      while (!stored.models.empty() && merged.models.size() < most_entries) {
        merged.models.insert(stored.models.extract(stored.models.begin()));
      }
      write_model_file(path, merged);
    });
  } catch (const FileError& error) {
    warn("what this run learned is not kept", error);
    // Unless the trouble is this one file's, the next would fare no better, and might wait as long.
    if (dynamic_cast<const ForeignFile*>(&error) == nullptr &&
        !store_.find(Store::Shelf::models, file_named(name)))
      store_ = Store({});
  }
}

}  // namespace hetra::detail

namespace hetra {

StoredModels stored_models(const Config& config) {
  detail::ModelCache cache(detail::Store(detail::cache_dir_of(config)), config.on_warning);
  StoredModels stored{cache.folder().string()};
  for (const auto& path : detail::model_files_in(cache.folder())) {
    const detail::ModelFile file = cache.load(path.stem().string());
    for (const auto& [key, entry] : file.models) {
      stored.models.push_back({file.kernel, entry.variant, key.device, entry.cost,
                               entry.whole_seconds, entry.model.samples});
    }
    for (const auto& [device, link] : file.links) {
      stored.links.push_back({device, link.latency(), link.bytes_per_second()});
    }
  }
  std::ranges::stable_sort(stored.models, {}, &StoredModel::kernel);
  return stored;
}

std::size_t clear_models(const Config& config) {
  const detail::ModelCache cache(detail::Store(detail::cache_dir_of(config)), nullptr);
  auto files = detail::model_files_in(cache.folder());
  std::erase_if(files, [](const auto& path) { return !detail::has_own_name(path); });
  try {
    for (const auto& path : files) std::filesystem::remove(path);
  } catch (const std::filesystem::filesystem_error& error) {
    throw detail::folder_error("remove", error.path1(), error);
  }
  return files.size();
}

}  // namespace hetra
