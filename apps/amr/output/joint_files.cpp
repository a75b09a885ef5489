#include "output/joint_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>

namespace hetra::amr {
namespace {

// Without it, a power cut could leave the new name on a file with holes.
void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

void require_visible(const Draft& draft) {
  if (std::filesystem::exists(draft.path())) return;
  throw FileError(fmt::format(
      "cannot write {}: all ranks write their parts of it, so they must see the same folder",
      draft.output().string()));
}

}  // namespace

JointFiles::JointFiles(Runtime& runtime, const std::filesystem::path& plot,
                       const std::filesystem::path& checkpoint, Snapshot own)
    : runtime_(runtime), rank_(runtime.rank()), snapshot_(std::move(own)) {
  const int job = runtime.all_gather(getpid()).front();
  runtime.together([&] {
    if (!checkpoint.empty()) {
      writing(checkpoint, [&] {
        // As for any other file, a symbolic link is followed.
        checkpoint_.emplace(std::filesystem::is_symlink(checkpoint)
                                ? std::filesystem::weakly_canonical(checkpoint)
                                : checkpoint,
                            job, rank_ == 0);
        if (rank_ > 0) return;
        make_way_for_checkpoint(checkpoint);
        if (!std::ofstream(checkpoint_->path()))
          throw std::system_error(errno, std::generic_category());
      });
    }
    if (plot.empty()) return;
    plot_.emplace(plot, job, rank_ == 0);
    if (rank_ == 0)
      writing(plot, [&] { make_plot_folders(plot_->path(), snapshot_.levels.size()); });
  });
}

void JointFiles::write_into_checkpoint(const std::function<void(std::ostream&)>& write) const {
  const Draft& draft = checkpoint_.value();
  writing(draft.output(), [&] {
    require_visible(draft);
    std::fstream stream(draft.path(), std::ios::binary | std::ios::in | std::ios::out);
    write(stream);
    stream.close();
    if (!stream) throw std::system_error(errno, std::generic_category());
    flush_to_disk(draft.path());
  });
}

void JointFiles::write_parts() {
  if (checkpoint_) {
    write_into_checkpoint([&](std::ostream& stream) {
      checkpoint_part_ = write_checkpoint_part(stream, snapshot_, rank_ == 0);
    });
  }
  if (!plot_) return;
  writing(plot_->output(), [&] {
    require_visible(*plot_);
    plot_part_ = write_plot_part(plot_->path(), plot_->output(), snapshot_, rank_);
  });
}

void JointFiles::commit() {
  const std::vector<std::uint32_t> checksums = runtime_.all_gather(checkpoint_part_.checksum);
  const std::vector<char> are_there =
      runtime_.all_gather(static_cast<char>(plot_part_.is_there_already));
  std::vector<PlotPart> parts;
  for (std::vector<double>& records : runtime_.all_gather(plot_part_.records))
    parts.push_back({std::move(records), are_there[parts.size()] != 0});
  runtime_.together([&] {
    if (rank_ > 0) return;
    if (checkpoint_) {
      write_into_checkpoint([&](std::ostream& stream) {
        stream.seekp(static_cast<std::streamoff>(checkpoint_part_.end));
        write_checksum(stream, std::reduce(checksums.begin(), checksums.end(), 0U, std::bit_xor()));
      });
      writing(checkpoint_->output(), [&] {
        namespace fs = std::filesystem;
        const fs::path& target = checkpoint_->output();
        if (fs::exists(target))
          fs::permissions(checkpoint_->path(), fs::status(target).permissions());
        fs::rename(checkpoint_->path(), target);
      });
    }
    if (plot_)
      writing(plot_->output(),
              [&] { finish_plotfile(plot_->path(), plot_->output(), snapshot_, parts); });
  });
}

}  // namespace hetra::amr
