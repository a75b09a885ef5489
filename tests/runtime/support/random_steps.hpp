// A time loop whose step is drawn at random. Its numbers are integers, so every device and every
// pass has to give exactly the same ones.
#pragma once

#include <hetra/hetra.hpp>

namespace hetra::test {

// All that the program sees, which is values and whether its tasks failed. With several ranks, its
// grids are distributed in one of a few ways.
std::vector<std::int64_t> run_random_steps(Runtime& runtime, std::uint64_t seed, int steps);

}  // namespace hetra::test
