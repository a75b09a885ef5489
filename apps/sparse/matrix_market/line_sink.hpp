// The text of a Matrix Market file on its way to a stream, plain or compressed.
#pragma once

#include <fmt/compile.h>
#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <filesystem>
#include <new>
#include <optional>
#include <ostream>
#include <span>
#include <type_traits>

namespace hetra::sparse {

inline constexpr std::size_t block_bytes = std::size_t{64} << 10;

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
  LineSink(std::ostream& stream, const std::filesystem::path& path) : stream_(stream) {
    if (path.extension() == ".gz") compressor_.emplace();
  }

  fmt::appender text() { return fmt::appender(text_); }

  template <class T>
  void add_banner(const char* format) {
    fmt::format_to(text(), "%%MatrixMarket matrix {} {} general\n", format,
                   std::is_floating_point_v<T> ? "real" : "complex");
  }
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

}  // namespace hetra::sparse
