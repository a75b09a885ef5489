#pragma once

#include <hetra/buffer.hpp>
#include <hetra/sparse/csr.hpp>

#include <cstdint>
#include <span>

namespace hetra {
class Runtime;
}

namespace hetra::sparse {

struct Traversal {
  Buffer<std::int32_t> distances;  // in edges from the source; -1 where there is no path
  Index reached = 0;               // vertices, with the source
  Index depth = 0;                 // the largest distance
};

// The pattern of a square matrix: each stored entry is an edge from its row to its column.
class Graph {
 public:
  // `csr` is not copied, as for a SparseMatrix. Throws UsageError if it is not a square matrix.
  template <Scalar T>
  Graph(Runtime& runtime, const Csr<T>& csr)
      : Graph(runtime, csr.rows, csr.cols, csr.starts, csr.columns) {}
  template <Scalar T>
  Graph(Runtime& runtime, Csr<T>&& csr) = delete;

  // Vertices are counted from 0. It returns when the search has ended.
  Traversal breadth_first(Index source) const;

 private:
  Graph(Runtime& runtime, std::int32_t rows, std::int32_t cols,
        std::span<const std::int64_t> starts, std::span<const std::int32_t> columns);

  Runtime* runtime_;
  Buffer<const std::int64_t> starts_;
  Buffer<const std::int32_t> targets_;
};

}  // namespace hetra::sparse
