#pragma once

#include <hetra/joint_file.hpp>
#include <hetra/runtime.hpp>

#include <optional>

#include "output/checkpoint.hpp"
#include "output/draft.hpp"
#include "output/plotfile.hpp"

namespace hetra::amr {

// A plotfile and a checkpoint of which each rank writes its own grids. Both are drafts until all
// ranks have said that their parts are on the disk, so a job that dies replaces nothing.
class JointFiles {
 public:
  // All ranks call this and commit() together, and all throw FileError. Either name may be empty.
  JointFiles(Runtime& runtime, const std::filesystem::path& plot,
             const std::filesystem::path& checkpoint, Snapshot own);

  // On any thread.
  void write_parts();
  void commit();

 private:
  void commit_checkpoint(JointFile& file);
  void commit_plotfile(const Draft& draft);

  Runtime& runtime_;
  const int rank_;
  Snapshot snapshot_;
  std::optional<Draft> plot_;
  std::optional<JointFile> checkpoint_;
  PlotPart plot_part_;
  CheckpointPart checkpoint_part_;
};

}  // namespace hetra::amr
