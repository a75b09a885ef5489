// A small piece of JSON, such as one event. Its storage is used again for the next piece, so that
// reading millions of them allocates nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::trace {

// What is wrong with a piece. Whoever knows its file and line adds them.
class BadValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class JsonType : std::uint8_t { null, truth, number, text, list, object };

class JsonPiece {
 public:
  void clear();
  void set_key(std::string_view key);  // of the next value
  void add(JsonType type, double number = 0, std::string_view text = {});
  void close();  // the innermost list or object
  bool is_open() const { return !open_.empty(); }

 private:
  friend class JsonValue;

  struct Text {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
  };
  // In the order of the file, so a node's members follow it and stop at `end`.
  struct Node {
    double number = 0;
    Text key;
    Text text;
    std::uint32_t end = 0;
    JsonType type = JsonType::null;
  };

  Text store(std::string_view text);
  std::string_view view(Text text) const { return {characters_.data() + text.start, text.size}; }

  std::vector<Node> nodes_;
  std::vector<std::uint32_t> open_;
  std::string characters_;
  Text key_;
};

// A view of a value in a piece. Asking for what it does not hold throws BadValue.
class JsonValue {
 public:
  explicit JsonValue(const JsonPiece& piece, std::uint32_t place = 0)
      : piece_(&piece), place_(place) {}

  JsonType type() const { return node().type; }
  bool truth() const;
  double number(double most) const;  // from 0
  std::uint64_t whole(std::uint64_t most) const;
  std::string_view text() const;

  std::optional<JsonValue> find(std::string_view key) const;
  JsonValue at(std::string_view key) const;
  std::string_view text_or_empty(std::string_view key) const;

  template <class Visit>
  void for_each(JsonType container, const Visit& visit) const {
    expect(container);
    for (auto member = place_ + 1; member < node().end; member = piece_->nodes_[member].end) {
      visit(JsonValue(*piece_, member));
    }
  }

  [[noreturn]] void reject(std::string_view complaint) const;

 private:
  const JsonPiece::Node& node() const { return piece_->nodes_[place_]; }
  void expect(JsonType wanted) const;

  const JsonPiece* piece_;
  std::uint32_t place_;
};

}  // namespace hetra::trace
