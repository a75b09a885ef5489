#include "solvers/projection.hpp"

#include <algorithm>

#include "numbers.hpp"

namespace hetra::sparse {

// In blocks, whose part of the basis is still in the cache when the sums need it.
template <Scalar T>
void project_blocks(Box<1> chunk, int subtracted, int compared, View<const T> weights,
                    View<const T, 2> basis, View<T> w, View<T> sums) {
  constexpr Index block = 8192 / sizeof(T);
  for (Index first = chunk.lo[0]; first < chunk.hi[0]; first += block) {
    const Index size = std::min(block, chunk.hi[0] - first);
    T* const part = &w[first];
    for (int row = 0; row < subtracted; ++row) {
      const T weight = weights[row];
      const T* const from = &basis(row, first);
      for (Index i = 0; i < size; ++i) part[i] -= weight * from[i];
    }
    for (int row = 0; row <= compared; ++row) {
      const T* const other = row < compared ? &basis(row, first) : part;
      sums[row] += k::sum(0, size, [&](Index i) { return conjugate(other[i]) * part[i]; });
    }
  }
}

#define INSTANTIATE(T) \
  template void project_blocks(Box<1>, int, int, View<const T>, View<const T, 2>, View<T>, View<T>);
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
