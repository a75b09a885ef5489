// What a file says about itself before its entries: the banner and the size line.
#pragma once

#include <cstdint>

#include "matrix_market/scanner.hpp"
#include "share.hpp"

namespace hetra::sparse {

enum class Object : std::uint8_t { matrix, vector };
enum class Format : std::uint8_t { coordinate, array };
enum class Field : std::uint8_t { real, integer, pattern, complex };
enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct Header {
  Object object = Object::matrix;
  Format format = Format::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int32_t rows = 0;
  std::int32_t cols = 0;
  std::int64_t stored = 0;  // the entries in the file, one to a line
  bool is_turned = false;   // its one row is read as a column

  // Of the matrix that is made of it.
  std::int32_t made_rows() const { return is_turned ? cols : rows; }
  std::int32_t made_cols() const { return is_turned ? rows : cols; }
  int fields_per_entry() const;
  // An upper bound on the entries once symmetry is expanded.
  std::int64_t expanded() const { return symmetry == Symmetry::general ? stored : 2 * stored; }
};

// Leaves the scanner on the size line.
Header read_header(Scanner& scanner, OneRow one_row);

}  // namespace hetra::sparse
