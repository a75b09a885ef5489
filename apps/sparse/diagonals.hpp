#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

// The CPU's format for stencils and bands: runs of eight entries along a diagonal. A run has one
// index and meets consecutive elements of x, so it takes one vector load and no gather.
template <Scalar T>
class Diagonals {
 public:
  static constexpr Index height = 8;

  // Nothing unless it is smaller than the CSR, and this processor has masked loads for `T`.
  static std::optional<Diagonals> of(Runtime& runtime, const Csr<T>& csr);

  // Those whole slices of A x, into `sums`.
  void multiply(Index first_slice, Index end_slice, const T* x, T* sums) const;

 private:
  Index first_slice_ = 0;
  std::vector<std::int64_t> starts_;  // each slice's first run
  std::unique_ptr<std::int32_t[]>
      columns_;                            // where each run's diagonal meets the slice's first row
  std::unique_ptr<std::uint8_t[]> masks_;  // a bit for each row that has an entry
  std::unique_ptr<T[]> values_;
};

}  // namespace hetra::sparse
