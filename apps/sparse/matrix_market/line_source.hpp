#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::sparse {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Streams a file or pipe, plain or gzip, in blocks of whole lines.
class LineSource {
 public:
  // Of a line and its end.
  static constexpr std::size_t longest_line = std::size_t{256} << 10;
  // This many bytes past a block can be read, so that a parser may load a word at a time.
  static constexpr std::size_t padding = 8;

  explicit LineSource(const std::filesystem::path& path);

  // The next lines, each ended by LF, CRLF or CR, or nothing at the end of the file. The call
  // invalidates the previous block. `line` is the number of the first, for messages.
  std::string_view next_block(std::int64_t line);

  // For a plain file: the next block starts at this byte, and where a part of the last one lies.
  void seek(std::int64_t offset);
  std::int64_t offset_of(const char* text) const { return offset_ + (text - buffer_.data()); }
  bool is_compressed() const { return gzdirect(file_.get()) == 0; }

  // An upper bound on the bytes of text; a pipe has none.
  std::optional<double> most_bytes() const;

  [[noreturn]] void fail(std::int64_t line, std::string_view cause) const;

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  // Adds to the buffer, and returns false at the end of the file.
  bool read_more(std::int64_t line);

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::vector<char> buffer_;
  std::int64_t offset_ = 0;  // of the buffer
  std::size_t filled_ = 0;
  std::size_t delivered_ = 0;
};

}  // namespace hetra::sparse
