// Hager's search for the column of the inverse with the largest sum, with Higham's last trial
// (1988) for the matrices that mislead it.
#include "condition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "elements.hpp"

namespace hetra::dense {

template <class T>
double estimate_condition(Runtime& runtime, Index order, double norm,
                          const std::function<void(const Matrix<T>&, bool)>& solve) {
  using Real = RealOf<T>;
  constexpr int most_steps = 5;
  if (!(norm >= 0)) throw UsageError(fmt::format("condition: the norm cannot be {}", norm));
  if (order == 0) return 1;
  const Matrix<T> column{runtime.buffer<T>(Extent{1, order})};
  std::vector<T> x(static_cast<std::size_t>(order));
  // Right-hand sides as small as the matrix keep the solutions in range.
  const auto scale = static_cast<Real>(std::clamp<double>(
      norm, std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon(), 1));
  // Returns how many times longer x has become.
  const auto apply_inverse = [&](bool is_adjoint) {
    const auto length = [&] {
      double sum = 0;
      for (const T element : x) sum += std::abs(element);
      return sum;
    };
    const double before = length();
    std::ranges::transform(x, runtime.host_view(hetra::overwrite(column.columns)).data(),
                           [scale](T element) { return scale * element; });
    solve(column, is_adjoint);
    std::ranges::copy(runtime.host_view(in(column.columns)), x.begin());
    const double growth = length() / before;
    return std::isnan(growth) ? INFINITY : growth;
  };

  std::ranges::fill(x, T{1});
  double best = apply_inverse(false);
  for (int step = 1; step < most_steps && std::isfinite(best); ++step) {
    for (T& element : x) element = element == T{} ? T{1} : element / std::abs(element);
    apply_inverse(true);
    const auto steepest =
        std::ranges::max_element(x, {}, [](T element) { return std::abs(element); });
    std::ranges::fill(x, T{});
    *steepest = 1;
    const double growth = apply_inverse(false);
    if (growth <= best) break;
    best = growth;
  }
  for (Index i = 0; i < order; ++i)
    x[i] = Real(i % 2 == 0 ? 1 : -1) * (1 + Real(i) / Real(std::max<Index>(1, order - 1)));
  best = std::max(best, apply_inverse(false));
  return std::isinf(best) ? best : best * (norm / scale);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                        \
  template double estimate_condition(Runtime&, Index, double, \
                                     const std::function<void(const Matrix<T>&, bool)>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_ELEMENT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::dense
