#pragma once

#include <hetra/sparse/csr.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <unordered_set>
#include <vector>

#include "hash.hpp"
#include "row_sorter.hpp"
#include "share.hpp"

namespace hetra::sparse {

// Whether an entry was given, or follows by symmetry from one that was.
enum class Origin : std::uint8_t { given, mirrored };

// Thrown for a position that has entries of both origins.
struct MirrorClash : std::exception {
  MirrorClash(std::int32_t at_row, std::int32_t at_column) : row(at_row), column(at_column) {}
  std::int32_t row;
  std::int32_t column;
};

// Builds a CSR matrix from entries in any order, and sums duplicates in the order of their arrival.
//
// Entries are first dealt into bands of rows, each of which is then sorted within the cache, so
// shuffled input costs little more than sorted input. Memory grows as entries arrive. If many of
// them are duplicates, they are summed on the way.
template <class T>
class Assembler {
 public:
  // `expected` is the number of entries in all rows. It is a hint, and reserves nothing.
  Assembler(std::int32_t rows, std::int32_t cols, std::int64_t expected, KeptRows kept);

  // The bytes that `entries` take until finish() returns, beside the matrix.
  static double scratch_bytes(double entries) { return entries * sizeof(Entry); }

  void add(std::int32_t row, std::int32_t column, T value, Origin origin = Origin::given) {
    if (row < kept_.lo[0] || row >= kept_.hi[0]) return;
    const auto position =
        static_cast<std::uint64_t>(row) << 32 | static_cast<std::uint64_t>(column);
    if (hash(position) % sampling_period == 0) [[unlikely]]
      sample(position);
    append(bands_[(row - kept_.lo[0]) >> band_shift_], {row, key_of(column, origin), value});
    if (++held_ > next_review_) [[unlikely]]
      review();
  }

  // It holds only the rows that are kept.
  Csr<T> finish() &&;

 private:
  struct Entry {
    std::int32_t row;
    std::int32_t key;
    T value;
  };

  // Every block but the last is full.
  struct Band {
    Entry* next = nullptr;
    Entry* end = nullptr;
    std::vector<Entry*> blocks;
    std::size_t compacted_size = 0;

    std::size_t size() const { return blocks.size() * block_size - (end - next); }
    std::span<const Entry> entries(Entry* block) const {
      return {block, block == blocks.back() ? next : block + block_size};
    }
  };

  // Not a power of two, or the ends of bands that grow in step would share a few cache sets.
  static constexpr std::size_t block_size = 500;
  static constexpr std::size_t sampling_period = 1024;

  // A key orders entries by column, then by origin. It is signed so that it fits in Csr::columns.
  static constexpr std::int32_t key_bias = 1 << 30;
  static std::int32_t key_of(std::int32_t column, Origin origin) {
    return (column - key_bias) * 2 + static_cast<std::int32_t>(origin);
  }
  static std::int32_t column_of(std::int32_t key) { return (key >> 1) + key_bias; }
  static bool same_column(std::int32_t a, std::int32_t b) { return a >> 1 == b >> 1; }

  void append(Band& band, const Entry& entry) {
    if (band.next == band.end) [[unlikely]]
      extend(band);
    *band.next++ = entry;
    // The processor cannot follow this many streams by itself.
    __builtin_prefetch(std::min(band.next + 8, band.end), 1);
  }
  void extend(Band& band);
  Entry* take_block();

  void sample(std::uint64_t position);
  void review();
  void compact();

  std::int32_t first_row(std::size_t band) const;
  // Appends the rows of a band to `matrix`, sorted and summed, with keys in place of columns.
  void gather(std::size_t band, Csr<T>& matrix);
  void sum_duplicates(std::int32_t row, std::span<std::int64_t> ends, std::int64_t begin,
                      Csr<T>& matrix);

  std::int32_t rows_;
  std::int32_t cols_;
  Box<1> kept_;
  int band_shift_ = 0;
  std::vector<Band> bands_;
  std::vector<std::vector<Entry>> slabs_;
  std::vector<Entry*> free_blocks_;
  RowSorter<T> sorter_;

  std::size_t held_ = 0;
  std::size_t next_review_ = 0;
  // The positions seen whose hash is a multiple of the sampling period.
  std::unordered_set<std::uint64_t> sampled_;
};

}  // namespace hetra::sparse
