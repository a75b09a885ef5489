// A body for each way of reaching memory that gets passes of its own on a GPU.
#pragma once

#include <hetra/k.hpp>

namespace hetra::test::gpu_samples {

inline constexpr auto stencil = [](auto i, auto j, auto u, auto v) {
  v(i, j) = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
};

inline constexpr auto transpose = [](auto i, auto j, auto a, auto b) { b(i, j) = a(j, i); };

inline constexpr auto by_columns = [](auto i, auto j, auto a, auto b) { b(j, i) = 2 * a(j, i); };

inline constexpr auto matmul = [](auto i, auto j, auto a, auto b, auto c) {
  auto sum = k::var(i, 0.0);
  k::loop(0, a.extent(1), [&](auto l) { sum += a(i, l) * b(l, j); });
  c(i, j) = sum;
};

inline constexpr auto matvec = [](auto i, auto a, auto x, auto y) {
  y[i] = k::sum(0, x.size(), [&](auto j) { return a(i, j) * x[j]; });
};

}  // namespace hetra::test::gpu_samples
