// Matrix Market files. docs/matrices.md lists what is accepted and what is refused.
#pragma once

#include <hetra/box.hpp>
#include <hetra/sparse/csr.hpp>

#include <filesystem>
#include <functional>
#include <span>

namespace hetra::sparse {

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
// The same, without having all values at once: `next` gives some more, until it gives none.
template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, Index rows, Index cols,
                         const std::function<std::span<const T>()>& next);

}  // namespace hetra::sparse
