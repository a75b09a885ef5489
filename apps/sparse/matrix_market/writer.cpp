#include <hetra/error.hpp>
#include <hetra/file.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <algorithm>
#include <functional>

#include "matrix_market/line_sink.hpp"
#include "numbers.hpp"

namespace hetra::sparse {
namespace {

namespace fs = std::filesystem;

template <class T>
void write_file(const fs::path& path, const char* format,
                const std::function<void(LineSink&)>& write_body) {
  replace_file(path, [&](std::ostream& stream) {
    LineSink sink(stream, path);
    sink.add_banner<T>(format);
    write_body(sink);
    sink.finish();
  });
}

template <class T>
bool is_consistent(const Csr<T>& matrix) {
  return matrix.rows >= 0 && matrix.cols >= 0 &&
         std::ssize(matrix.starts) == Index{matrix.rows} + 1 && matrix.starts.front() == 0 &&
         matrix.starts.back() == matrix.entries() && std::ranges::is_sorted(matrix.starts) &&
         matrix.columns.size() == matrix.values.size() &&
         std::ranges::all_of(matrix.columns,
                             [&](std::int32_t j) { return j >= 0 && j < matrix.cols; });
}

}  // namespace

template <Scalar T>
void write_matrix_market(const fs::path& path, const Csr<T>& matrix) {
  if (matrix.first_row != 0 || matrix.end_row() < matrix.rows) {
    throw UsageError(fmt::format(
        "cannot write {}: that needs all {} rows, but the matrix holds those from {} up to {}",
        path.string(), matrix.rows, matrix.first_row, matrix.end_row()));
  }
  if (!is_consistent(matrix)) {
    throw UsageError(fmt::format("cannot write {}: the arrays do not describe a {} x {} CSR matrix",
                                 path.string(), matrix.rows, matrix.cols));
  }
  write_file<T>(path, "coordinate", [&](LineSink& sink) {
    fmt::format_to(sink.text(), "{} {} {}\n", matrix.rows, matrix.cols, matrix.entries());
    for (std::int32_t row = 0; row < matrix.rows; ++row) {
      for (Index at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
        fmt::format_to(sink.text(), FMT_COMPILE("{} {} "), row + 1, matrix.columns[at] + 1);
        sink.end_line_with(matrix.values[at]);
      }
    }
  });
}

template <Scalar T>
void write_matrix_market(const fs::path& path, std::span<const T> column_major, Index rows,
                         Index cols) {
  if (rows < 0 || cols < 0 ||
      static_cast<double>(column_major.size()) !=
          static_cast<double>(rows) * static_cast<double>(cols)) {
    throw UsageError(fmt::format("cannot write {}: {} values do not make a {} x {} matrix",
                                 path.string(), column_major.size(), rows, cols));
  }
  write_file<T>(path, "array", [&](LineSink& sink) {
    fmt::format_to(sink.text(), "{} {}\n", rows, cols);
    for (const T value : column_major) sink.end_line_with(value);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                               \
  template void write_matrix_market(const fs::path&, const Csr<T>&); \
  template void write_matrix_market(const fs::path&, std::span<const T>, Index, Index);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
