#include "division.hpp"

namespace hetra::sparse {

Division Division::even(Runtime& runtime, Index size) {
  if (runtime.ranks() == 1) return unknown(runtime, size);
  const Ownership<1> portions = blocks(Extent{size}, runtime.ranks());
  return {runtime, size, portions[runtime.rank()].box, portions};
}

Division Division::by_counts(Runtime& runtime, Index own_count) {
  if (runtime.ranks() == 1) return unknown(runtime, own_count);
  Ownership<1> portions;
  Index size = 0;
  for (int rank = 0; const Index count : runtime.all_gather(own_count)) {
    portions.push_back({{size, size + count}, rank++});
    size += count;
  }
  return {runtime, size, portions[runtime.rank()].box, portions};
}

std::string Division::first_of(std::string complaint) const {
  return portions.empty() ? complaint : apps::first_complaint(runtime, complaint);
}

}  // namespace hetra::sparse
