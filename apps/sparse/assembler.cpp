#include "assembler.hpp"

#include <algorithm>
#include <numeric>

#include "memory.hpp"
#include "row_entries.hpp"

namespace hetra::sparse {
namespace {

// A band should fit in the second-level cache, and so should one cache line for each band.
constexpr std::int64_t entries_per_band = 1 << 15;
constexpr std::int64_t most_bands = 2048;

constexpr std::size_t most_blocks_per_slab = 8192;

// With 1.4 entries of 16 bytes held for each one of 12 in the result, the two together stay under
// three times the result.
std::size_t tolerated_entries(std::size_t distinct) { return distinct + distinct * 2 / 5; }

// Below this, duplicates take too little memory to matter.
constexpr std::size_t least_entries_to_compact = 1 << 16;

}  // namespace

template <class T>
Assembler<T>::Assembler(std::int32_t rows, std::int32_t cols, std::int64_t expected, KeptRows kept)
    : rows_(rows), cols_(cols), kept_(kept.of(rows)) {
  const std::int64_t wanted =
      std::min(expected / kept.share.ranks / entries_per_band + 1, most_bands);
  while (kept_.size() > wanted << band_shift_) ++band_shift_;
  bands_.resize(((kept_.size() - 1) >> band_shift_) + 1);
  // Compaction visits every row, so it waits for enough entries to pay for that.
  next_review_ = std::max(least_entries_to_compact, static_cast<std::size_t>(kept_.size()));
}

template <class T>
Csr<T> Assembler<T>::finish() && {
  Csr<T> matrix = holding_no_rows<T>(rows_, cols_, kept_.lo[0]);
  reserve_huge(matrix.starts, kept_.size() + 1);
  reserve_huge(matrix.columns, held_);
  reserve_huge(matrix.values, held_);
  for (std::size_t band = 0; band < bands_.size(); ++band) {
    const std::int64_t begin = matrix.entries();
    gather(band, matrix);
    for (std::int32_t& key : std::span(matrix.columns).subspan(begin)) key = column_of(key);
  }
  return matrix;
}

template <class T>
void Assembler<T>::extend(Band& band) {
  band.next = band.blocks.emplace_back(take_block());
  band.end = band.next + block_size;
}

template <class T>
auto Assembler<T>::take_block() -> Entry* {
  if (!free_blocks_.empty()) {
    Entry* block = free_blocks_.back();
    free_blocks_.pop_back();
    return block;
  }
  if (slabs_.empty() || slabs_.back().size() + block_size > slabs_.back().capacity()) {
    const std::size_t blocks = std::min(held_ / block_size + 1, most_blocks_per_slab);
    reserve_huge(slabs_.emplace_back(), blocks * block_size);
  }
  std::vector<Entry>& slab = slabs_.back();
  slab.resize(slab.size() + block_size);
  return &slab[slab.size() - block_size];
}

template <class T>
void Assembler<T>::sample(std::uint64_t position) {
  sampled_.insert(position);
}

// The sample estimates how many positions are distinct, so input without duplicates is sorted only
// once. A wrong estimate costs time or memory, and never changes the result.
template <class T>
void Assembler<T>::review() {
  const std::size_t distinct = sampled_.size() * sampling_period;
  next_review_ = tolerated_entries(distinct);
  if (held_ + held_ / 16 < next_review_) return;
  compact();
  next_review_ = std::max(
      {tolerated_entries(held_), least_entries_to_compact, static_cast<std::size_t>(kept_.size())});
}

template <class T>
void Assembler<T>::compact() {
  Csr<T> part;
  for (std::size_t index = 0; index < bands_.size(); ++index) {
    Band& band = bands_[index];
    if (band.size() == band.compacted_size) continue;
    part.starts.resize(1);
    part.columns.clear();
    part.values.clear();
    gather(index, part);

    held_ -= band.size() - part.values.size();
    free_blocks_.insert(free_blocks_.end(), band.blocks.begin(), band.blocks.end());
    band = {.compacted_size = part.values.size()};
    std::int32_t row = first_row(index);
    std::int64_t at = 0;
    for (const std::int64_t end : std::span(part.starts).subspan(1)) {
      for (; at < end; ++at) append(band, {row, part.columns[at], part.values[at]});
      ++row;
    }
  }
}

template <class T>
std::int32_t Assembler<T>::first_row(std::size_t band) const {
  return static_cast<std::int32_t>(
      std::min(kept_.lo[0] + static_cast<Index>(band << band_shift_), kept_.hi[0]));
}

template <class T>
void Assembler<T>::gather(std::size_t band, Csr<T>& matrix) {
  const Band& source = bands_[band];
  const std::int32_t first = first_row(band);
  const auto rows = static_cast<std::size_t>(first_row(band + 1) - first);
  const std::int64_t begin = matrix.entries();
  matrix.starts.resize(matrix.starts.size() + rows);
  matrix.columns.resize(begin + source.size());
  matrix.values.resize(begin + source.size());

  // A counting sort by row. Each element is a row's length, then its next place, then its end.
  const std::span<std::int64_t> ends = std::span(matrix.starts).last(rows);
  for (std::size_t block = 0; block < source.blocks.size(); ++block) {
    // Blocks lie far apart, and are too short for the processor to fetch ahead by itself.
    const Entry* ahead = source.blocks[std::min(block + 1, source.blocks.size() - 1)];
    for (const Entry& entry : source.entries(source.blocks[block])) {
      __builtin_prefetch(ahead++);
      ++ends[entry.row - first];
    }
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), begin);
  for (Entry* block : source.blocks) {
    for (const Entry& entry : source.entries(block)) {
      const std::int64_t place = ends[entry.row - first]++;
      matrix.columns[place] = entry.key;
      matrix.values[place] = entry.value;
    }
  }
  sum_duplicates(first, ends, begin, matrix);
}

template <class T>
void Assembler<T>::sum_duplicates(std::int32_t row, std::span<std::int64_t> ends,
                                  std::int64_t begin, Csr<T>& matrix) {
  const std::span keys(matrix.columns);
  const std::span values(matrix.values);
  std::int64_t kept = begin;
  for (std::int64_t& end : ends) {
    sorter_.sort(keys.subspan(begin, end - begin), values.subspan(begin, end - begin));
    // Most matrices have no duplicates, and then nothing needs to move.
    if (kept == begin) {
      while (begin + 1 < end && !same_column(keys[begin], keys[begin + 1])) ++begin;
      kept = begin;
    }
    while (begin < end) {
      const std::int32_t key = keys[begin];
      T sum = values[begin];
      for (++begin; begin < end && same_column(keys[begin], key); ++begin) {
        if (keys[begin] != key) throw MirrorClash(row, column_of(key));
        sum += values[begin];
      }
      keys[kept] = key;
      values[kept++] = sum;
    }
    end = kept;
    ++row;
  }
  matrix.columns.resize(kept);
  matrix.values.resize(kept);
}

template class Assembler<double>;
template class Assembler<std::complex<double>>;

}  // namespace hetra::sparse
