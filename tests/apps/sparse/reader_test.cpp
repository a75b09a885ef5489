#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <vector>

#include "matrix_files.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using namespace std::string_literals;
using Complex = std::complex<double>;

std::string banner(const std::string& kind) { return "%%MatrixMarket matrix " + kind + "\n"; }
std::string general(const std::string& body) { return banner("coordinate real general") + body; }

TEST_CASE("coordinates are sorted, duplicates summed and zeros kept") {
  const auto matrix = read_text(general("4 5 5\n3 5 1.5\n1 2 0\n3 1 -2\n3 5 0.25\n1 1 7\n"));
  CHECK(matrix.rows == 4);
  CHECK(matrix.cols == 5);
  CHECK(matrix.entries() == 4);
  CHECK(matrix.starts == std::vector<std::int64_t>{0, 2, 2, 4, 4});
  CHECK(matrix.columns == std::vector<std::int32_t>{0, 1, 0, 4});
  CHECK(matrix.values == std::vector<double>{7, 0, -2, 1.75});
}

TEST_CASE("every field is read") {
  CHECK(read_text(banner("coordinate double general") + "1 1 1\n1 1 .5\n").values[0] == 0.5);
  CHECK(read_text(banner("coordinate unsigned-integer general") + "1 1 1\n1 1 5\n").values[0] == 5);
  CHECK(read_text(banner("coordinate pattern general") + "2 2 3\n1 2\n2 1\n1 2\n") ==
        make_csr(2, 2, {{{1, 2}, 2}, {{2, 1}, 1}}));
  CHECK(read_text<Complex>(banner("coordinate complex general") + "1 2 1\n1 2 3 -4\n") ==
        make_csr<Complex>(1, 2, {{{1, 2}, {3, -4}}}));
  CHECK(read_text(banner("array integer general") +
                  "1 8\n-3\n+4\n2.0\n1200e-2\n0.05D2\n12345678\n-123456789012345\n"
                  "100000000000000000000\n")
            .values == std::vector<double>{-3, 4, 2, 12, 5, 12345678, -123456789012345, 1e20});
}

TEST_CASE("symmetry is expanded from either triangle") {
  const auto expected =
      make_csr(3, 3, {{{1, 1}, 1}, {{1, 2}, 2}, {{2, 1}, 2}, {{2, 3}, 3}, {{3, 2}, 3}});
  const std::string head = banner("coordinate real symmetric");
  CHECK(read_text(head + "3 3 3\n1 1 1\n2 1 2\n3 2 3\n") == expected);
  CHECK(read_text(head + "3 3 3\n1 1 1\n1 2 2\n2 3 3\n") == expected);
  CHECK(read_text(head + "3 3 3\n1 1 1\n2 1 2\n2 3 3\n") == expected);
  CHECK(read_text(head + "3 3 4\n1 1 1\n2 1 2\n3 2 1\n3 2 2\n") == expected);
  CHECK(read_text(banner("coordinate real hermitian") + "3 3 3\n1 1 1\n2 1 2\n3 2 3\n") ==
        expected);
  CHECK(read_text(banner("coordinate real skew-symmetric") + "2 2 2\n2 1 5\n2 2 0\n") ==
        make_csr(2, 2, {{{1, 2}, -5}, {{2, 1}, 5}, {{2, 2}, 0}}));
}

TEST_CASE("a complex entry is mirrored as its symmetry says") {
  const auto image = [](const std::string& symmetry) {
    return read_text<Complex>(banner("coordinate complex " + symmetry) + "2 2 1\n2 1 3 4\n").values;
  };
  CHECK(image("symmetric") == std::vector<Complex>{{3, 4}, {3, 4}});
  CHECK(image("hermitian") == std::vector<Complex>{{3, -4}, {3, 4}});
  CHECK(image("skew-symmetric") == std::vector<Complex>{{-3, -4}, {3, 4}});
  CHECK(refusal(banner("coordinate complex hermitian") + "1 1 1\n1 1 2 1e-17\n") == "accepted");
}

TEST_CASE("arrays are read by columns") {
  CHECK(read_text(banner("array real general") + "2 3\n1\n2\n3\n0\n5\n6\n").values ==
        std::vector<double>{1, 3, 5, 2, 0, 6});
  CHECK(read_text(banner("array real symmetric") + "3 3\n1\n2\n3\n4\n5\n6\n").values ==
        std::vector<double>{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(
      read_text(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n") ==
      make_csr(3, 3,
               {{{1, 2}, -1}, {{1, 3}, -2}, {{2, 1}, 1}, {{2, 3}, -3}, {{3, 1}, 2}, {{3, 2}, 3}}));
  CHECK(read_text<Complex>(banner("array complex hermitian") + "2 2\n1 0\n2 3\n4 0\n").values ==
        std::vector<Complex>{1, {2, -3}, {2, 3}, 4});
}

TEST_CASE("a vector becomes one column") {
  const auto dense = make_csr(2, 1, {{{1, 1}, 4}, {{2, 1}, 5}});
  CHECK(read_text("%%MatrixMarket vector array real general\n2\n4\n5\n") == dense);
  CHECK(read_text("%%MatrixMarket vector array real\n2 1\n4\n5\n") == dense);
  CHECK(read_text("%%MatrixMarket vector coordinate real general\n3 1\n2 7\n") ==
        make_csr(3, 1, {{{2, 1}, 7}}));
}

TEST_CASE("a matrix may be empty or very wide") {
  CHECK(read_text(general("0 0 0\n")) == sparse::Csr<double>{});
  CHECK(read_text(general("3 2 0\n")) == make_csr(3, 2, {}));
  CHECK(read_text(banner("array real general") + "0 3\n") == make_csr(0, 3, {}));
  CHECK(read_text(banner("array real skew-symmetric") + "1 1\n") == make_csr(1, 1, {}));
  CHECK(read_text(general("1 100000001 3\n1 100000001 1\n1 12345678 2\n1 1234567 3\n")).columns ==
        std::vector<std::int32_t>{1234566, 12345677, 100000000});
}

TEST_CASE("files as people save them read like clean ones") {
  const std::string text = GENERATE(
      "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 2 150\r\n2 1 -0.25\r\n"s,
      "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 2 150\r2 1 -0.25\r"s,
      "%matrixmarket  MATRIX\tCoordinate Real GENERAL \n2 2 2\n1 2 150\n2 1 -0.25"s,
      "\xef\xbb\xbf" + general("2 2 2\n1 2 150\n2 1 -0.25\n"),
      "\n% MatrixMarket file\n  " + general("\n%\n2 2 2\n \n1 2 150\n % \xe9\n2 1 -0.25\n\n% end"),
      general("\t2\t2\t2\t\n  1   2\t150  \n\t2 1 -0.25\t\n"),
      general("2 2 2 % sizes\n1 2 150 % first\n2 1 -0.25\n"),
      general("+2 +2 +2\n+1 +2 +1.5D+02\n02 001 -.25d0\n"),
      general("2.0 2. 2e0\n1.0e+00 2.000000000000000000e+00 150.\n20e-1 0.1E1 -25E-2\n"));
  CAPTURE(text);
  CHECK(read_text(text) == make_csr(2, 2, {{{1, 2}, 150}, {{2, 1}, -0.25}}));
}

TEST_CASE("values keep their extremes") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto values =
      read_text(banner("array real general") + "1 6\nInf\n-infinity\nNaN\n1e-999\n5e-324\n-0.0\n")
          .values;
  CHECK(values[0] == infinity);
  CHECK(values[1] == -infinity);
  CHECK(std::isnan(values[2]));
  CHECK(values[3] == 0);
  CHECK(values[4] == std::numeric_limits<double>::denorm_min());
  CHECK(std::signbit(values[5]));
}

// Each pair is a file and the start of its message.
void check_refusals(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, message] : cases) {
    CAPTURE(text);
    CHECK(refusal(text).substr(0, message.size()) == message);
  }
}

TEST_CASE("a bad banner is refused") {
  check_refusals({
      {"", "1: the file is empty"},
      {"\n% note\n", "2: the file ends without a banner"},
      {"% note\n2 2 1\n", "2: expected a banner such as"},
      {"%%MatrixMarket\xc2\xa0matrix array real general\n1 1\n1\n", "1: expected a banner"},
      {"\xff\xfe%\0%\0M\0\n\0"s, "1: this is not plain text"},
      {"a/a.mtx\0\0\0ustar\0"s + general("1 1 0\n"), "1: this is not plain text"},
      {"%%MatrixMarket tensor array real general\n", "1: the banner's object is \"tensor\""},
      {banner("sparse real general"),
       "1: the banner's format is \"sparse\"; expected one of coordinate, array"},
      {banner("array quad general"), "1: the banner's field is \"quad\""},
      {banner("array real"), "1: the banner's symmetry is missing"},
      {"%%MatrixMarket vector array real symmetric\n", "1: the banner's symmetry is \"symmetric\""},
      {banner("array real general rowmajor"), "1: unexpected \"rowmajor\" after the banner"},
      {banner("array pattern general"), "1: an array cannot be a pattern"},
      {banner("coordinate pattern skew-symmetric"), "1: a pattern has no signs"},
  });
}

TEST_CASE("a bad size line is refused") {
  check_refusals({
      {general("% note\n"), "2: the file ends before its size line"},
      {general("2 2\n"), "2: the number of entries is missing"},
      {general("2 2 0 0\n"), "2: unexpected \"0\" after the sizes"},
      {banner("array real general") + "1 1 1\n", "2: unexpected \"1\" after the sizes"},
      {general("-2 2 0\n"), "2: the number of rows \"-2\" is outside the range 0 to 2147483647"},
      {general("2 2147483648 0\n"), "2: the number of columns \"2147483648\" is outside"},
      {general("2 2 18446744073709551617\n"), "2: the number of entries \"18446744073709551617\""},
      {general("2.5 2 0\n"), "2: the number of rows \"2.5\" is not a whole number"},
      {banner("coordinate real symmetric") + "4 3 0\n",
       "2: the banner's symmetry needs a square matrix, not 4 x 3"},
      {general("9 9 1000\n1 1 1\n"), "2: the size line calls for 1000 entries, but the file is"},
      {banner("array real general") + "2147483647 2147483647\n",
       "2: the size line calls for 4611686014132420609 entries"},
  });
}

TEST_CASE("a bad entry is refused") {
  const auto entry = [](const std::string& line) { return general("2 3 1\n" + line + "\n"); };
  const std::string integer = banner("array integer general") + "1 1\n";
  check_refusals({
      {general("2 2 2\n1 1 1\n"), "3: the file ends after 1 of the 2 entries"},
      {general("2 2 1\n1 1 1\n\n2 2 1\n"), "5: more entries than the 1 that the size line"},
      {entry("0 1 1"), "3: the row index \"0\" is outside the range 1 to 2"},
      {entry("1 4 1"), "3: the column index \"4\" is outside the range 1 to 3"},
      {entry("4294967297 1 1"), "3: the row index \"4294967297\" is outside"},
      {entry("1.00000000000000000001 1 1"), "3: the row index \"1.00000000000000000001\" is not a"},
      {entry("1 2.5"), "3: the column index \"2.5\" is not a whole number"},
      {entry("1"), "3: the column index is missing"},
      {entry("1 1 % 1"), "3: the value is missing"},
      {entry("1 1 1 2"), "3: unexpected \"2\"; the banner calls for 3 fields on a line"},
      {entry("1 1 1,5"), "3: the value \"1,5\" is not a number; write a decimal point"},
      {entry("1,1,1"), "3: the row index \"1,1,1\" is not a number"},
      {entry("1 1 1e999"), "3: the value \"1e999\" is too large for double precision"},
      {entry("1 1 -1D999"), "3: the value \"-1D999\" is too large"},
      {entry("1 1 1\0\x1b"s), R"(3: the value "1\x00\x1b" is not a number)"},
      {entry("1 1 " + std::string(999, 'x')),
       "3: the value \"" + std::string(40, 'x') + "...\" is"},
      {integer + "1.5\n", "3: the value \"1.5\" is not a whole number"},
      {integer + "1e-999\n", "3: the value \"1e-999\" is not a whole number"},
      {integer + "nan\n", "3: the value \"nan\" is not a whole number"},
      {integer + "-\n", "3: the value \"-\" is not a number"},
      {banner("coordinate pattern general") + "1 1 1\n1 1 5\n", "3: unexpected \"5\""},
      {banner("array real general") + "2 2\n1 2\n3 4\n", "3: unexpected \"2\""},
      {banner("array complex general") + "1 1\n1\n", "3: the imaginary part is missing"},
  });
}

TEST_CASE("a number is never read in part") {
  const std::string value = GENERATE("1.5x", "1.2.3", "1e", "1e+", "1d", "0x10", "1-2", "50%",
                                     "+-1", "++1", "+", ".", "1/2", "1_000", "infinite");
  CHECK(refusal(general("1 1 1\n1 1 " + value)) ==
        "3: the value \"" + value + "\" is not a number");
}

TEST_CASE("entries that contradict the symmetry are refused") {
  check_refusals({
      {banner("coordinate real symmetric") + "3 3 3\n3 1 1\n2 2 1\n1 3 1\n",
       "5: a second triangle starts here, and both (1, 3) and (3, 1) are given"},
      {banner("coordinate real skew-symmetric") + "2 2 1\n2 2 1\n",
       "3: the diagonal of a skew-symmetric matrix must be zero"},
      {banner("array complex hermitian") + "1 1\n1 0.001\n",
       "3: the diagonal of a hermitian matrix must be real"},
      {banner("array real symmetric") + "2 2\n1\n2\n2\n3\n", "6: more entries than the 3"},
  });
}

TEST_CASE("what is not a readable file is refused") {
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(sparse::read_matrix_market(directory.path()), contains("Is a directory"));
  CHECK_THROWS_WITH(sparse::read_matrix_market(directory.path() / "absent.mtx"),
                    contains("absent.mtx: No such file"));
}

TEST_CASE("lines are counted across the blocks of a long file") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  // One of the three offsets puts the end of a block between CR and LF.
  std::string text = banner("array real general");
  text += std::string(GENERATE(0, 1, 2), ' ') + "200000 1\n";
  for (int line = 1; line < 200000; ++line) text += "7" + end;
  CHECK(refusal(text + "x") == "200002: the value \"x\" is not a number");
  CHECK((read_text(text + "7").values == std::vector<double>(200000, 7)));
}

TEST_CASE("a line may take 256 KiB") {
  const auto with_comment = [](std::size_t bytes) {
    return general(std::string(bytes - 1, '%') + "\n1 1 0\n");
  };
  CHECK(refusal(with_comment(256 << 10)) == "accepted");
  CHECK(refusal(with_comment((256 << 10) + 1)) == "2: the line is longer than 256 KiB");
}

TEST_CASE("shuffled entries are summed in the order of the file") {
  struct Shape {
    std::int32_t rows, cols, lines;
    bool symmetric;
  };
  // Short rows, rows long enough for each number of radix passes, and heavy duplicates.
  const auto shape = GENERATE(Shape{9001, 9001, 80000, false}, Shape{3001, 3001, 40000, true},
                              Shape{50, 100, 5000, false}, Shape{7, 20000, 5000, false},
                              Shape{3, 20000000, 5000, false}, Shape{200, 200, 200000, true},
                              Shape{1, 1, 100000, false});
  CAPTURE(shape.rows, shape.cols);
  std::mt19937 random(1);
  std::string text =
      banner(shape.symmetric ? "coordinate real symmetric" : "coordinate real general");
  text += fmt::format("{} {} {}\n", shape.rows, shape.cols, shape.lines);
  Entries<double> entries;
  for (int line = 0; line < shape.lines; ++line) {
    auto row = static_cast<std::int32_t>(random() % shape.rows + 1);
    auto column = static_cast<std::int32_t>(random() % shape.cols + 1);
    if (shape.symmetric && row < column) std::swap(row, column);
    const double value = static_cast<double>(random()) / 7;
    text += fmt::format("{} {} {}\n", row, column, value);
    entries[{row, column}] += value;
    if (shape.symmetric && row != column) entries[{column, row}] += value;
  }
  CHECK((read_text(text) == make_csr(shape.rows, shape.cols, entries)));
}

// The 2-norm of A x, for x[i] = 1 + (i mod 7) / 8.
template <class T>
double product_norm(const sparse::Csr<T>& matrix) {
  double squares = 0;
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    T sum{};
    for (Index at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      sum += matrix.values[at] * (1 + (matrix.columns[at] % 7) / 8.0);
    }
    squares += std::norm(sum);
  }
  return std::sqrt(squares);
}

void check_sample(const std::filesystem::path& folder, const std::string& table_row) {
  std::string name, rows, cols, entries, skipped, norm;
  std::istringstream(table_row) >> name >> rows >> cols >> entries >> skipped >> skipped >>
      skipped >> norm;
  CAPTURE(name);
  if (norm == "refused") {
    CHECK_THROWS_WITH(sparse::read_matrix_market(folder / name), contains(name + ":"));
    CHECK(std::filesystem::exists(folder / name));
    return;
  }
  std::visit(
      [&](const auto& matrix) {
        CHECK(matrix.rows == std::stol(rows));
        CHECK(matrix.cols == std::stol(cols));
        CHECK(matrix.entries() == std::stol(entries));
        CHECK(std::abs(product_norm(matrix) - std::stod(norm)) <= 1e-12 * std::stod(norm));
      },
      sparse::read_matrix_market(folder / name));
}

TEST_CASE("public matrices give their expected results", "[.][samples]") {
  constexpr int skipped = 77;
  const char* folder = std::getenv("HETRA_TEST_MATRICES");
  if (folder == nullptr || *folder == '\0') std::exit(skipped);

  std::ifstream table(std::filesystem::path(folder) / "expected.tsv");
  std::string row;
  REQUIRE(std::getline(table, row));
  while (std::getline(table, row)) check_sample(folder, row);
}

}  // namespace
}  // namespace hetra::test
