// Whether a product gains by fetching x ahead of its use.
#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <algorithm>
#include <vector>

namespace hetra::sparse {

inline constexpr Index entries_to_fetch_x_ahead = 96;

// Whether x outgrows a core's cache, and most entries need a line of it that their neighbours do
// not. On any other matrix, fetching ahead costs about 15%.
template <class T>
bool is_scattered(const Csr<T>& a) {
  constexpr Index samples = 8;
  constexpr Index sample_entries = 1024;
  constexpr Index line = 64 / sizeof(T);
  if (a.cols * sizeof(T) < (4 << 20) || a.entries() < 8 * samples * sample_entries) return false;
  std::vector<Index> lines(sample_entries);
  Index repeats = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const auto first = a.columns.begin() + sample * (a.entries() / samples);
    std::transform(first, first + sample_entries, lines.begin(),
                   [](Index column) { return column / line; });
    std::ranges::sort(lines);
    repeats += std::ssize(std::ranges::unique(lines));
  }
  return 2 * repeats < samples * sample_entries;
}

// The rows before this one should fetch ahead. The last would look past the array.
template <class T>
Index rows_that_fetch_x(const Csr<T>& a) {
  if (!is_scattered(a)) return 0;
  const auto past = std::ranges::upper_bound(a.starts, a.entries() - entries_to_fetch_x_ahead);
  return a.first_row + past - a.starts.begin() - 1;
}

}  // namespace hetra::sparse
