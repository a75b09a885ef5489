// Tiling changes no bit, whichever products the compiler fuses. This file is optimised, as a user's
// is.
#include "language/settings.hpp"

namespace hetra::test {
namespace {

constexpr Kernel scatter_values{"scatter",
                                [](auto i, auto j, auto u) { u(i, j) = k::random(1, i, j); }};

constexpr Kernel rusanov_step{
    "rusanov", [](auto i, auto j, auto u, auto v) {
      const auto flux = [&](auto left, auto right) {
        return 0.5 * (0.3 * left * left + 0.3 * right * right) -
               0.7 * k::max(k::abs(left), k::abs(right)) * (right - left);
      };
      v(i, j) = u(i, j) - 0.3 * (flux(u(i, j), u(i, j + 1)) - flux(u(i, j - 1), u(i, j)));
    }};

constexpr Kernel branching_step{"branching", [](auto i, auto j, auto u, auto v) {
                                  const auto product = 0.3 * u(i, j + 1);
                                  k::when(
                                      u(i, j) > 0.5, [&] { v(i, j) = u(i, j) - product; },
                                      [&] { v(i, j) = 0.7 * u(i, j - 1) + product; });
                                }};

std::vector<double> after_steps(const char* tiling, Index rows, const auto& kernel) {
  Config config{.devices = "cpu"};
  config.set("tiling", tiling);
  Runtime rt(config);
  const Extent extent{rows, 240'007 / rows};
  std::array u{rt.buffer<double>(extent), rt.buffer<double>(extent)};
  for (const auto& each : u) rt.parallel_for(extent, scatter_values, out(each));
  for (int step = 0; step < 20; ++step, std::swap(u[0], u[1]))
    rt.parallel_for(Box<2>{{0, 1}, {rows, extent[1] - 1}}, kernel, in(u[0]), out(u[1]));
  const auto result = rt.host_view(in(u[0]));
  return {result.begin(), result.end()};
}

TEST_CASE("optimised kernels with conditions give the same bits with and without tiling") {
  const Index rows = GENERATE(1, 40);
  CHECK((after_steps("64K", rows, rusanov_step) == after_steps("off", rows, rusanov_step)));
  CHECK((after_steps("64K", rows, branching_step) == after_steps("off", rows, branching_step)));
}

}  // namespace
}  // namespace hetra::test
