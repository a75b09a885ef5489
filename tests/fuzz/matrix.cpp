#include <hetra/error.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <algorithm>

#include "harness.hpp"

namespace hetra::fuzz {
namespace {

template <class T>
void require_sound(const sparse::Csr<T>& matrix) {
  require(std::ssize(matrix.starts) == Index{matrix.rows} + 1);
  require(matrix.starts.back() == matrix.entries() && std::ranges::is_sorted(matrix.starts));
  for (std::int32_t row = 0; row < matrix.rows; ++row) {
    std::int32_t before = -1;
    for (Index entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      require(before < matrix.columns[entry] && matrix.columns[entry] < matrix.cols);
      before = matrix.columns[entry];
    }
  }
}

}  // namespace

void read(std::string_view bytes) try {
  std::visit([](const auto& matrix) { require_sound(matrix); },
             sparse::read_matrix_market(file_with(bytes)));
} catch (const FileError&) {
  return;
}

}  // namespace hetra::fuzz
