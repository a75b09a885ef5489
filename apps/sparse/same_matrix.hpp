// Each rank multiplies its own run of rows. If ranks were given different matrices, the result
// would silently be that of a mixture of them.
#pragma once

#include <hetra/hetra.hpp>
#include <hetra/sparse/csr.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace hetra::sparse::detail {

struct MatrixDigest {
  Index rows = 0;
  Index cols = 0;
  bool is_whole = false;  // it holds all rows, and has entries outside the rank's own
  std::uint64_t pattern = 0;
  double weighted_sum = 0;
  double magnitude = 0;
};

template <class T>
MatrixDigest digest_of(const Csr<T>& csr, int rank, int ranks) {
  MatrixDigest digest{csr.rows, csr.cols};
  const Box<1> own = blocks(Extent{csr.rows}, ranks)[rank].box;
  digest.is_whole = csr.first_row == 0 && csr.end_row() == csr.rows &&
                    (csr.start(own.lo[0]) > 0 || csr.start(own.hi[0]) < csr.entries());
  if (!digest.is_whole) return digest;
  const auto mix = [&](std::int64_t word) {
    digest.pattern = digest.pattern * 0x9e3779b97f4a7c15U + static_cast<std::uint64_t>(word);
  };
  std::ranges::for_each(csr.starts, mix);
  for (std::size_t at = 0; at < csr.values.size(); ++at) {
    mix(csr.columns[at]);
    const double value = std::real(csr.values[at]) + 0.7 * std::imag(csr.values[at]);
    digest.weighted_sum += value * static_cast<double>(1 + (digest.pattern >> 58));
    digest.magnitude += std::abs(value);
  }
  return digest;
}

// Throws UsageError on all ranks. Those that hold only their own rows have just a size to compare.
template <class T>
void require_same_matrix(Runtime& runtime, const Csr<T>& csr) {
  if (runtime.ranks() == 1) return;
  const auto all = runtime.all_gather(digest_of(csr, runtime.rank(), runtime.ranks()));
  const auto whole = std::ranges::find(all, true, &MatrixDigest::is_whole);
  const double tolerance = 1024 * std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
  for (int rank = 0; const MatrixDigest& own : all) {
    const bool differs = own.is_whole && (own.pattern != whole->pattern ||
                                          std::abs(own.weighted_sum - whole->weighted_sum) >
                                              tolerance * whole->magnitude);
    const MatrixDigest& first = all.front();
    const bool has_other_size = own.rows != first.rows || own.cols != first.cols;
    if (differs || has_other_size) {
      const std::string difference = has_other_size
                                         ? fmt::format("it is {} x {}, and rank 0's {} x {}",
                                                       own.rows, own.cols, first.rows, first.cols)
                                         : "its entries differ";
      throw UsageError(fmt::format(
          "rank {} has another matrix than an earlier rank ({}), but a SparseMatrix is one matrix "
          "that the ranks share; for one of its own on each rank, set Config::alone",
          rank, difference));
    }
    ++rank;
  }
}

}  // namespace hetra::sparse::detail
