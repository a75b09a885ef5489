#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace hetra {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

void write_to(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream stream(path, std::ios::binary);
  if (!stream) throw_errno();
  write(stream);
  stream.close();
  if (!stream) throw_errno();
}

// Without this, a power cut could leave the new name on an empty file.
void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_errno();
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

void write_and_rename(const fs::path& target, const std::function<void(std::ostream&)>& write) {
  static std::atomic<unsigned> serial;
  const auto draft = target.parent_path() / fmt::format(".hetra-{}-{}", getpid(), serial++);
  try {
    write_to(draft, write);
    flush_to_disk(draft);
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  try {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      write_to(path, write);
    } else {
      write_and_rename(fs::weakly_canonical(path), write);
    }
  } catch (const std::system_error& error) {
    throw FileError(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace hetra
