#include <hetra/file.hpp>
#include <hetra/joint_file.hpp>
#include <hetra/runtime.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "descriptors.hpp"
#include "support/drafts.hpp"

namespace hetra {
namespace {

// Without it, a power cut could leave the new name on a file with holes.
void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

}  // namespace

JointFile::JointFile(Runtime& runtime, std::filesystem::path path)
    : runtime_(runtime), path_(std::move(path)) {
  runtime.together([&] {
    if (runtime.rank() > 0) return;
    writing_to(path_, [&] {
      if (detail::descriptor_named(path_) || detail::is_special_file(path_)) return;
      static std::atomic<unsigned> serial;
      draft_ = detail::target_of(path_).replace_filename(
          fmt::format(".hetra-{}-joint-{}", getpid(), serial++));
      if (!std::ofstream(draft_)) detail::throw_errno();
      has_made_draft_ = true;
    });
  });
  // The draft is where rank 0 has it, whatever folder the others work in.
  const auto first = [](const std::string& own, const std::string& /*later*/) { return own; };
  draft_ = runtime.all_reduce(draft_.string(), first);
  std::error_code absent;
  is_shared_ = runtime.all_reduce(std::filesystem::exists(draft_, absent), std::logical_and());
}

JointFile::~JointFile() {
  std::error_code ignored;
  if (has_made_draft_) std::filesystem::remove(draft_, ignored);
}

void JointFile::require_shared() const {
  if (is_shared_) return;
  throw FileError(
      fmt::format("cannot write {}: all ranks write their parts of it, so it must be a plain file "
                  "in a folder that all see",
                  path_.string()));
}

void JointFile::write_part(const std::function<void(std::ostream&)>& write) {
  require_shared();
  ++unfinished_parts_;
  writing_to(path_, [&] {
    std::fstream stream(draft_, std::ios::binary | std::ios::in | std::ios::out);
    if (!stream) detail::throw_errno();
    write(stream);
    stream.close();
    if (!stream) detail::throw_errno();
    flush_to_disk(draft_);
  });
  --unfinished_parts_;
}

void JointFile::commit() {
  require_shared();
  runtime_.together([&] {
    if (unfinished_parts_ == 0) return;
    throw FileError(fmt::format(
        "cannot write {}: a part of it has failed, or is still being written", path_.string()));
  });
  runtime_.together([&] {
    if (!has_made_draft_) return;
    writing_to(path_, [&] { detail::rename_draft(draft_, detail::target_of(path_)); });
    has_made_draft_ = false;
  });
}

}  // namespace hetra
