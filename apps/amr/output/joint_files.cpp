#include "output/joint_files.hpp"

#include <unistd.h>

#include <functional>

#include "over_ranks.hpp"

namespace hetra::amr {
namespace {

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
  if (!checkpoint.empty()) {
    runtime.together([&] {
      if (rank_ == 0) writing_to(checkpoint, [&] { make_way_for_checkpoint(checkpoint); });
    });
    checkpoint_.emplace(runtime, checkpoint);
  }
  if (plot.empty()) return;
  plot_.emplace(plot, apps::on_first_rank(runtime, getpid()), rank_ == 0);
  runtime.together([&] {
    if (rank_ == 0)
      writing_to(plot, [&] { make_plot_folders(plot_->path(), snapshot_.levels.size()); });
  });
}

void JointFiles::write_parts() {
  if (checkpoint_) {
    checkpoint_->write_part([&](std::ostream& stream) {
      checkpoint_part_ = write_checkpoint_part(stream, snapshot_, rank_ == 0);
    });
  }
  if (!plot_) return;
  writing_to(plot_->output(), [&] {
    require_visible(*plot_);
    plot_part_ = write_plot_part(plot_->path(), plot_->output(), snapshot_, rank_);
  });
}

void JointFiles::commit() {
  if (checkpoint_) commit_checkpoint(*checkpoint_);
  if (plot_) commit_plotfile(*plot_);
}

void JointFiles::commit_checkpoint(JointFile& file) {
  const std::uint32_t checksum = runtime_.all_reduce(checkpoint_part_.checksum, std::bit_xor());
  runtime_.together([&] {
    if (rank_ > 0) return;
    file.write_part([&](std::ostream& stream) {
      stream.seekp(static_cast<std::streamoff>(checkpoint_part_.end));
      write_checksum(stream, checksum);
    });
  });
  file.commit();
}

void JointFiles::commit_plotfile(const Draft& draft) {
  const std::vector<char> are_there =
      runtime_.all_gather(static_cast<char>(plot_part_.is_there_already));
  std::vector<PlotPart> parts;
  for (std::vector<double>& records : runtime_.all_gather(plot_part_.records))
    parts.push_back({std::move(records), are_there[parts.size()] != 0});
  runtime_.together([&] {
    if (rank_ > 0) return;
    writing_to(draft.output(),
               [&] { finish_plotfile(draft.path(), draft.output(), snapshot_, parts); });
  });
}

}  // namespace hetra::amr
