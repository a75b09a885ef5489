#include "cache/store.hpp"

#include <hetra/error.hpp>
#include <hetra/file.hpp>
#include <hetra/models.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <mutex>
#include <ostream>
#include <thread>
#include <vector>

namespace hetra::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array shelves{"models", "kernels", "tuned", "rooflines"};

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
    throw FileError(fmt::format("cannot write in {}: {}", folder.string(), error.message()));
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

// The folder may be one of the user's, so only what Hetra would have named so is ever removed.
bool is_own(const fs::directory_entry& entry) {
  const std::string stem = entry.path().stem().string();
  const bool is_digest =
      stem.size() == 16 && stem.find_first_not_of("0123456789abcdef") == stem.npos;
  std::error_code ignored;
  return (is_digest || stem.ends_with(".v1")) && entry.is_regular_file(ignored);
}

// Looking at every file takes long, so a process does that at its first write, and then only when
// it has added a good part of the limit.
bool is_time_to_measure(const CacheLocation& location, std::uintmax_t written) {
  static auto& mutex = *new std::mutex;
  static auto& added = *new std::map<fs::path, std::uintmax_t>;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_first] = added.try_emplace(location.folder, 0);
  entry->second += written;
  if (!is_first && entry->second < location.limit / 8) return false;
  entry->second = 0;
  return true;
}

}  // namespace

fs::path Store::folder(Shelf shelf) const {
  return is_enabled() ? location_.folder / shelves[static_cast<std::size_t>(shelf)] : fs::path();
}

std::optional<fs::path> Store::find(Shelf shelf, std::string_view name) const {
  if (!is_enabled()) return std::nullopt;
  fs::path path = folder(shelf) / name;
  std::error_code error;
  const auto used = fs::last_write_time(path, error);
  if (error) return std::nullopt;
  const auto now = fs::file_time_type::clock::now();
  if (now - used > std::chrono::hours(1)) fs::last_write_time(path, now, error);
  return path;
}

fs::path Store::prepare(Shelf shelf, std::string_view name) const {
  std::error_code error;
  fs::create_directories(folder(shelf), error);
  if (error)
    throw FileError(fmt::format("cannot write in {}: {}", folder(shelf).string(), error.message()));
  fs::path path = folder(shelf) / name;
  // Writing into a pipe of that name would block.
  if (fs::is_other(path, error)) throw FileError(fmt::format("{} is not a file", path.string()));
  return path;
}

void Store::put(Shelf shelf, std::string_view name, const Write& write) const {
  if (!is_enabled()) return;
  const fs::path path = prepare(shelf, name);
  replace_file(path, write);
  keep_limit(path);
}

void Store::update(Shelf shelf, std::string_view name,
                   const std::function<void(const fs::path&)>& change) const {
  if (!is_enabled()) return;
  const fs::path path = prepare(shelf, name);
  {
    const FolderLock lock(location_.folder);
    change(path);
  }
  keep_limit(path);
}

// It goes well below the limit, so that what is written before the next look still fits.
void Store::keep_limit(const fs::path& written) const {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(written, error);
  if (error || !is_time_to_measure(location_, size)) return;

  struct File {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::uintmax_t total = 0;
  for (const char* shelf : shelves) {
    for (fs::directory_iterator entry(location_.folder / shelf, error);
         !error && entry != end(entry); entry.increment(error)) {
      std::error_code gone;
      File file{entry->last_write_time(gone), entry->file_size(gone), entry->path()};
      if (gone || !is_own(*entry)) continue;
      total += file.size;
      files.push_back(std::move(file));
    }
  }
  const std::uintmax_t target = location_.limit - location_.limit / 8;
  if (total <= target) return;
  std::ranges::sort(files, {}, &File::used);
  const FolderLock lock(location_.folder);
  for (auto file = files.begin(); file != files.end() && total > target; ++file) {
    if (fs::remove(file->path, error)) total -= file->size;
  }
}

}  // namespace hetra::detail

namespace hetra {
namespace {

// The version is in the name, so releases leave each other's alone.
std::string measurement_file(std::string_view name) {
  std::string stem(name);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return stem + ".v1.json";
}

}  // namespace

std::optional<std::filesystem::path> find_measurement(const Config& config, std::string_view name) {
  return detail::Store({config.cache_dir, config.cache_size})
      .find(detail::Store::Shelf::rooflines, measurement_file(name));
}

void store_measurement(const Config& config, std::string_view name, std::string_view json) {
  detail::Store({config.cache_dir, config.cache_size})
      .put(detail::Store::Shelf::rooflines, measurement_file(name),
           [&](std::ostream& out) { out << json << '\n'; });
}

}  // namespace hetra
