// This is compiled here because a program's -ffast-math would remove the compensation.
#include <hetra/detail/reducing_loop.hpp>

#include <cmath>

#include "support/two_sum.hpp"

namespace hetra::detail {

template <class Real>
BlockSums<Real>::BlockSums(Real* copy, Index elements, Index parts)
    : copy_(copy), parts_(parts), terms_(static_cast<std::size_t>(elements)) {}

template <class Real>
void BlockSums<Real>::mark_full(Index element) {
  full_.push_back(element);
}

template <class Real>
void BlockSums<Real>::move_marked() {
  moved_.resize(terms_.size() * static_cast<std::size_t>(parts_));
  for (const Index element : full_) {
    terms_[static_cast<std::size_t>(element)] = 0;
    for (Index at = element * parts_; at < (element + 1) * parts_; ++at) {
      Real& moved = moved_[static_cast<std::size_t>(at)];
      const auto [sum, error] = two_sum(moved, copy_[at]);
      moved = sum;
      copy_[at] = std::isfinite(sum) ? error : 0;
    }
  }
  full_.clear();
}

template <class Real>
void BlockSums<Real>::finish() {
  for (std::size_t at = 0; at < moved_.size(); ++at) copy_[at] += moved_[at];
}

template class BlockSums<float>;
template class BlockSums<double>;

}  // namespace hetra::detail
