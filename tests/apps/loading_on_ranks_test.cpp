// Ranks share the parsing of a matrix file. Each must get what it would by reading all of it.
#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <fmt/core.h>

#include <fstream>
#include <random>

#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

// Sums of its values are exact in any order. Its lines are untidy, so that runs begin anywhere.
std::string untidy_matrix(bool is_array, const std::string& kind, int n, const std::string& end) {
  std::mt19937 random(static_cast<unsigned>(n));
  std::string body;
  int stored = 0;
  const int skipped = kind.ends_with("skew-symmetric") ? 1 : 0;
  for (int column = 1; column <= n; ++column) {
    for (int row = kind.ends_with("general") ? 1 : column + skipped; row <= n; ++row) {
      for (auto copies = is_array ? 1 : random() % 3; copies > 0; --copies, ++stored) {
        body +=
            std::string(random() % 3, ' ') + (is_array ? "" : fmt::format("{} {} ", row, column));
        body += fmt::format("{}{}{}", random() % 99, kind.starts_with("complex") ? " 1" : "", end);
        if (random() % 5 == 0) body += (random() % 2 == 0 ? "% 1 1 1" : "") + end;
      }
    }
  }
  return fmt::format("\xef\xbb\xbf%%MatrixMarket matrix {0} {1}{2}{3} {3} {4}{2}{5}",
                     is_array ? "array" : "coordinate", kind, end, n,
                     is_array ? "" : std::to_string(stored), body.substr(0, body.rfind(end)));
}

sparse::Matrix own_rows_of(const Runtime& runtime, const std::string& name) {
  sparse::Matrix matrix = sparse::load_matrix(name, {runtime.rank(), runtime.ranks()});
  const auto keep_own_rows = [&](auto& csr) {
    const Box<1> own = blocks(Extent{csr.rows}, runtime.ranks())[runtime.rank()].box;
    REQUIRE(std::ssize(csr.starts) == csr.rows + 1);
    csr.starts = {csr.starts.begin() + own.lo[0], csr.starts.begin() + own.hi[0] + 1};
    csr.first_row = static_cast<std::int32_t>(own.lo[0]);
  };
  std::visit(keep_own_rows, matrix);
  return matrix;
}

TEST_CASE("ranks that share the parsing of a file get their rows, or the error with its line") {
  Runtime runtime;
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "a.mtx";
  const auto check = [&](const std::string& text) {
    std::ofstream(file) << text;
    CHECK((sparse::load_matrix(runtime, file) == own_rows_of(runtime, file)));
  };
  for (const bool is_array : {false, true}) {
    for (const std::string kind : {"real general", "complex symmetric", "integer skew-symmetric"}) {
      for (int n = 1; n < 12; ++n) {
        CAPTURE(is_array, kind, n);
        check(untidy_matrix(is_array, kind, n, std::array{"\n", "\r\n", "\r"}[n % 3]));
      }
    }
    std::ofstream(file) << untidy_matrix(is_array, "real general", 5, "\n")
                        << (is_array ? "\n1" : "\n1 1 1");
    CHECK_THROWS_WITH(sparse::load_matrix(runtime, file), contains("more entries"));
  }
  check(untidy_matrix(false, "real symmetric", 1200, "\r\n"));
  std::ofstream(file)
      << "%%MatrixMarket matrix coordinate real symmetric\n9 9 3\n9 1 1\n5 5 1\n1 9 1\n";
  CHECK_THROWS_WITH(sparse::load_matrix(runtime, file), contains("a.mtx:5: a second triangle"));
}

TEST_CASE("rank 0 deals out a compressed file, and one that the others do not see") {
  Runtime runtime;
  const TemporaryDirectory folder;
  // It takes several rounds.
  const char* const name = GENERATE("stencil27:20", "stencil5:1");
  const auto whole = std::get<0>(sparse::load_matrix(name));
  const std::string packed = folder.path() / "a.mtx.gz";
  sparse::write_matrix_market(packed, whole);
  CHECK((sparse::load_matrix(runtime, packed) == own_rows_of(runtime, name)));

  std::filesystem::resize_file(packed, std::filesystem::file_size(packed) - 12);
  CHECK_THROWS_AS(sparse::load_matrix(runtime, packed), FileError);
  CHECK_THROWS_WITH(sparse::load_matrix(runtime, packed), contains("cut short"));

  if (runtime.rank() == 0) sparse::write_matrix_market(folder.path() / "first.mtx", whole);
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  CHECK((sparse::load_matrix(runtime, "first.mtx") == own_rows_of(runtime, name)));
  std::filesystem::current_path(before);
}

TEST_CASE("a vector that was saved as a row is divided like a column") {
  Runtime runtime;
  const TemporaryDirectory folder;
  const std::string row = folder.path() / GENERATE("row.mtx", "row.mtx.gz");
  const std::string column = folder.path() / "column.mtx";
  const std::vector<double> values{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5};
  sparse::write_matrix_market<double>(row, values, 1, 11);
  sparse::write_matrix_market<double>(column, values, 11, 1);
  CHECK((sparse::load_vector(runtime, row) == own_rows_of(runtime, column)));
  CHECK((sparse::load_vector(runtime, column) == own_rows_of(runtime, column)));
  CHECK((sparse::load_matrix(runtime, row) == own_rows_of(runtime, row)));
}

}  // namespace
}  // namespace hetra::test
