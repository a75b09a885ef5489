// Ranks share the parsing of a matrix file. Each must get what it would by reading all of it.
#include <hetra/runtime.hpp>
#include <hetra/sparse/load.hpp>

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

TEST_CASE("ranks that share the parsing of a file get their rows, or the error with its line") {
  Runtime runtime;
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "a.mtx";
  const auto check = [&](const std::string& text) {
    std::ofstream(file) << text;
    sparse::Matrix expected = sparse::load_matrix(file, {runtime.rank(), runtime.ranks()});
    const auto keep_own_rows = [&](auto& csr) {
      const Box<1> own = blocks(Extent{csr.rows}, runtime.ranks())[runtime.rank()].box;
      REQUIRE(std::ssize(csr.starts) == csr.rows + 1);
      csr.starts = {csr.starts.begin() + own.lo[0], csr.starts.begin() + own.hi[0] + 1};
      csr.first_row = static_cast<std::int32_t>(own.lo[0]);
    };
    std::visit(keep_own_rows, expected);
    CHECK((sparse::load_matrix(runtime, file) == expected));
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

}  // namespace
}  // namespace hetra::test
