#include "json_reader.hpp"

#include <hetra/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <set>
#include <system_error>
#include <tuple>

namespace hetra::detail {
namespace {

// A level costs two bytes of text, and over a hundred of memory.
constexpr int deepest_nesting = 32;

std::string contents_within(const std::filesystem::path& file, std::size_t most_bytes) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 16384> block{};
  while (stream && text.size() <= most_bytes) {
    text.append(block.data(),
                static_cast<std::size_t>(stream.read(block.data(), block.size()).gcount()));
  }
  if (!stream.is_open() || stream.bad()) {
    throw FileError(
        fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  if (text.size() > most_bytes) {
    throw FileError(fmt::format("{}: it is larger than {} bytes", file.string(), most_bytes));
  }
  // The parser would take it for the end.
  if (text.find('\0') != text.npos) {
    throw FileError(fmt::format("{}: it is not JSON in UTF-8: it has a NUL byte", file.string()));
  }
  return text;
}

// The parser keeps the last of two values without a word. This pass keeps none, since with a
// callback it searches all that it has kept after each object.
void check_structure(const std::string& text, const std::string& file) {
  using Event = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> keys;
  const auto look = [&](int depth, Event event, const nlohmann::json& parsed) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= deepest_nesting) {
      throw FileError(fmt::format("{}: it is nested more than {} deep", file, deepest_nesting));
    }
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::object_end) keys.pop_back();
    if (event == Event::key && !keys.back().insert(parsed).second) {
      throw FileError(fmt::format("{}: {:.60} is given twice", file, parsed.dump()));
    }
    return opens || event == Event::key;
  };
  std::ignore = nlohmann::json::parse(text, look, true, true);
}

}  // namespace

struct JsonField::Document {
  std::string file;
  nlohmann::json root;
};

JsonField JsonField::read(const std::filesystem::path& file, std::size_t most_bytes) {
  const auto document = std::make_shared<Document>(Document{file.string()});
  try {
    const std::string text = contents_within(file, most_bytes);
    check_structure(text, document->file);
    document->root = nlohmann::json::parse(text, nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();  // it starts with an id in brackets
    throw FileError(fmt::format("{}: it is not JSON in UTF-8: {:.300}", file.string(),
                                message.substr(message.find("] ") + 2)));
  }
  return {document, document->root, ""};
}

void JsonField::refuse(std::string_view problem) const {
  throw FileError(fmt::format("{}: {} {}", document_->file, path_.empty() ? "it" : path_, problem));
}

void JsonField::require_object() const {
  if (!value_->is_object()) refuse("must be an object in braces");
}

std::string JsonField::path_to(std::string_view key) const {
  return fmt::format("{}{}{:.60}", path_, path_.empty() ? "" : ".", key);
}

bool JsonField::has(std::string_view key) const { return value_->contains(std::string(key)); }

JsonField JsonField::operator[](std::string_view key) const {
  require_object();
  if (!has(key)) JsonField(document_, *value_, path_to(key)).refuse("is missing");
  return {document_, value_->at(std::string(key)), path_to(key)};
}

void JsonField::allow_only(std::initializer_list<std::string_view> keys) const {
  require_object();
  for (const auto& item : value_->items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    (*this)[item.key()].refuse(fmt::format("is not a field; there are {}", fmt::join(keys, ", ")));
  }
}

std::vector<JsonField> JsonField::items(std::size_t most) const {
  if (!value_->is_array()) refuse("must be a list in brackets");
  if (value_->size() > most) refuse(fmt::format("has more than {} entries", most));
  std::vector<JsonField> fields;
  for (const nlohmann::json& item : *value_) {
    fields.push_back({document_, item, fmt::format("{}[{}]", path_, fields.size())});
  }
  return fields;
}

std::string JsonField::text() const {
  if (!value_->is_string()) refuse("must be text in quotes");
  return value_->get<std::string>();
}

double JsonField::number(double least, double most) const {
  const double value = value_->is_number() ? value_->get<double>() : std::nan("");
  if (least <= value && value <= most) return value;
  refuse(fmt::format("must be a number from {:g} to {:g}", least, most));
}

std::int64_t JsonField::whole_number(std::int64_t least, std::int64_t most) const {
  const double value = value_->is_number() ? value_->get<double>() : std::nan("");
  const bool in_range = static_cast<double>(least) <= value && value <= static_cast<double>(most);
  if (in_range && value == std::floor(value)) return static_cast<std::int64_t>(value);
  refuse(fmt::format("must be a whole number from {} to {}", least, most));
}

}  // namespace hetra::detail
