#pragma once

#include <hetra/box.hpp>

#include <cstdint>
#include <hetra/detail/submission.hpp>
#include <unordered_map>
#include <vector>

namespace hetra::detail {

// What rounding has dropped from the sums in one buffer. Tasks and chunks add their private copies
// in whatever order they end. With this, each element is its exact sum, rounded once, and so does
// not depend on that order.
class ExactSums {
 public:
  // `size` counts the buffer's floats or doubles. The record is valid until the next wait().
  ExactSums(Index size, std::size_t real_bytes, std::uint64_t own_epoch);

  // `position` is that of `elements` in the buffer.
  template <class Real>
  void add(Index position, Real* elements, const Real* terms, Index count);

  // Drops what is known of the bytes from `begin` to `end`.
  void forget(std::size_t begin, std::size_t end);

  const std::uint64_t epoch;

 private:
  // The exact sum is `high` + `low`, and `high` is that sum rounded to a double.
  struct Pair {
    double high = 0;
    double low = 0;
  };

  void add(Index position, Pair& sum, double term);

  const Index page_size_;
  const std::size_t real_bytes_;
  std::unordered_map<Index, std::vector<Pair>> pages_;  // only those where something was dropped
  // Where two doubles are too few: parts that do not overlap, the smallest first.
  std::unordered_map<Index, std::vector<double>> expansions_;
};

// If the access has written its box, later sums start from exactly what it wrote.
void forget_remainders(const AccessRecord& access);

}  // namespace hetra::detail
