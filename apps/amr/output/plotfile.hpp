// The steps of writing a plotfile, which several ranks can share. They throw std::system_error.
#pragma once

#include <hetra/amr/snapshot.hpp>

namespace hetra::amr {

// What one rank has written into its data files.
struct PlotPart {
  // For each grid that has values: its level, its place there, its offset in the file,
  // and the least and the largest value of each component.
  std::vector<double> records;
  bool is_there_already = true;  // the finished plotfile has the same files
};

void make_plot_folders(const std::filesystem::path& draft, std::size_t levels);
PlotPart write_plot_part(const std::filesystem::path& draft, const std::filesystem::path& path,
                         const Snapshot& snapshot, int rank);
// Adds the headers, and gives the draft its name. `parts` has each rank's.
void finish_plotfile(const std::filesystem::path& draft, const std::filesystem::path& path,
                     const Snapshot& snapshot, std::span<const PlotPart> parts);

}  // namespace hetra::amr
