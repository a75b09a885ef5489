#pragma once

#include <atomic>
#include <cstdint>

#include "graph/failures.hpp"

namespace hetra::detail {

// The tasks submitted between two calls of wait(). A wait covers the epochs up to the one that it
// closes, so it ends even while other threads keep submitting.
struct Epoch {
  explicit Epoch(std::uint64_t epoch_number) : number(epoch_number) {}

  // Submitting touches no line that the workers write: the total is added only on closing.
  void close() {
    balance.fetch_add(submitted);
    closed = true;
  }
  bool finished() const { return closed && balance == 0; }

  const std::uint64_t number;  // from 1
  std::int64_t submitted = 0;
  std::int64_t finished_at_least = 0;  // a recent reading of the balance
  std::atomic<bool> closed{false};
  FailureLog failures;
  alignas(64) std::atomic<std::int64_t> balance{0};  // falls by one with each task that ends
};

}  // namespace hetra::detail
