// Matrix Market files. docs/matrices.md lists what is accepted and what is refused.
#pragma once

#include <hetra/buffer.hpp>
#include <hetra/sparse/csr.hpp>

#include <filesystem>
#include <span>

namespace hetra {
class Runtime;
}  // namespace hetra

namespace hetra::sparse {
namespace detail {

template <class T, int Rank>
void write_columns(Runtime& runtime, const std::filesystem::path& path,
                   const Buffer<const T, Rank>& columns);

}  // namespace detail

// Reads a file or pipe, plain or gzip. Symmetry is expanded, duplicates are summed and explicit
// zeros are kept; a vector becomes one column. Throws FileError, as "NAME:LINE: cause".
Matrix read_matrix_market(const std::filesystem::path& path, Share share = {});

// The writers replace `path` atomically, compress if it ends in .gz, and give each value the
// shortest text that reads back exactly. They throw UsageError if the sizes of the arguments
// disagree, and FileError if the file cannot be written.

// Writes the coordinate format.
template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, const Csr<T>& matrix);

// Writes the array format.
template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, std::span<const T> column_major,
                         Index rows, Index cols);

// The array format, of a vector or of a matrix whose first index is the column, as in
// dense::Matrix. All ranks call it, and each formats and writes a part, once the tasks that write
// it have ended. For a pipe, or if they do not all see the folder, rank 0 does that piece by piece.
// If one fails, all throw.
template <class T, int Rank>
  requires Scalar<std::remove_const_t<T>> && (Rank <= 2)
void write_matrix_market(Runtime& runtime, const std::filesystem::path& path,
                         const Buffer<T, Rank>& columns) {
  detail::write_columns<std::remove_const_t<T>, Rank>(runtime, path, columns);
}

}  // namespace hetra::sparse
