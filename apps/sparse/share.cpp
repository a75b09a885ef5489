#include "share.hpp"

#include <utility>

#include "available_memory.hpp"

namespace hetra::sparse {

Matrix with_all_rows(Matrix matrix) {
  const auto pad = [](auto& csr) {
    const auto count = static_cast<std::size_t>(csr.rows) + 1;
    if (csr.starts.size() == count) return;
    if (const auto shortage = apps::shortage_of(static_cast<double>(count) * sizeof(std::int64_t)))
      throw UsageError("a share, which has a start for every row, " + *shortage);
    csr.starts.reserve(count);
    csr.starts.insert(csr.starts.begin(), std::exchange(csr.first_row, 0), 0);
    csr.starts.resize(count, csr.entries());
  };
  std::visit(pad, matrix);
  return matrix;
}

}  // namespace hetra::sparse
