#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hetra::sparse {

// Sorts the entries of a row by key, stably. Neither method branches on a comparison: on shuffled
// input, the mispredictions of std::sort would cost more than parsing the text.
template <class T>
class RowSorter {
 public:
  void sort(std::span<std::int32_t> keys, std::span<T> values) {
    if (std::ranges::is_sorted(keys)) return;
    if (keys.size() > spare_keys_.size()) {
      spare_keys_.resize(std::max(keys.size(), short_row));
      spare_values_.resize(spare_keys_.size());
    }
    if (keys.size() <= short_row) {
      sort_by_rank(keys, values);
    } else {
      sort_by_digits(keys, values);
    }
  }

 private:
  static constexpr std::size_t short_row = 64;

  // Each entry goes behind as many as have a smaller key. The counting is quadratic, but
  // vectorised.
  void sort_by_rank(std::span<std::int32_t> keys, std::span<T> values) {
    using Lanes = std::int32_t __attribute__((vector_size(16)));
    constexpr std::size_t lanes = sizeof(Lanes) / sizeof(std::int32_t);

    const std::size_t size = keys.size();
    for (std::size_t i = 0; i < size; ++i) {
      spare_keys_[i] = keys[i];
      spare_values_[i] = values[i];
    }
    std::array<std::uint8_t, short_row> equals_placed{};
    for (std::size_t first = 0; first < size; first += lanes) {
      const std::int32_t* key = &spare_keys_[first];
      const Lanes group{key[0], key[1], key[2], key[3]};
      Lanes ranks{};
      for (std::size_t other = 0; other < size; ++other) ranks -= spare_keys_[other] < group;
      for (std::size_t lane = 0; lane < std::min(lanes, size - first); ++lane) {
        const std::size_t place = ranks[lane] + equals_placed[ranks[lane]]++;
        keys[place] = group[lane];
        values[place] = spare_values_[first + lane];
      }
    }
  }

  // A radix sort, over only the bits in which the row's keys can differ.
  void sort_by_digits(std::span<std::int32_t> keys, std::span<T> values) {
    constexpr int widest_digit = 8;
    std::int32_t least = keys[0], greatest = keys[0];
    for (const std::int32_t key : keys) {  // vectorised, unlike std::ranges::minmax
      least = std::min(least, key);
      greatest = std::max(greatest, key);
    }
    const auto offset = [base = static_cast<std::uint32_t>(least)](std::int32_t key) {
      return static_cast<std::uint32_t>(key) - base;
    };
    const int bits = static_cast<int>(std::bit_width(offset(greatest)));
    const int passes = (bits + widest_digit - 1) / widest_digit;
    const int width = (bits + passes - 1) / passes;
    const std::uint32_t mask = (1U << width) - 1;

    std::span from_keys = keys, to_keys = std::span(spare_keys_).first(keys.size());
    std::span from_values = values, to_values = std::span(spare_values_).first(keys.size());
    for (int shift = 0; shift < passes * width; shift += width) {
      std::array<std::size_t, 1 << widest_digit> places{};
      for (const std::int32_t key : from_keys) ++places[(offset(key) >> shift) & mask];
      std::exclusive_scan(places.begin(), places.begin() + mask + 1, places.begin(),
                          std::size_t{0});
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const std::size_t place = places[(offset(from_keys[i]) >> shift) & mask]++;
        to_keys[place] = from_keys[i];
        to_values[place] = from_values[i];
      }
      std::swap(from_keys, to_keys);
      std::swap(from_values, to_values);
    }
    if (passes % 2 == 1) {
      std::ranges::copy(from_keys, keys.begin());
      std::ranges::copy(from_values, values.begin());
    }
  }

  std::vector<std::int32_t> spare_keys_;
  std::vector<T> spare_values_;
};

}  // namespace hetra::sparse
