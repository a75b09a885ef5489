// The entries that follow the size line.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "assembler.hpp"
#include "matrix_market/header.hpp"
#include "memory.hpp"

namespace hetra::sparse {

// It gives the sink each entry, and its mirror image if the matrix has a symmetry.
template <class T, class Sink>
class EntryReader {
 public:
  EntryReader(Scanner& scanner, const Header& header, Sink& sink)
      : scanner_(scanner), header_(header), sink_(sink), row_(top_of(0)) {}

  // That of the scanner's line.
  [[gnu::always_inline]] void read() {
    if (header_.format == Format::array) {
      if (row_ == header_.rows) row_ = top_of(++column_);
      return finish_entry(row_++, column_);
    }
    const std::int32_t row = index("row index", header_.rows);
    finish_entry(row, header_.object == Object::matrix ? index("column index", header_.cols) : 0);
  }

  // For a reader that starts at the top: those from the entry `first` to before `end`.
  void read_records(std::int64_t first, std::int64_t end) {
    for (std::int64_t entry = first; entry < end; ++entry) {
      if (!scanner_.next_record()) [[unlikely]] {
        scanner_.fail(
            fmt::format("the file ends after {} of the {} entries that the size line calls for",
                        entry, header_.stored));
      }
      read();
    }
    if (end == header_.stored && scanner_.next_record()) {
      scanner_.fail(fmt::format("more entries than the {} that the size line calls for: {}",
                                header_.stored, quote(scanner_.rest_of_line())));
    }
  }

  // Passes over so many of an array's entries, whose places follow from their order.
  void skip(std::int64_t count) {
    for (; count > header_.rows - row_; row_ = top_of(++column_)) count -= header_.rows - row_;
    row_ += static_cast<std::int32_t>(count);
  }

  [[noreturn]] void fail_on(const MirrorClash& clash) const {
    scanner_.source().fail(
        std::max(first_line_below_, first_line_above_),
        fmt::format("a second triangle starts here, and both ({0}, {1}) and ({1}, {0}) are "
                    "given; keep one triangle, or declare the matrix general",
                    clash.row + 1, clash.column + 1));
  }

 private:
  static constexpr bool is_complex = !std::is_floating_point_v<T>;

  // An array's columns run from the top, from the diagonal, or from just below it.
  std::int32_t top_of(std::int32_t column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::skew ? column + 1 : column;
  }

  std::int32_t index(const char* what, std::int32_t size) {
    return static_cast<std::int32_t>(scanner_.integer(what, 1, size) - 1);
  }

  T read_value() {
    if constexpr (is_complex) {
      return {scanner_.real("real part"), scanner_.real("imaginary part")};
    } else {
      if (header_.field == Field::pattern) return 1;
      return header_.field == Field::integer ? scanner_.whole("value") : scanner_.real("value");
    }
  }

  [[gnu::always_inline]] void finish_entry(std::int32_t row, std::int32_t column) {
    const T value = read_value();
    if (scanner_.has_field()) [[unlikely]]
      fail_on_extra_field();
    if (header_.is_turned) std::swap(row, column);
    sink_.add(row, column, value, Origin::given);
    if (header_.symmetry == Symmetry::general) return;
    if (row == column) return check_diagonal(value);

    std::int64_t& first_line = row > column ? first_line_below_ : first_line_above_;
    if (first_line == 0) first_line = scanner_.line();
    sink_.add(column, row, mirror_image(value), Origin::mirrored);
  }

  [[noreturn]] void fail_on_extra_field() const {
    const int fields = header_.fields_per_entry();
    scanner_.fail(fmt::format("unexpected {}; the banner calls for {} field{} on a line",
                              quote(scanner_.rest_of_line()), fields, fields == 1 ? "" : "s"));
  }

  T mirror_image(T value) const {
    if constexpr (is_complex) {
      if (header_.symmetry == Symmetry::hermitian) return std::conj(value);
    }
    return header_.symmetry == Symmetry::skew ? -value : value;
  }

  void check_diagonal(T value) const {
    // A hermitian matrix that was computed, such as A^H A, may be off by this much.
    constexpr double rounding = 1e-14;
    if (header_.symmetry == Symmetry::skew && value != T{}) {
      scanner_.fail("the diagonal of a skew-symmetric matrix must be zero");
    }
    if (header_.symmetry == Symmetry::hermitian &&
        std::abs(std::imag(value)) > rounding * std::abs(std::real(value))) {
      scanner_.fail("the diagonal of a hermitian matrix must be real");
    }
  }

  Scanner& scanner_;
  const Header header_;
  Sink& sink_;
  // The next place in an array.
  std::int32_t row_;
  std::int32_t column_ = 0;
  // Where each triangle is first seen, or 0.
  std::int64_t first_line_below_ = 0;
  std::int64_t first_line_above_ = 0;
};

// Refuses a size line that the file or the memory cannot back.
template <class T>
void check_sizes(const Scanner& scanner, const Header& header, int ranks) {
  // A field takes at least a digit and a separator.
  const double least_bytes = static_cast<double>(header.stored) * header.fields_per_entry() * 2;
  if (const auto most_bytes = scanner.source().most_bytes();
      most_bytes && least_bytes > *most_bytes) {
    scanner.fail(
        fmt::format("the size line calls for {} entries, but the file is too short to "
                    "hold them",
                    header.stored));
  }
  const auto entries = static_cast<double>(header.expanded()) / ranks;
  if (const auto shortage = memory_shortage({static_cast<double>(header.rows) / ranks,
                                             static_cast<double>(header.cols) / ranks, entries,
                                             sizeof(T), Assembler<T>::scratch_bytes(entries)})) {
    scanner.fail(fmt::format("a {} x {} matrix with {} entries {}", header.rows, header.cols,
                             header.stored, *shortage));
  }
}

}  // namespace hetra::sparse
