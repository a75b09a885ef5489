// Both inspected formats cut the rows into slices, and a slice into steps. A step holds at most one
// entry of each row, and their columns are so alike that they need few bits.
#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

// Has the CPU's workers call it for parts of 0 to `count`, and waits for them.
void inspect_in_parts(Runtime& runtime, Index count, const std::function<void(Index, Index)>& part);

// The entries of a step have a key, their column less `Slope` times their lane, that exceeds the
// step's base by at most `Window`.
template <int Height, int Slope, int Window>
class Slicing {
 public:
  static constexpr Index height = Height;

  // Slices count from the first that has a row which `csr` holds. This is its number in the whole.
  template <class T>
  static Index first_slice(const Csr<T>& csr) {
    return csr.first_row / height;
  }

  // Calls step(base), and then entry(lane, key - base, position in the CSR) for each that it holds.
  template <class T>
  static void walk(const Csr<T>& csr, Index slice, const auto& step, const auto& entry) {
    const Index row = (first_slice(csr) + slice) * height;
    if (!has_one_pattern(csr, row)) return merge_rows(csr, row, step, entry);
    const Index first = csr.start(row);
    const Index length = csr.start(row + 1) - first;
    for (Index at = first; at < first + length; ++at) {
      step(csr.columns[at]);
      for (int lane = 0; lane < Height; ++lane) entry(lane, 0, at + lane * length);
    }
  }

  // The first step of each slice, and then the number of steps. Nothing if they would have more
  // than `most_fill` places for each entry.
  template <class T>
  static std::optional<std::vector<std::int64_t>> starts_of(Runtime& runtime, const Csr<T>& csr,
                                                            double most_fill) {
    const Index slices = (csr.end_row() + height - 1) / height - first_slice(csr);
    const auto steps_in = [&](Index slice) {
      Index steps = 0;
      walk(csr, slice, [&](Index) { ++steps; }, [](int, Index, Index) {});
      return steps;
    };
    const auto exceeds = [&](Index steps, Index entries) {
      return static_cast<double>(steps * height) > most_fill * static_cast<double>(entries);
    };
    // A sample spares most irregular matrices the whole count. Its stride is prime, unlike a
    // grid's.
    Index steps = 0;
    Index entries = 0;
    for (Index slice = 61; slice + 1 < slices; slice += 61) {
      steps += steps_in(slice);
      const Index row = (first_slice(csr) + slice) * height;
      entries += csr.start(row + height) - csr.start(row);
    }
    if (csr.entries() == 0 || exceeds(steps, 2 * entries)) return {};

    std::vector<std::int64_t> starts(static_cast<std::size_t>(slices + 1));
    inspect_in_parts(runtime, slices, [&](Index slice, Index end) {
      for (; slice < end; ++slice) starts[slice + 1] = steps_in(slice);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (exceeds(starts.back(), csr.entries())) return {};
    return starts;
  }

 private:
  // Whether all the rows have the same keys, as inside a stencil's grid.
  template <class T>
  static bool has_one_pattern(const Csr<T>& csr, Index row) {
    if (row < csr.first_row || row + Height > csr.end_row()) return false;
    const std::int64_t* starts = &csr.starts[row - csr.first_row];
    const Index length = starts[1] - starts[0];
    for (int lane = 2; lane <= Height; ++lane) {
      if (starts[lane] != starts[0] + lane * length) return false;
    }
    std::int32_t differences = 0;
    for (Index at = starts[0]; at < starts[Height - 1]; ++at) {
      differences |= (csr.columns[at + length] - Slope) ^ csr.columns[at];
    }
    return differences == 0;
  }

  template <class T>
  static void merge_rows(const Csr<T>& csr, Index row, const auto& step, const auto& entry) {
    constexpr Index none = std::numeric_limits<Index>::max();
    std::array<Index, Height> next{};
    std::array<Index, Height> ends{};
    std::array<Index, Height> keys{};
    const auto find_key = [&](int lane) {
      keys[lane] = next[lane] < ends[lane] ? csr.columns[next[lane]] - Slope * lane : none;
    };
    for (int lane = 0; lane < Height; ++lane) {
      next[lane] = csr.start(row + lane);
      ends[lane] = csr.start(row + lane + 1);
      find_key(lane);
    }
    for (Index base = 0; (base = std::ranges::min(keys)) != none;) {
      step(base);
      for (int lane = 0; lane < Height; ++lane) {
        if (keys[lane] > base + Window) continue;
        entry(lane, keys[lane] - base, next[lane]++);
        find_key(lane);
      }
    }
  }
};

}  // namespace hetra::sparse
