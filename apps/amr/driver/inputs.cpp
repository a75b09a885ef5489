#include <hetra/amr/inputs.hpp>

#include <hetra/error.hpp>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <utility>

namespace hetra::amr {
namespace {

constexpr std::size_t most_input_bytes = 1 << 20;
constexpr int most_input_files = 64;

struct Token {
  std::string text;
  int line = 0;
  bool is_equals = false;
  bool starts_line = false;
};

std::string place(const std::filesystem::path& file, int line) {
  return file.empty() ? "the command line" : fmt::format("{}:{}", file.string(), line);
}

std::vector<Token> tokens_of(std::string_view text, const std::filesystem::path& file) {
  std::vector<Token> tokens;
  int line = 1;
  bool starts_line = true;
  bool is_continued = false;
  // On a command line, a comment would swallow the other definitions.
  const bool has_comments = !file.empty();
  const char* const ends = has_comments ? " \t\r\n\f\v=\"\\#" : " \t\r\n\f\v=\"\\";
  while (!text.empty()) {
    std::size_t length = std::max<std::size_t>(1, text.find_first_of(ends));
    if (text.starts_with("\r\n")) length = 2;
    if (text[0] == '\n' || text[0] == '\r') {
      ++line;
      starts_line = !std::exchange(is_continued, false);
    } else if (has_comments && text[0] == '#') {
      length = text.find_first_of("\r\n");
    } else if (text[0] == '\\') {
      is_continued = true;
    } else if (text[0] == '"') {
      length = text.find_first_of("\"\r\n", 1);
      if (length == text.npos || text[length] != '"') {
        throw FileError(place(file, line) + ": a quotation mark is not closed");
      }
      tokens.push_back({std::string(text.substr(1, length++ - 1)), line, false,
                        std::exchange(starts_line, false)});
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      if (is_continued)
        throw FileError(place(file, line) + ": a backslash must end its line, or be quoted");
      tokens.push_back({std::string(text.substr(0, length)), line, text[0] == '=',
                        std::exchange(starts_line, false)});
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

}  // namespace

Inputs::Inputs(const std::filesystem::path& file, std::span<const std::string> overrides) {
  read(file, overrides);
}

Inputs::Inputs(int argc, const char* const* argv) {
  if (argc < 2) {
    throw UsageError(
        fmt::format("usage: {} INPUTS [KEY=VALUE...]", argc > 0 ? argv[0] : "PROGRAM"));
  }
  read(argv[1], std::vector<std::string>(argv + 2, argv + argc));
}

void Inputs::read(const std::filesystem::path& file, std::span<const std::string> overrides) {
  include(file);
  parse(fmt::format("{}", fmt::join(overrides, " ")), {});
}

void Inputs::include(const std::filesystem::path& file) {
  const auto fail = [&](std::string_view cause) {
    throw FileError(fmt::format("cannot read {}: {}", file.string(), cause));
  };
  if (++files_ > most_input_files) fail("FILE includes more than 64 files, or itself");
  std::ifstream stream(file, std::ios::binary);
  std::string text(most_input_bytes + 1, ' ');
  text.resize(static_cast<std::size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  if (!stream.is_open() || stream.bad()) fail(std::strerror(errno));
  text.shrink_to_fit();  // it is held while the files that it includes are read
  bytes_ += text.size();
  if (bytes_ > most_input_bytes)
    fail("an inputs file, with all that it includes, has at most 1 MiB");
  if (text.find('\0') != text.npos) fail("it is not text in UTF-8");
  parse(std::string_view(text).substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0), file);
}

void Inputs::parse(std::string_view text, const std::filesystem::path& file) {
  const std::vector<Token> tokens = tokens_of(text, file);
  const auto is_name = [&](std::size_t i) {
    return !tokens[i].is_equals && i + 1 < tokens.size() && tokens[i + 1].is_equals &&
           !tokens[i + 1].starts_line;
  };
  for (std::size_t i = 0; i < tokens.size();) {
    Definition definition{tokens[i].text, place(file, tokens[i].line), {}, count_++};
    if (!is_name(i)) {
      const bool is_flag = file.empty() && definition.name.starts_with("--");
      throw FileError(fmt::format("{}: expected name = values, and found '{:.60}'{}",
                                  definition.where, definition.name,
                                  is_flag ? "; Hetra's flags begin with --hetra- here" : ""));
    }
    for (i += 2; i < tokens.size() && !tokens[i].starts_line && !tokens[i].is_equals && !is_name(i);
         ++i) {
      definition.values.push_back(tokens[i].text);
    }
    if (definition.name != "FILE") {
      definitions_[definition.name] = definition;
      continue;
    }
    // AMReX looks in the working folder.
    const std::filesystem::path named = definition.single().text(0);
    std::error_code ignored;
    include(std::filesystem::exists(named, ignored) ? named : file.parent_path() / named);
  }
}

const Inputs::Definition* Inputs::find(const std::string& name) {
  const auto found = definitions_.find(name);
  if (found == definitions_.end()) return nullptr;
  found->second.is_used = true;
  return &found->second;
}

const Inputs::Definition& Inputs::require(const std::string& name) {
  const Definition* definition = find(name);
  if (definition == nullptr) throw UsageError(fmt::format("the inputs must define {}", name));
  return *definition;
}

std::vector<const Inputs::Definition*> Inputs::unused() const {
  std::vector<const Definition*> all;
  for (const auto& [name, definition] : definitions_) {
    if (!definition.is_used) all.push_back(&definition);
  }
  return all;
}

const Inputs::Definition& Inputs::Definition::single() const {
  if (values.size() > 1) {
    refuse(
        fmt::format("takes one value, but has {}: write a number without spaces, and text with "
                    "spaces in double quotes",
                    values.size()));
  }
  return *this;
}

void Inputs::Definition::refuse(std::string_view cause) const {
  throw UsageError(fmt::format("{}: {} {}", where, name, cause));
}

const std::string& Inputs::Definition::text(std::size_t position) const {
  if (values.empty()) refuse("has no value");
  if (position >= values.size()) {
    refuse(fmt::format("needs at least {} values, and has {}", position + 1, values.size()));
  }
  return values[position];
}

double Inputs::Definition::real(std::size_t position) const {
  std::string word = text(position);
  std::ranges::replace_if(
      word, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');  // Fortran's
  const char* const last = word.data() + word.size();
  double value = 0;
  const auto [end, error] =
      fast_float::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) {
    refuse(fmt::format("must be a number, and is '{:.60}'", text(position)));
  }
  return value;
}

std::int64_t Inputs::Definition::whole(std::size_t position) const {
  const double value = real(position);
  if (value != std::trunc(value) || std::abs(value) >= 0x1p31) {
    refuse(fmt::format("must be a whole number below 2^31, and is '{:.60}'", text(position)));
  }
  return static_cast<std::int64_t>(value);
}

bool Inputs::Definition::truth(std::size_t position) const {
  std::string word = text(position);
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (word == "true" || word == "t") return true;
  return word != "false" && word != "f" && real(position) != 0;
}

}  // namespace hetra::amr
