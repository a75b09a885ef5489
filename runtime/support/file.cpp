#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <memory>
#include <system_error>

#include "descriptors.hpp"
#include "support/drafts.hpp"

namespace hetra {
namespace {

namespace fs = std::filesystem;

using detail::throw_errno;

void write_to(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream stream(path, std::ios::binary | std::ios::app);
  if (!stream) throw_errno();
  write(stream);
  stream.close();
  if (!stream) throw_errno();
}

// Without the flush, a power cut could leave the new name on an empty file.
void write_draft(const fs::path& draft, const std::function<void(std::ostream&)>& write) {
  // A file without a name vanishes with a process that is killed, but NFS has none.
  const int unnamed = open(draft.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  const int descriptor =
      unnamed >= 0 ? unnamed : open(draft.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_errno();
  const std::unique_ptr<const int, void (*)(const int*)> closer(
      &descriptor, [](const int* own) { close(*own); });
  const fs::path path = unnamed >= 0 ? fs::path(fmt::format("/proc/self/fd/{}", unnamed)) : draft;
  write_to(path, write);
  if (fsync(descriptor) != 0 || (unnamed >= 0 && linkat(AT_FDCWD, path.c_str(), AT_FDCWD,
                                                        draft.c_str(), AT_SYMLINK_FOLLOW) != 0)) {
    throw_errno();
  }
}

void write_and_rename(const fs::path& target, const std::function<void(std::ostream&)>& write) {
  static std::atomic<unsigned> serial;
  const auto draft = target.parent_path() / fmt::format(".hetra-{}-{}", getpid(), serial++);
  try {
    write_draft(draft, write);
    detail::rename_draft(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

void writing_to(const fs::path& output, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::system_error& error) {
    throw FileError(fmt::format("cannot write {}: {}", output.string(), error.code().message()));
  }
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  writing_to(path, [&] {
    if (const auto descriptor = detail::descriptor_named(path)) {
      std::fflush(nullptr);
      write_to(path, write);
      lseek(*descriptor, 0, SEEK_END);  // so that what is printed next comes after it
    } else if (detail::is_special_file(path)) {
      write_to(path, write);
    } else {
      write_and_rename(detail::target_of(path), write);
    }
  });
}

}  // namespace hetra
