// The bytes of a file, which may be compressed by gzip.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace hetra::trace {

// Throws FileError.
class ByteSource {
 public:
  explicit ByteSource(const std::filesystem::path& path);

  bool at_end() { return next_ == end_ && !refill(); }
  char peek() const { return *next_; }
  void advance() { ++next_; }

  std::uint64_t consumed() const { return earlier_bytes_ + (next_ - block_.data()); }
  std::uint64_t line();

  // The parser keeps all that it has read since a string or number began. Call this after each, or
  // the source refuses to go on past a limit.
  void renew_allowance() { allowed_from_ = earlier_bytes_; }

  // Consumes white space, and the NULs that a crash can leave. True if nothing else remains.
  bool rest_is_blank();
  // Whether nothing but such filling was met since the last byte of content.
  bool has_run_dry();

 private:
  bool refill();

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::vector<char> block_;
  const char* next_;
  const char* end_;
  const char* counted_;  // `line_` is the line of this byte
  std::uint64_t line_ = 1;
  std::uint64_t earlier_bytes_ = 0;
  std::uint64_t allowed_from_ = 0;
};

}  // namespace hetra::trace
