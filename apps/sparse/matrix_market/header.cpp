#include "matrix_market/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace hetra::sparse {
namespace {

constexpr std::string_view sample_banner = "\"%%MatrixMarket matrix coordinate real general\"";

// Unlike std::tolower, this does not depend on the locale.
std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// Moves past the word %%MatrixMarket. Some programs write it with a single percent sign.
void find_banner(Scanner& scanner) {
  // A damaged banner passes for a comment, and is more likely the cause than the line after it.
  std::int64_t suspect_line = 0;
  std::string suspect;
  while (scanner.next_line()) {
    const std::string_view line = scanner.rest_of_line();
    if (line.find('\0') != line.npos) {
      scanner.fail(
          "this is not plain text; unpack an archive such as .tar.gz, or save UTF-16 as UTF-8");
    }
    const bool is_data = scanner.has_field();
    if (suspect_line == 0 && (is_data || lower_case(line).find("matrixmarket") != line.npos)) {
      suspect_line = scanner.line();
      suspect = quote(line);
    }
    if (is_data) break;
    const std::string word = lower_case(scanner.word());
    if (word == "%%matrixmarket" || word == "%matrixmarket") return;
  }
  if (scanner.line() == 0) scanner.fail("the file is empty");
  if (suspect_line == 0) {
    scanner.fail(fmt::format("the file ends without a banner such as {}", sample_banner));
  }
  scanner.source().fail(
      suspect_line, fmt::format("expected a banner such as {}, found {}", sample_banner, suspect));
}

template <class Choice>
Choice choose(Scanner& scanner, std::string_view what,
              std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  const std::string_view word = scanner.has_field() ? scanner.word() : "";
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (name == lower_case(word)) return choice;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  scanner.fail(fmt::format("the banner's {} is {}; expected one of {}", what,
                           word.empty() ? "missing" : quote(word), names));
}

void read_banner(Scanner& scanner, Header& header) {
  find_banner(scanner);
  header.object =
      choose<Object>(scanner, "object", {{"matrix", Object::matrix}, {"vector", Object::vector}});
  header.format = choose<Format>(scanner, "format",
                                 {{"coordinate", Format::coordinate}, {"array", Format::array}});
  header.field = choose<Field>(scanner, "field",
                               {{"real", Field::real},
                                {"double", Field::real},
                                {"integer", Field::integer},
                                {"unsigned-integer", Field::integer},
                                {"pattern", Field::pattern},
                                {"complex", Field::complex}});
  if (header.object == Object::matrix) {
    header.symmetry = choose<Symmetry>(scanner, "symmetry",
                                       {{"general", Symmetry::general},
                                        {"symmetric", Symmetry::symmetric},
                                        {"skew-symmetric", Symmetry::skew},
                                        {"hermitian", Symmetry::hermitian}});
  } else if (scanner.has_field()) {
    header.symmetry = choose<Symmetry>(scanner, "symmetry", {{"general", Symmetry::general}});
  }
  if (scanner.has_field()) {
    scanner.fail(fmt::format("unexpected {} after the banner", quote(scanner.rest_of_line())));
  }
  if (header.field == Field::pattern && header.format == Format::array) {
    scanner.fail("an array cannot be a pattern");
  }
  if (header.field == Field::pattern && header.symmetry == Symmetry::skew) {
    scanner.fail("a pattern has no signs, so it cannot be skew-symmetric");
  }
}

std::int64_t array_entries(const Header& header) {
  const std::int64_t rows = header.rows;
  if (header.symmetry == Symmetry::general) return rows * header.cols;
  return rows * (header.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
}

void read_size_line(Scanner& scanner, Header& header) {
  constexpr std::int64_t most_entries = (std::int64_t{1} << 53) - 1;
  const auto dimension = [&](const char* what) {
    return static_cast<std::int32_t>(
        scanner.integer(what, 0, std::numeric_limits<std::int32_t>::max()));
  };
  if (!scanner.next_record()) scanner.fail("the file ends before its size line");
  header.rows = dimension("number of rows");
  header.cols = header.object == Object::matrix ? dimension("number of columns") : 1;
  if (header.format == Format::coordinate) {
    header.stored = scanner.integer("number of entries", 0, most_entries);
  } else {
    // Some programs give a dense vector the size line of a matrix.
    if (header.object == Object::vector && scanner.has_field()) {
      scanner.integer("number of columns", 1, 1);
    }
    header.stored = array_entries(header);
  }
  if (scanner.has_field()) {
    scanner.fail(fmt::format("unexpected {} after the sizes that the banner calls for",
                             quote(scanner.rest_of_line())));
  }
  if (header.symmetry != Symmetry::general && header.rows != header.cols) {
    scanner.fail(fmt::format("the banner's symmetry needs a square matrix, not {} x {}",
                             header.rows, header.cols));
  }
}

}  // namespace

int Header::fields_per_entry() const {
  const int indices = format == Format::array ? 0 : object == Object::vector ? 1 : 2;
  return indices + (field == Field::pattern ? 0 : field == Field::complex ? 2 : 1);
}

Header read_header(Scanner& scanner, OneRow one_row) {
  Header header;
  read_banner(scanner, header);
  read_size_line(scanner, header);
  header.is_turned = one_row == OneRow::becomes_column && header.rows == 1;
  return header;
}

}  // namespace hetra::sparse
