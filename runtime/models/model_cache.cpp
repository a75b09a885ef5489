#include "models/model_cache.hpp"

#include <hetra/models.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "registry.hpp"

namespace hetra::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_extension = ".json";
constexpr std::size_t most_entries = 2048;  // in one file, which keeps it under its size limit

// Keeps other processes from reading and replacing a file in between.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    // A process that has been stopped while it holds the lock must not stop this one.
    for (int attempt = 0; descriptor_ >= 0 && attempt < 1000; ++attempt) {
      if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
      if (errno != EWOULDBLOCK && errno != EINTR) break;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    const std::error_code error(errno, std::generic_category());
    if (descriptor_ >= 0) close(descriptor_);
    throw fs::filesystem_error("lock", error);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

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

ModelCache::ModelCache(const fs::path& cache_dir, Warn warn)
    : folder_(cache_dir.empty() ? cache_dir : cache_dir / "models"), warn_(std::move(warn)) {}

fs::path ModelCache::path_of(std::string_view name) const {
  return folder_ / fmt::format("{}{}", name, model_extension);
}

void ModelCache::warn(std::string_view what, const std::exception& error) {
  if (warn_) std::exchange(warn_, nullptr)(fmt::format("{}: {}", what, error.what()));
}

ModelFile ModelCache::load(std::string_view name) {
  try {
    if (!folder_.empty()) return read_model_file(path_of(name));
  } catch (const FileError& error) {
    warn("a stored model is ignored", error);
  }
  return {};
}

void ModelCache::merge(std::string_view name, const ModelFile& update) {
  if (folder_.empty()) return;
  constexpr std::string_view lost = "what this run learned is not kept";
  try {
    fs::create_directories(folder_);
    const FolderLock lock(folder_);
    ModelFile stored = read_unless_damaged(path_of(name));
    ModelFile merged = update;
    merged.links.merge(stored.links);
    while (!stored.models.empty() && merged.models.size() < most_entries) {
      merged.models.insert(stored.models.extract(stored.models.begin()));
    }
    write_model_file(path_of(name), merged);
  } catch (const fs::filesystem_error& error) {
    warn(lost, folder_error("write in", folder_, error));
    folder_.clear();  // the next file would fare no better
  } catch (const FileError& error) {
    warn(lost, error);
  }
}

}  // namespace hetra::detail

namespace hetra {

StoredModels stored_models(const Config& config) {
  detail::ModelCache cache(detail::cache_dir_of(config), config.on_warning);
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
  const detail::ModelCache cache(detail::cache_dir_of(config), nullptr);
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
