#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/records.hpp"

namespace hetra::detail {

// Written in microseconds, as the format wants, without losing a digit.
struct Micro {
  Nanoseconds time = 0;
};

// Written as a JSON string.
struct Quoted {
  std::string_view text;
};

// The trace's file, to which JSON is added piece by piece.
class EventText {
 public:
  explicit EventText(const std::filesystem::path& path);

  // Only whole events reach the file, so one that a kill cuts off lacks just its closing brackets.
  EventText& next_event() {
    if (next_ - buffer_.data() > batch_bytes) flush();
    return *this << ",\n";
  }
  void flush();
  // An earlier trace stays in the file, and all text is held back, until this is called.
  void replace_earlier();
  // Why some of it could not be written; empty if all was.
  const std::string& error() const { return error_; }

  EventText& operator<<(std::string_view text) {
    next_ = std::copy(text.begin(), text.end(), room(text.size()));
    return *this;
  }
  template <class Number>
    requires std::integral<Number> || std::floating_point<Number>
  EventText& operator<<(Number number) {
    constexpr std::size_t longest = 32;
    next_ = fmt::format_to(room(longest), FMT_COMPILE("{}"), number);
    return *this;
  }
  EventText& operator<<(Micro micro);
  EventText& operator<<(Quoted quoted);

 private:
  static constexpr std::ptrdiff_t batch_bytes = 128 << 10;

  char* room(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(limit_ - next_)) [[unlikely]] {
      grow(bytes);
    }
    return next_;
  }
  void grow(std::size_t bytes);
  void note_error();

  std::filesystem::path path_;
  std::ofstream file_;
  std::optional<int> descriptor_;  // if the path names one
  bool holds_earlier_ = false;
  std::vector<char> buffer_;
  char* next_ = nullptr;
  char* limit_ = nullptr;
  std::string error_;

  // Escaping takes longer than all the rest of an event, and programs repeat their names.
  using Spellings = std::unordered_map<std::string, std::string>;
  Spellings spellings_;
  const Spellings::value_type* latest_ = nullptr;
};

}  // namespace hetra::detail
