// The rows that a reader or a generator keeps.
#pragma once

#include <hetra/ownership.hpp>
#include <hetra/sparse/csr.hpp>

#include <algorithm>
#include <filesystem>

namespace hetra::sparse {

// What becomes of a file that has only one row.
enum class OneRow : std::uint8_t { stays, becomes_column };

struct KeptRows {
  Box<1> of(Index rows) const {
    if (share.rank < 0 || share.rank >= share.ranks)
      throw UsageError("a share's rank must be from 0 to one less than its ranks");
    const Ownership<1> all = blocks(Extent{rows}, share.ranks);
    const auto box_of = [&](Index rank) {
      return all[static_cast<std::size_t>(std::clamp<Index>(rank, 0, share.ranks - 1))].box;
    };
    return {box_of(share.rank - neighbours).lo, box_of(share.rank + neighbours).hi};
  }

  Share share;
  Index neighbours = 0;  // it also keeps the rows of so many ranks on either side
};

// The result holds only those rows.
Matrix read_rows(const std::filesystem::path& path, KeptRows kept, OneRow one_row);

// Gives it every row of the matrix. Those that it did not hold are empty.
Matrix with_all_rows(Matrix matrix);

}  // namespace hetra::sparse
