#include "by_hand.hpp"

namespace hetra::bench {

void saxpy_by_hand(std::int64_t n, float a, const float* __restrict x, float* __restrict y) {
  for (std::int64_t i = 0; i < n; ++i) y[i] = a * x[i] + y[i];
}

void jacobi_by_hand(std::int64_t side, const float* __restrict u, float* __restrict v) {
  for (std::int64_t i = 1; i < side - 1; ++i) {
    for (std::int64_t at = i * side + 1; at < (i + 1) * side - 1; ++at) {
      v[at] = 0.25F * (u[at - side] + u[at + side] + u[at - 1] + u[at + 1]);
    }
  }
}

void horner_by_hand(std::int64_t n, const float* __restrict x, float* __restrict y) {
  for (std::int64_t i = 0; i < n; ++i) {
    float sum = 1;
    for (int step = 0; step < 16; ++step) sum = sum * x[i] + 0.5F;
    y[i] = sum;
  }
}

void matvec_by_hand(std::int64_t n, const float* __restrict a, const float* __restrict x,
                    float* __restrict y) {
  for (std::int64_t i = 0; i < n; ++i) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t j = 0; j < n; ++j) sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

void window_by_hand(std::int64_t n, int width, const float* __restrict x, float* __restrict y) {
  for (std::int64_t i = 0; i < n; ++i) {
    float sum = 0;
    for (std::int64_t j = i; j < i + width; ++j) sum += x[j];
    y[i] = sum;
  }
}

}  // namespace hetra::bench
