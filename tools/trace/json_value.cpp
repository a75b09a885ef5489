#include "trace/json_value.hpp"

#include <fmt/core.h>

#include <array>

#include "trace/text.hpp"

namespace hetra::trace {
namespace {

constexpr std::size_t most_values = std::size_t{1} << 24;
constexpr std::size_t most_characters = std::size_t{1} << 26;

std::string_view described(JsonType type) {
  constexpr std::array names{"null", "true or false", "a number", "text", "a list", "an object"};
  return names[static_cast<std::size_t>(type)];
}

}  // namespace

void JsonPiece::clear() {
  nodes_.clear();
  characters_.clear();
  key_ = {};
}

JsonPiece::Text JsonPiece::store(std::string_view text) {
  if (text.empty()) return {};
  if (characters_.size() + text.size() > most_characters) {
    throw BadValue(fmt::format("an event has more than {} MiB of text", most_characters >> 20));
  }
  const auto start = static_cast<std::uint32_t>(characters_.size());
  characters_ += text;
  return {start, static_cast<std::uint32_t>(text.size())};
}

void JsonPiece::set_key(std::string_view key) { key_ = store(key); }

void JsonPiece::add(JsonType type, double number, std::string_view text) {
  if (nodes_.size() == most_values) {
    throw BadValue(fmt::format("an event has more than {} values", most_values));
  }
  // Complaints name the items of a list after it.
  if (is_open() && nodes_[open_.back()].type == JsonType::list) key_ = nodes_[open_.back()].key;
  const auto place = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back({number, key_, store(text), place + 1, type});
  if (type == JsonType::list || type == JsonType::object) open_.push_back(place);
}

void JsonPiece::close() {
  nodes_[open_.back()].end = static_cast<std::uint32_t>(nodes_.size());
  open_.pop_back();
}

void JsonValue::reject(std::string_view complaint) const {
  const std::string_view key = piece_->view(node().key);
  throw BadValue(fmt::format("{} {}", key.empty() ? "an event" : in_quotes(key), complaint));
}

void JsonValue::expect(JsonType wanted) const {
  if (type() != wanted) {
    reject(fmt::format("has {} in place of {}", described(type()), described(wanted)));
  }
}

bool JsonValue::truth() const {
  expect(JsonType::truth);
  return node().number != 0;
}

double JsonValue::number(double most) const {
  expect(JsonType::number);
  const double value = node().number;
  if (value < 0 || value > most) reject(fmt::format("is {}, outside 0 to {}", value, most));
  return value;
}

std::uint64_t JsonValue::whole(std::uint64_t most) const {
  const double value = number(static_cast<double>(most));
  const auto whole = static_cast<std::uint64_t>(value);
  if (static_cast<double>(whole) != value) reject(fmt::format("is {}, not a whole number", value));
  return whole;
}

std::string_view JsonValue::text() const {
  expect(JsonType::text);
  return piece_->view(node().text);
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  expect(JsonType::object);
  for (auto member = place_ + 1; member < node().end; member = piece_->nodes_[member].end) {
    const std::string_view other = piece_->view(piece_->nodes_[member].key);
    if (other.starts_with(key.front()) && other == key) return JsonValue(*piece_, member);
  }
  return std::nullopt;
}

JsonValue JsonValue::at(std::string_view key) const {
  const std::optional<JsonValue> member = find(key);
  if (!member) reject(fmt::format("lacks '{}'", key));
  return *member;
}

std::string_view JsonValue::text_or_empty(std::string_view key) const {
  const std::optional<JsonValue> member = find(key);
  return member ? member->text() : std::string_view();
}

}  // namespace hetra::trace
