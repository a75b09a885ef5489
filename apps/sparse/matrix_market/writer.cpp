#include <hetra/error.hpp>
#include <hetra/file.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <new>
#include <optional>
#include <ostream>
#include <type_traits>
#include <utility>

#include "numbers.hpp"

namespace hetra::sparse {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_bytes = std::size_t{64} << 10;

// zlib's own gzwrite needs a file descriptor, and replace_file gives a stream.
class Compressor {
 public:
  Compressor() {
    constexpr int gzip_wrapper = 16;
    constexpr int default_memory_level = 8;
    if (deflateInit2(&state_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_wrapper,
                     default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor() { deflateEnd(&state_); }

  void write(std::ostream& stream, std::span<char> text, bool last) {
    state_.next_in = reinterpret_cast<Bytef*>(text.data());
    state_.avail_in = static_cast<uInt>(text.size());
    std::array<char, block_bytes / 4> packed;
    do {
      state_.next_out = reinterpret_cast<Bytef*>(packed.data());
      state_.avail_out = packed.size();
      deflate(&state_, last ? Z_FINISH : Z_NO_FLUSH);
      stream.write(packed.data(), static_cast<std::streamsize>(packed.size() - state_.avail_out));
    } while (state_.avail_out == 0);
  }

 private:
  z_stream state_{};
};

// Collects lines and passes them to the stream a block at a time.
class LineSink {
 public:
  LineSink(std::ostream& stream, bool compress) : stream_(stream) {
    if (compress) compressor_.emplace();
  }

  fmt::appender text() { return fmt::appender(text_); }

  template <class T>
  void end_line_with(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      fmt::format_to(text(), FMT_COMPILE("{}\n"), value);
    } else {
      fmt::format_to(text(), FMT_COMPILE("{} {}\n"), value.real(), value.imag());
    }
    if (text_.size() >= block_bytes) flush(false);
  }

  void finish() { flush(true); }

 private:
  void flush(bool last) {
    if (compressor_) {
      compressor_->write(stream_, {text_.data(), text_.size()}, last);
    } else {
      stream_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    }
    text_.clear();
  }

  std::ostream& stream_;
  std::optional<Compressor> compressor_;
  fmt::memory_buffer text_;
};

template <class T>
void write_file(const fs::path& path, const char* format,
                const std::function<void(LineSink&)>& write_body) {
  replace_file(path, [&](std::ostream& stream) {
    LineSink sink(stream, path.extension() == ".gz");
    fmt::format_to(sink.text(), "%%MatrixMarket matrix {} {} general\n", format,
                   std::is_floating_point_v<T> ? "real" : "complex");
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
  write_matrix_market<T>(path, rows, cols, [&] { return std::exchange(column_major, {}); });
}

template <Scalar T>
void write_matrix_market(const fs::path& path, Index rows, Index cols,
                         const std::function<std::span<const T>()>& next) {
  write_file<T>(path, "array", [&](LineSink& sink) {
    fmt::format_to(sink.text(), "{} {}\n", rows, cols);
    double written = 0;
    for (std::span<const T> values = next(); !values.empty(); values = next()) {
      for (const T value : values) sink.end_line_with(value);
      written += static_cast<double>(values.size());
    }
    if (rows >= 0 && cols >= 0 && written == static_cast<double>(rows) * static_cast<double>(cols))
      return;
    throw UsageError(fmt::format("cannot write {}: {} values do not make a {} x {} matrix",
                                 path.string(), written, rows, cols));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                  \
  template void write_matrix_market(const fs::path&, const Csr<T>&);                    \
  template void write_matrix_market(const fs::path&, std::span<const T>, Index, Index); \
  template void write_matrix_market(const fs::path&, Index, Index,                      \
                                    const std::function<std::span<const T>()>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
