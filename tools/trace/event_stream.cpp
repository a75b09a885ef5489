#include "trace/event_stream.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "trace/byte_source.hpp"

namespace hetra::trace {
namespace {

// As much of an input iterator as the parser uses. It compares only with the end.
struct ByteIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return source->peek(); }
  ByteIterator& operator++() {
    source->advance();
    return *this;
  }
  bool operator==(const ByteIterator& /*end*/) const { return source->at_end(); }

  ByteSource* source;
};

// The parser's SAX interface.
class PieceCutter {
 public:
  PieceCutter(const EventHandlers& handlers, ByteSource& source)
      : handlers_(handlers), source_(source) {}

  bool null() { return add(JsonType::null); }
  bool boolean(bool value) { return add(JsonType::truth, value ? 1 : 0); }
  bool number_integer(std::int64_t value) {
    return add(JsonType::number, static_cast<double>(value));
  }
  bool number_unsigned(std::uint64_t value) {
    return add(JsonType::number, static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) {
    return add(JsonType::number, value);
  }
  bool string(const std::string& text) { return add(JsonType::text, 0, text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return add(JsonType::object); }
  bool start_array(std::size_t /*size*/) { return add(JsonType::list); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& key) {
    source_.renew_allowance();
    if (piece_.is_open()) {
      piece_.set_key(key);
    } else if (depth_ == 1 && key == "otherData") {
      section_ = Section::header;
      piece_.set_key(key);
    } else if (depth_ == 1) {
      section_ = key == "traceEvents" ? Section::events : Section::other;
    }
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) {
    return false;
  }

  bool has_begun() const { return has_begun_; }
  bool has_events() const { return has_events_; }

 private:
  enum class Section : std::uint8_t { other, header, events };

  bool add(JsonType type, double number = 0, std::string_view text = {}) {
    has_begun_ = true;
    if (type == JsonType::number || type == JsonType::text) source_.renew_allowance();
    if (section_ == Section::header || (section_ == Section::events && depth_ == 2)) {
      piece_.add(type, number, text);
      return deliver();
    }
    if (section_ == Section::events) {
      if (type != JsonType::list) throw BadValue("'traceEvents' is not a list");
      has_events_ = true;
    }
    if (type == JsonType::list || type == JsonType::object) ++depth_;
    return true;
  }

  bool close() {
    if (piece_.is_open()) {
      piece_.close();
      return deliver();
    }
    --depth_;
    return true;
  }

  bool deliver() {
    if (piece_.is_open()) return true;
    if (section_ == Section::header) {
      handlers_.header(JsonValue(piece_));
    } else {
      handlers_.event(JsonValue(piece_), source_.line());
    }
    piece_.clear();
    return true;
  }

  const EventHandlers& handlers_;
  ByteSource& source_;
  JsonPiece piece_;
  Section section_ = Section::other;
  std::size_t depth_ = 0;  // outside the piece
  bool has_begun_ = false;
  bool has_events_ = false;
};

}  // namespace

void fail_at(const std::filesystem::path& file, std::uint64_t line, std::string_view cause) {
  throw FileError(fmt::format("{}:{}: {}", file.string(), line, cause));
}

Ending stream_events(const std::filesystem::path& file, const EventHandlers& handlers) {
  ByteSource source(file);
  if (source.rest_is_blank()) throw FileError(file.string() + ": the file is empty");
  PieceCutter cutter(handlers, source);
  bool is_valid = false;
  try {
    is_valid = nlohmann::json::sax_parse(ByteIterator{&source}, ByteIterator{&source}, &cutter);
  } catch (const BadValue& error) {
    fail_at(file, source.line(), error.what());
  }
  if (!cutter.has_begun()) throw FileError(file.string() + ": this is not JSON in UTF-8");
  const std::uint64_t line = source.line();
  const std::uint64_t byte = source.consumed();
  // The parser takes a NUL for the end.
  if (is_valid && source.rest_is_blank()) {
    return cutter.has_events() ? Ending::whole : Ending::without_events;
  }
  if (!is_valid && source.has_run_dry()) return Ending::cut_off;
  fail_at(file, line, fmt::format("the JSON is damaged at byte {}", byte));
}

}  // namespace hetra::trace
