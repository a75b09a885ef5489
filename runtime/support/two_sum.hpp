#pragma once

#include <utility>

namespace hetra::detail {

// Knuth's: a + b as it is rounded, and the exact error of that.
template <class Real>
std::pair<Real, Real> two_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

}  // namespace hetra::detail
