#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "matrix_market/line_source.hpp"

namespace hetra::sparse {

// File text for a message: short, printable and in quotes.
std::string quote(std::string_view text);

// Walks through the lines of a file and the fields of a line. The usual spelling of a number is
// parsed inline, and every other one by a slower method that also explains what it refuses. A
// number always takes its whole field. `what` names the field in messages.
class Scanner {
 public:
  explicit Scanner(const std::filesystem::path& path) : source_(path) {}

  // Moves to the first field of the next line; false at the end of the file.
  bool next_line() {
    while (!is_line_end(*cursor_)) ++cursor_;
    const bool after_return = *cursor_++ == '\r';
    if (after_return && cursor_ != end_ && *cursor_ == '\n') ++cursor_;
    if (cursor_ == end_ && !refill()) [[unlikely]]
      return false;
    ++line_;
    line_start_ = cursor_;
    skip_blanks();
    return true;
  }

  // The same, past blank lines and comments.
  bool next_record() {
    while (next_line()) {
      if (has_field()) return true;
    }
    return false;
  }

  // For a plain file. The next line is the first that starts at this byte or later, which is not
  // the file's first. The numbers of lines mean nothing afterwards.
  void seek(std::int64_t offset);
  std::int64_t offset_of_line() const { return source_.offset_of(line_start_); }

  // Whether the line goes on with something other than a comment.
  bool has_field() const { return !is_line_end(*cursor_) && *cursor_ != '%'; }

  // Takes the next field as it stands, which is empty at the end of the line.
  std::string_view word();
  std::string_view rest_of_line() const;

  // A whole number from `least` to `most`, which is below 2^53.
  std::int64_t integer(const char* what, std::int64_t least, std::int64_t most) {
    const auto [value, stop] = digits(cursor_);
    if (value >= least && value <= most && take(stop)) [[likely]]
      return value;
    return unusual_integer(what, least, most);
  }

  // A whole number of any size, rounded to a double.
  double whole(const char* what) {
    const bool negative = *cursor_ == '-';
    const auto [value, stop] = digits(cursor_ + (negative ? 1 : 0));
    if (value >= 0 && take(stop)) [[likely]]
      return static_cast<double>(negative ? -value : value);
    return unusual_whole(what);
  }

  double real(const char* what) {
    double value = 0;
    const auto [stop, error] = fast_float::from_chars(cursor_, end_, value);
    if (error == std::errc{} && !std::isinf(value) && take(stop)) [[likely]]
      return value;
    return unusual_real(what);
  }

  std::int64_t line() const { return line_; }
  const LineSource& source() const { return source_; }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Digits {
    std::int64_t value;  // negative if there are none
    const char* stop;
  };

  static bool is_blank(char c) { return c == ' ' || c == '\t'; }
  static bool ends_field(char c) { return is_blank(c) || is_line_end(c); }

  // Reads up to 18 digits. The first eight are converted together, because a loop would mispredict
  // the length of each number.
  static Digits digits(const char* text) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, text, sizeof bytes);
    bytes ^= each_byte * '0';
    const std::uint64_t above_nine = (bytes | (bytes + each_byte * (0x80 - 10))) & each_byte * 0x80;
    int count = std::countr_zero(above_nine) / 8;
    if (count == 0) return {-1, text};

    // Supply leading zeros, then join neighbours into numbers of two, four and eight digits.
    bytes <<= 64 - 8 * count;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
    auto value = static_cast<std::int64_t>((bytes * 10000 + (bytes >> 32)) & 0xffffffff);
    if (count == 8) {
      for (; count < 18 && text[count] >= '0' && text[count] <= '9'; ++count) {
        value = value * 10 + (text[count] - '0');
      }
    }
    return {value, text + count};
  }

  // Moves on to the next field if the current one ends at `stop`.
  bool take(const char* stop) {
    if (!ends_field(*stop)) return false;
    cursor_ = stop;
    skip_blanks();
    return true;
  }

  void skip_blanks() {
    const char* at = cursor_;
    while (is_blank(*at)) ++at;
    cursor_ = at;
  }

  bool refill();
  std::int64_t unusual_integer(const char* what, std::int64_t least, std::int64_t most);
  double unusual_whole(const char* what);
  double unusual_real(const char* what);
  std::string_view required_word(const char* what);
  double to_real(const char* what, std::string_view text);
  double to_whole(const char* what, std::string_view text);

  LineSource source_;
  // Before the first block and after the last, the cursor rests on a line end of its own.
  const char* cursor_ = "\n";
  const char* end_ = cursor_ + 1;
  const char* line_start_ = nullptr;
  std::int64_t line_ = 0;
  std::string respelt_;
};

}  // namespace hetra::sparse
