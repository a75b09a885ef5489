// One step of each time loop of bench/loops, as an OpenMP programmer would write it. A grid has `n`
// points along each axis, of which the outermost are not computed.
#pragma once

#include <hetra/box.hpp>

namespace hetra::bench::by_hand {

void smooth(Index n, const double* from, double* to);
void jacobi(Index n, const double* from, double* to);
// With a source in the middle, and reflecting walls.
void wave(Index n, const double* speed, const double* now, double* other);
void maxwell(Index n, double* ex, double* ey, double* hz);
void heat(Index n, const double* from, double* to);
// Returns the sum of the squares of the changes.
double jacobi_with_residual(Index n, const double* from, double* to);
void sines(Index n, const double* from, double* to);

}  // namespace hetra::bench::by_hand
