#include "loops_by_hand.hpp"

#include <cmath>

namespace hetra::bench::by_hand {
namespace {

void over_interior(Index n, const auto& update) {
#pragma omp parallel for
  for (Index i = 1; i < n - 1; ++i) {
#pragma omp simd
    for (Index at = i * n + 1; at < i * n + n - 1; ++at) update(at);
  }
}

double mean_around(const double* at, Index n) { return (at[-n] + at[n] + at[-1] + at[1]) / 4; }

}  // namespace

void smooth(Index n, const double* from, double* to) {
#pragma omp parallel for simd
  for (Index i = 1; i < n - 1; ++i) to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) / 4;
}

void jacobi(Index n, const double* from, double* to) {
  over_interior(n, [=](Index at) { to[at] = mean_around(from + at, n); });
}

void wave(Index n, const double* speed, const double* now, double* other) {
  over_interior(n, [=](Index at) {
    other[at] = 2 * now[at] - other[at] + speed[at] * (mean_around(now + at, n) - now[at]);
  });
  other[n / 2 * n + n / 2] += 0.01;
  for (Index i = 0; i < n; ++i) {
    other[i * n] = other[i * n + 1];
    other[i * n + n - 1] = other[i * n + n - 2];
  }
  for (Index j = 0; j < n; ++j) {
    other[j] = other[n + j];
    other[(n - 1) * n + j] = other[(n - 2) * n + j];
  }
}

void maxwell(Index n, double* ex, double* ey, double* hz) {
  over_interior(n, [=](Index at) { ey[at] -= 0.5 * (hz[at] - hz[at - n]); });
  over_interior(n, [=](Index at) { ex[at] -= 0.5 * (hz[at] - hz[at - 1]); });
  over_interior(n, [=](Index at) { hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]); });
}

void heat(Index n, const double* from, double* to) {
#pragma omp parallel for
  for (Index i = 1; i < n - 1; ++i) {
    for (Index j = 1; j < n - 1; ++j) {
      const Index row = (i * n + j) * n;
#pragma omp simd
      for (Index at = row + 1; at < row + n - 1; ++at) {
        to[at] = 0.4 * from[at] + 0.1 * (from[at - n * n] + from[at + n * n] + from[at - n] +
                                         from[at + n] + from[at - 1] + from[at + 1]);
      }
    }
  }
}

double jacobi_with_residual(Index n, const double* from, double* to) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (Index i = 1; i < n - 1; ++i) {
#pragma omp simd reduction(+ : sum)
    for (Index at = i * n + 1; at < i * n + n - 1; ++at) {
      const double mean = mean_around(from + at, n);
      to[at] = mean;
      sum += (mean - from[at]) * (mean - from[at]);
    }
  }
  return sum;
}

void sines(Index n, const double* from, double* to) {
  over_interior(n, [=](Index at) { to[at] = std::sin(mean_around(from + at, n)); });
}

}  // namespace hetra::bench::by_hand
