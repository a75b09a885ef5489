#include <hetra/sparse/load.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "matrix_files.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using Csr = sparse::Csr<double>;

Csr generate(const std::string& name) { return std::get<Csr>(sparse::load_matrix(name)); }

Csr transposed(const Csr& matrix) {
  Entries<double> entries;
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    for (Index at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      entries[{matrix.columns[at] + 1, row + 1}] = matrix.values[at];
    }
  }
  return make_csr(matrix.cols, matrix.rows, entries);
}

// By how much the diagonal exceeds the magnitudes of the rest of its row.
double dominance(const Csr& matrix, std::int32_t row) {
  double excess = 0;
  for (Index at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
    excess += matrix.columns[at] == row ? matrix.values[at] : -std::abs(matrix.values[at]);
  }
  return excess;
}

std::uint64_t fingerprint(const Csr& matrix) {
  std::uint64_t sum = 0;
  for (const std::int64_t start : matrix.starts) sum = sum * 31 + start;
  for (const std::int32_t column : matrix.columns) sum = sum * 31 + column;
  for (const double value : matrix.values) sum = sum * 31 + std::bit_cast<std::uint64_t>(value);
  return sum;
}

TEST_CASE("generated matrices are well formed, and their values vary") {
  const auto [name, rows] = GENERATE(table<std::string, std::int32_t>({{"stencil5:1", 1},
                                                                       {"stencil5:7", 49},
                                                                       {"stencil27:1", 1},
                                                                       {"stencil27:2", 8},
                                                                       {"stencil27:5", 125},
                                                                       {"rmat:1", 2},
                                                                       {"rmat:7", 128},
                                                                       {"random:9", 9},
                                                                       {"spd:9", 9}}));
  const Csr matrix = generate(name);
  CHECK(matrix.rows == rows);
  CHECK(matrix.cols == rows);
  // Transposing twice sorts the rows and drops duplicates and columns out of range.
  CHECK(transposed(transposed(matrix)) == matrix);
  CHECK(std::ssize(std::set(matrix.values.begin(), matrix.values.end())) > matrix.entries() / 2);
}

TEST_CASE("generated matrices are the same on every platform") {
  CHECK(fingerprint(generate("stencil5:6")) == 0x95543ff29bb8c688U);
  CHECK(fingerprint(generate("stencil27:4")) == 0x5834ace644c75e60U);
  CHECK(fingerprint(generate("rmat:6")) == 0xb92e57956dde8a8bU);
  CHECK(fingerprint(generate("random:5")) == 0x275eeb61b3e2eecdU);
  CHECK(fingerprint(generate("spd:5")) == 0xafca34be45e7f2cdU);
}

// With a connected grid, this proves them positive definite.
TEST_CASE("stencils are symmetric, and strictly dominant only at the boundary") {
  const auto [name, points, entries, interior] = GENERATE(table<std::string, Index, Index, int>(
      {{"stencil5:6", 5, 5 * 36 - 4 * 6, 4 * 4}, {"stencil27:5", 27, 13 * 13 * 13, 3 * 3 * 3}}));
  const Csr matrix = generate(name);
  CHECK(matrix.entries() == entries);
  CHECK(transposed(matrix) == matrix);
  int full_rows = 0;
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    if (matrix.starts[row + 1] - matrix.starts[row] == points) {
      ++full_rows;
      CHECK(dominance(matrix, row) == 0);
    } else {
      CHECK(dominance(matrix, row) > 0);
    }
  }
  CHECK(full_rows == interior);
}

TEST_CASE("rmat has 16 edges a vertex, in Graph500's proportions") {
  const Csr matrix = generate(GENERATE("rmat:12", "rmat:13"));
  // Weights have a mean of 1, so their sum counts edges, duplicates included.
  double shares[2][2]{};
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    for (Index at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      shares[2 * row / matrix.rows][2 * matrix.columns[at] / matrix.cols] +=
          matrix.values[at] / (16 * matrix.rows);
    }
  }
  CHECK(std::abs(shares[0][0] - 0.57) < 0.01);
  CHECK(std::abs(shares[0][1] - 0.19) < 0.01);
  CHECK(std::abs(shares[1][0] - 0.19) < 0.01);
  CHECK(std::abs(shares[1][1] - 0.05) < 0.01);
  CHECK(matrix.starts[1] > 40 * matrix.entries() / matrix.rows);
}

TEST_CASE("random is dense and general, and spd is dense and positive definite") {
  const Csr general = generate("random:20");
  CHECK(general.entries() == 400);
  CHECK(transposed(general) != general);
  CHECK(std::ranges::all_of(general.values, [](double value) { return std::abs(value) <= 1; }));

  const Csr spd = generate("spd:20");
  CHECK(spd.entries() == 400);
  CHECK(transposed(spd) == spd);
  for (std::int32_t row = 0; row < spd.rows; ++row) CHECK(dominance(spd, row) > 0);
}

TEST_CASE("a bad generator is refused with the cause") {
  const auto [name, cause] = GENERATE(table<std::string, std::string>({
      {"stencil5", "expected stencil5:N, where N is a whole number from 1 to 46340"},
      {"stencil5:", "expected stencil5:N"},
      {"stencil5:0", "expected stencil5:N"},
      {"stencil5:-3", "expected stencil5:N"},
      {"stencil5:1e3", "expected stencil5:N"},
      {"stencil27:1291", "expected stencil27:N, where N is a whole number from 1 to 1290"},
      {"rmat:31", "expected rmat:S, where S is a whole number from 1 to 30"},
      {"random:99999999999999999999", "expected random:N"},
      {"spd:2147483647", "the matrix needs 55.3 EB of memory"},
      {"stencil7:10",
       "no such file or generator; the generators are stencil5:N, stencil27:N, rmat:S, random:N, "
       "spd:N"},
  }));
  CHECK_THROWS_AS(sparse::load_matrix(name), UsageError);
  CHECK_THROWS_WITH(sparse::load_matrix(name), contains(name + ": " + cause));
}

TEST_CASE("any other name is a file") {
  const TemporaryDirectory directory;
  const std::string path = directory.path() / "run:12";
  sparse::write_matrix_market(path, generate("spd:3"));
  CHECK(generate(path) == generate("spd:3"));
  CHECK_THROWS_AS(sparse::load_matrix(path + ".mtx"), FileError);
}

}  // namespace
}  // namespace hetra::test
