#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace hetra::codegen {

// Source code, indented by its braces.
class Text {
 public:
  explicit Text(std::size_t depth = 0) : depth_(depth) {}

  // Lines that are indented already.
  void append(std::string_view lines) { text_ += lines; }

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    add(fmt::format(format, std::forward<Values>(values)...));
  }

  template <class... Values>
  void open(fmt::format_string<Values...> format, Values&&... values) {
    add(fmt::format(format, std::forward<Values>(values)...) + " {");
    ++depth_;
  }

  void open_else() {
    --depth_;
    open("}} else");
  }

  void close() {
    --depth_;
    add("}");
  }

  void close_to(std::size_t depth) {
    while (depth_ > depth) close();
  }

  std::size_t depth() const { return depth_; }
  std::string take() { return std::move(text_); }

 private:
  void add(std::string_view content) { text_.append(2 * depth_, ' ').append(content) += '\n'; }

  std::string text_;
  std::size_t depth_;
};

}  // namespace hetra::codegen
