// The writer, and the reader's gzip and pipe input.
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <limits>
#include <vector>

#include "matrix_files.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using sparse::read_matrix_market;
using sparse::write_matrix_market;

const std::string small_text =
    "%%MatrixMarket matrix coordinate real general\n3 2 2\n1 2 0.1\n3 1 -2e+30\n";

sparse::Csr<double> small_matrix() { return make_csr(3, 2, {{{1, 2}, 0.1}, {{3, 1}, -2e30}}); }

std::string gzip(const std::string& text) {
  const TemporaryDirectory directory;
  const auto path = directory.path() / "text.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  REQUIRE(gzputs(file, text.c_str()) == std::ssize(text));
  REQUIRE(gzclose(file) == Z_OK);
  return contents(path);
}

// `bytes` must fit in the pipe's buffer.
sparse::Matrix read_through_pipe(const std::string& bytes) {
  struct Pipe {
    int ends[2]{-1, -1};
    ~Pipe() { close(ends[0]); }
  } channel;
  REQUIRE(pipe(channel.ends) == 0);
  REQUIRE(write(channel.ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  close(channel.ends[1]);
  return read_matrix_market(fmt::format("/dev/fd/{}", channel.ends[0]));
}

TEST_CASE("values are written in their shortest form") {
  const TemporaryDirectory directory;
  const auto path = directory.path() / "a.mtx";
  write_matrix_market(path, small_matrix());
  CHECK(contents(path) == small_text);

  write_matrix_market(path, make_csr<std::complex<float>>(1, 1, {{{1, 1}, {0.1F, -2}}}));
  CHECK(contents(path) == "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 0.1 -2\n");

  write_matrix_market<float>(path, std::vector<float>{0.1F, 0, 1.0F / 3}, 1, 3);
  CHECK(contents(path) == "%%MatrixMarket matrix array real general\n1 3\n0.1\n0\n0.33333334\n");
}

TEMPLATE_TEST_CASE("an array reads back exactly", "", float, double, std::complex<float>,
                   std::complex<double>) {
  using Real = decltype(std::real(TestType{}));
  using Limits = std::numeric_limits<Real>;
  using Read = std::conditional_t<std::is_same_v<TestType, Real>, double, std::complex<double>>;
  std::vector<TestType> values{Limits::max(),     Limits::denorm_min(), -Limits::infinity(),
                               Limits::epsilon(), Real{1} / 3,          Real{-7}};
  values.back() = std::sqrt(std::is_same_v<TestType, Real> ? -values.back() : values.back());

  const TemporaryDirectory directory;
  write_matrix_market<TestType>(directory.path() / "a.mtx", values, 2, 3);
  const auto matrix = std::get<sparse::Csr<Read>>(read_matrix_market(directory.path() / "a.mtx"));
  REQUIRE(matrix.starts == std::vector<std::int64_t>{0, 3, 6});
  for (int i = 0; i < 6; ++i) {
    CHECK(static_cast<TestType>(matrix.values[i % 2 * 3 + i / 2]) == values[i]);
  }
}

TEST_CASE("a large matrix reads back exactly, compressed if its name says so") {
  const TemporaryDirectory directory;
  const auto path = directory.path() / GENERATE("a.mtx", "a.mtx.gz");
  const sparse::Matrix matrix = sparse::load_matrix("rmat:11");
  write_matrix_market(path, std::get<sparse::Csr<double>>(matrix));
  CHECK(contents(path).starts_with("\x1f\x8b") == (path.extension() == ".gz"));
  CHECK((read_matrix_market(path) == matrix));
}

TEST_CASE("a write that cannot be done leaves the old file") {
  const TemporaryDirectory directory;
  const auto path = directory.path() / "a.mtx";
  write_matrix_market(path, small_matrix());

  auto broken = small_matrix();
  broken.columns[0] = 2;
  CHECK_THROWS_AS(write_matrix_market(path, broken), UsageError);
  CHECK_THROWS_AS(write_matrix_market(path, sparse::Csr<double>{2, 2}), UsageError);
  CHECK_THROWS_WITH(write_matrix_market<double>(path, broken.values, 2, 2),
                    contains("2 values do not make a 2 x 2 matrix"));
  CHECK_THROWS_AS(write_matrix_market(path / "below.mtx", small_matrix()), FileError);
  CHECK(contents(path) == small_text);
}

TEST_CASE("gzip is known by its content, in one member or several") {
  CHECK(read_text(gzip(small_text)) == small_matrix());
  CHECK(read_text(gzip(small_text.substr(0, 20)) + gzip(small_text.substr(20))) == small_matrix());
}

TEST_CASE("damaged gzip is refused") {
  std::string packed = gzip(small_text);
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK_THAT(refusal(packed.substr(0, size)), contains(": the gzip data is cut short"));
  }
  const std::size_t checksum = packed.size() - 8;
  packed[checksum] ^= 1;
  CHECK_THAT(refusal(packed), contains(": the gzip data is corrupt"));
}

TEST_CASE("a gzip file backs its size line only up to deflate's greatest ratio") {
  std::string text = "%%MatrixMarket matrix array real general\n1 500000\n";
  CHECK_THAT(refusal(gzip(text)), contains("2: the size line calls for 500000 entries"));
  for (int line = 0; line < 500000; ++line) text += "0\n";
  CHECK(read_text(gzip(text)).entries() == 500000);
}

TEST_CASE("a pipe is read") {
  CHECK(std::get<0>(read_through_pipe(small_text)) == small_matrix());
  CHECK(std::get<0>(read_through_pipe(gzip(small_text))) == small_matrix());
  CHECK_THROWS_WITH(
      read_through_pipe("%%MatrixMarket matrix coordinate real general\n9 9 1000000000000000\n"),
      contains(":2: a 9 x 9 matrix with 1000000000000000 entries needs 28.0 PB of memory"));
}

}  // namespace
}  // namespace hetra::test
