#pragma once

#include <cstdint>

namespace hetra::bench {

void saxpy_by_hand(std::int64_t n, float a, const float* x, float* y);
void jacobi_by_hand(std::int64_t side, const float* u, float* v);
void horner_by_hand(std::int64_t n, const float* x, float* y);
void matvec_by_hand(std::int64_t n, const float* a, const float* x, float* y);
void window_by_hand(std::int64_t n, int width, const float* x, float* y);

}  // namespace hetra::bench
