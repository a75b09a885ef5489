// Checkpoints of which each rank reads or writes only its own grids. docs/amr-files.md has the
// format.
#pragma once

#include <hetra/amr/snapshot.hpp>
#include <hetra/ownership.hpp>

#include <cstdint>
#include <fstream>

namespace hetra::amr {

// All members throw FileError.
class CheckpointFile {
 public:
  // Reads all but the values, of which so many ranks will each take a share.
  CheckpointFile(std::filesystem::path path, int shares);

  // The file's checksum is the exclusive or of those of its shares.
  std::uint32_t checksum_of_share(int share);
  void verify(std::uint32_t checksum) const;
  void load(std::size_t level, std::size_t grid);

  Snapshot snapshot;

 private:
  struct Values {
    std::size_t offset = 0;
    std::size_t count = 0;
  };
  class OutlineReader;

  void read_outline();
  void read_at(std::size_t offset, std::span<std::byte> bytes);
  // Adds the file's name to what `work` throws.
  void naming_it(const std::function<void()>& work) const;

  std::filesystem::path path_;
  int shares_;
  std::ifstream stream_;
  std::size_t position_ = 0;  // of the stream
  std::size_t size_ = 0;
  Index stored_checksum_ = -1;
  std::vector<std::vector<Values>> values_;  // by level and grid
};

struct CheckpointPart {
  std::uint32_t checksum = 0;
  std::size_t end = 0;  // of all ranks' parts
};

// Writes the values that a rank has at their places in `stream`, and with `has_outline` all that is
// not values. The checksum comes last, and is the exclusive or of the parts'.
CheckpointPart write_checkpoint_part(std::ostream& stream, const Snapshot& snapshot,
                                     bool has_outline);
void write_checksum(std::ostream& stream, std::uint32_t checksum);

// Makes the folder of a checkpoint, and frees its name of one of AMReX's. Throws std::system_error.
void make_way_for_checkpoint(const std::filesystem::path& path);

}  // namespace hetra::amr
