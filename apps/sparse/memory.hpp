// Whether a matrix will fit, and allocation of its large arrays. Sizes are doubles, so that an
// absurd request cannot overflow into a plausible one.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hetra::sparse {

struct MemoryNeed {
  double rows;
  double cols;
  double entries;
  double value_bytes;
  double scratch_bytes = 0;  // held only while the matrix is built
};

// Says "needs ... but ..." if a CSR matrix and the vectors of a product with it would not fit.
std::optional<std::string> memory_shortage(const MemoryNeed& need);

void advise_huge_pages(void* data, std::size_t bytes);

// With small pages, the faults of filling a large array cost more than the filling.
template <class T>
void reserve_huge(std::vector<T>& vector, std::size_t size) {
  vector.reserve(size);
  advise_huge_pages(vector.data(), size * sizeof(T));
}

// For an array that several threads fill.
template <class T>
std::unique_ptr<T[]> uninitialised_huge(std::size_t size) {
  auto array = std::make_unique_for_overwrite<T[]>(size);
  advise_huge_pages(array.get(), size * sizeof(T));
  return array;
}

}  // namespace hetra::sparse
