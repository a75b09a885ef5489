#pragma once

#include <hetra/amr/snapshot.hpp>
#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace hetra::amr {

// A hidden file or folder beside an output, which gets the output's name once it is whole.
class Draft {
 public:
  // `job` tells apart the jobs that write there. Only the one rank that `removes` it cleans up.
  Draft(std::filesystem::path output, int job, bool removes)
      : output_(std::move(output)),
        path_(output_.parent_path() / fmt::format(".{}.{}", output_.filename().string(), job)),
        removes_(removes) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    if (removes_) std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& output() const { return output_; }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path output_;
  std::filesystem::path path_;
  bool removes_;
};

// A file with grids missing would replace a good one.
inline void require_all_values(const Snapshot& snapshot, const std::filesystem::path& output) {
  const auto is_elsewhere = [](const Snapshot::Grid& grid) {
    return grid.values.empty() && !grid.cells.empty();
  };
  for (const Snapshot::Level& level : snapshot.levels) {
    if (std::ranges::none_of(level.grids, is_elsewhere)) continue;
    throw FileError(
        fmt::format("cannot write {}: other ranks have the values of some of the snapshot's grids",
                    output.string()));
  }
}

}  // namespace hetra::amr
