#include "matrix_market/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hetra::sparse {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_exponent_mark(char c) { return c == 'e' || c == 'E' || c == 'd' || c == 'D'; }

// Decides from the text of a valid finite number, since rounding could hide a small fraction.
bool is_whole(std::string_view number) {
  const auto mark = std::ranges::find_if(number, is_exponent_mark);
  const std::string_view mantissa(number.begin(), mark);
  const auto last =
      std::find_if(mantissa.rbegin(), mantissa.rend(), [](char c) { return c >= '1' && c <= '9'; });
  if (last == mantissa.rend()) return true;

  double exponent = 0;
  for (const char c : std::string_view(mark, number.end())) {
    if (is_digit(c)) exponent = exponent * 10 + (c - '0');
  }
  if (mark != number.end() && mark[1] == '-') exponent = -exponent;

  // The last digit that is not zero stands this many places after the point.
  const auto point = std::ranges::find(mantissa, '.');
  const auto places = last.base() - point - (last.base() > point ? 1 : 0);
  return exponent >= static_cast<double>(places);
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (; !text.empty() && shown.size() < longest; text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text.front());
    shown +=
        byte >= ' ' && byte <= '~' ? std::string(1, text.front()) : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("\"{}{}\"", shown, text.empty() ? "" : "...");
}

std::string_view Scanner::word() {
  const std::string_view text(cursor_, std::find_if(cursor_, end_, ends_field));
  cursor_ += text.size();
  skip_blanks();
  return text;
}

std::string_view Scanner::rest_of_line() const {
  return {cursor_, std::find_if(cursor_, end_, is_line_end)};
}

void Scanner::fail(std::string_view cause) const {
  source_.fail(std::max<std::int64_t>(line_, 1), cause);
}

void Scanner::seek(std::int64_t offset) {
  source_.seek(offset - 1);
  cursor_ = "\n";
  end_ = cursor_ + 1;
  next_line();
}

bool Scanner::refill() {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view block = source_.next_block(line_ + 1);
  if (line_ == 0 && block.starts_with(byte_order_mark)) block.remove_prefix(byte_order_mark.size());
  const bool more = !block.empty();
  if (!more) block = "\n";
  cursor_ = block.data();
  end_ = cursor_ + block.size();
  return more;
}

std::int64_t Scanner::unusual_integer(const char* what, std::int64_t least, std::int64_t most) {
  const std::string_view text = required_word(what);
  const double value = to_whole(what, text);
  if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
    fail(fmt::format("the {} {} is outside the range {} to {}", what, quote(text), least, most));
  }
  return static_cast<std::int64_t>(value);
}

double Scanner::unusual_whole(const char* what) { return to_whole(what, required_word(what)); }

double Scanner::unusual_real(const char* what) { return to_real(what, required_word(what)); }

std::string_view Scanner::required_word(const char* what) {
  if (!has_field()) fail(fmt::format("the {} is missing", what));
  return word();
}

double Scanner::to_real(const char* what, std::string_view text) {
  // fast_float knows neither a leading plus nor Fortran's D exponent.
  respelt_ = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  for (char& c : respelt_) c = c == 'd' || c == 'D' ? 'e' : c;

  double value = 0;
  const char* end = respelt_.data() + respelt_.size();
  const auto [stop, error] = fast_float::from_chars(respelt_.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) {
    const bool comma = text.find(',') != text.npos;
    fail(fmt::format("the {} {} is not a number{}", what, quote(text),
                     comma ? "; write a decimal point, and blanks between fields" : ""));
  }
  if (std::isinf(value) && std::ranges::any_of(text, is_digit)) {
    fail(fmt::format("the {} {} is too large for double precision", what, quote(text)));
  }
  return value;
}

double Scanner::to_whole(const char* what, std::string_view text) {
  const double value = to_real(what, text);
  if (!std::isfinite(value) || !is_whole(text)) {
    fail(fmt::format("the {} {} is not a whole number", what, quote(text)));
  }
  return value;
}

}  // namespace hetra::sparse
