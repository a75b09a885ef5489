// loops [NAME[:N]...]: time loops on the CPU, with and without tiling, beside OpenMP. The HETRA_
// variables apply.
#include <hetra/hetra.hpp>

#include <cmath>

#include "loops_by_hand.hpp"
#include "race.hpp"
#include "studies/stencils.hpp"
#include "verdicts.hpp"

namespace hetra::bench {
namespace {

using namespace stencils;

constexpr Kernel smooth{"smooth", [](auto i, auto from, auto to) {
                          to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) / 4;
                        }};
constexpr Kernel heat{"heat", [](auto i, auto j, auto l, auto a, auto to) {
                        to(i, j, l) = 0.4 * a(i, j, l) +
                                      0.1 * (a(i - 1, j, l) + a(i + 1, j, l) + a(i, j - 1, l) +
                                             a(i, j + 1, l) + a(i, j, l - 1) + a(i, j, l + 1));
                      }};
constexpr Kernel with_residual{"residual", [](auto i, auto j, auto from, auto to, auto sum) {
                                 const auto mean = mean_around(from, i, j);
                                 to(i, j) = mean;
                                 sum(0, 0) += (mean - from(i, j)) * (mean - from(i, j));
                               }};
constexpr Kernel sines{"sines", [](auto i, auto j, auto from, auto to) {
                         to(i, j) = k::sin(mean_around(from, i, j));
                       }};

struct Case {
  std::string name;
  Index n = 0;
  int steps = 0;
  double target = 0;  // over OpenMP's speed; 0 if there is none
};

using Arrays = std::array<double*, 3>;

// The three sides run the same steps on their own three grids, of which the first two are swapped
// after each step unless the loop works in place.
template <int Rank>
void compare(const Case& given, Verdicts& verdicts, const auto& by_hand, const auto& with_hetra,
             bool swaps = true) {
  Box<Rank> interior;
  Extent<Rank> extent;
  for (int d = 0; d < Rank; ++d) {
    extent[d] = given.n;
    interior.lo[d] = 1;
    interior.hi[d] = given.n - 1;
  }
  Config config = Config::from_environment();
  config.devices = "cpu";
  Runtime tiled(config);
  config.tiling = false;
  Runtime untiled(config);

  std::array<std::array<std::vector<double>, 3>, 3> grids;
  for (auto& side : grids) {
    for (Index seed = 1; auto& grid : side) {
      grid.resize(static_cast<std::size_t>(extent.size()));
      for (double& value : grid) value = static_cast<double>(seed = (seed * 37 + 11) % 1009) / 1009;
    }
  }
  const auto loop_on = [&](Runtime& runtime, auto& own) -> std::function<void()> {
    return [&, buffers = std::array{runtime.wrap(own[0], extent), runtime.wrap(own[1], extent),
                                    runtime.wrap(own[2], extent)}]() mutable {
      for (int step = 0; step < given.steps; ++step) {
        with_hetra(runtime, interior, buffers[0], buffers[1], buffers[2]);
        if (swaps) std::swap(buffers[0], buffers[1]);
      }
      runtime.wait();
    };
  };
  const auto loop_by_hand =
      [&, arrays = Arrays{grids[0][0].data(), grids[0][1].data(), grids[0][2].data()}]() mutable {
        for (int step = 0; step < given.steps; ++step) {
          by_hand(arrays[0], arrays[1], arrays[2]);
          if (swaps) std::swap(arrays[0], arrays[1]);
        }
      };
  const std::vector<std::function<void()>> rivals{loop_by_hand, loop_on(untiled, grids[1]),
                                                  loop_on(tiled, grids[2])};
  std::vector<std::function<double()>> timed;
  timed.reserve(rivals.size());
  for (const auto& rival : rivals) timed.emplace_back([&rival] { return seconds(rival); });
  const auto times = measure::take_turns(timed, {.count = 5, .untimed = 0});

  if (grids[1] != grids[2]) throw Error(given.name + ": tiling has changed the result");
  if (!std::ranges::equal(grids[0][0], grids[2][0],
                          [](double a, double b) { return std::abs(a - b) < 1e-8; }))
    throw Error(given.name + ": the result is not OpenMP's");
  const double openmp = median(times[0]);
  fmt::print("{:<10}{:>10}{:>7}{:>12.2f}{:>9.2f}{:>9}{:>11.2f}\n", given.name, given.n, given.steps,
             1e3 * openmp / given.steps, openmp / median(times[1]),
             verdicts.at_least(openmp / median(times[2]), given.target), times[0][0] / times[2][0]);
  std::fflush(stdout);
}

void run_case(const Case& given, Verdicts& verdicts) {
  const Index n = given.n;
  const auto from_one_to_other = [&]<int Rank>(Extent<Rank> /*rank*/, auto plain, auto kernel) {
    compare<Rank>(
        given, verdicts, [&](double* a, double* b, double*) { plain(n, a, b); },
        [&](Runtime& rt, auto box, auto a, auto b, auto /*unused*/) {
          rt.parallel_for(box, kernel, in(a), out(b));
        });
  };
  if (given.name == "smooth") from_one_to_other(Extent<1>{}, by_hand::smooth, smooth);
  if (given.name == "jacobi") from_one_to_other(Extent<2>{}, by_hand::jacobi, jacobi);
  if (given.name == "sines") from_one_to_other(Extent<2>{}, by_hand::sines, sines);
  if (given.name == "heat") from_one_to_other(Extent<3>{}, by_hand::heat, heat);
  if (given.name == "wave") {
    compare<2>(
        given, verdicts,
        [&](double* now, double* other, double* speed) { by_hand::wave(n, speed, now, other); },
        [&](Runtime& rt, auto box, auto now, auto other, auto speed) {
          rt.parallel_for(box, wave, in(speed), in(now), inout(other));
          rt.parallel_for(1, source, n / 2, 0.01, inout(other));
          rt.parallel_for(n, side_walls, n, inout(other));
          rt.parallel_for(n, end_walls, n, inout(other));
        });
  }
  if (given.name == "maxwell") {
    compare<2>(
        given, verdicts,
        [&](double* ex, double* ey, double* hz) { by_hand::maxwell(n, ex, ey, hz); },
        [&](Runtime& rt, auto box, auto ex, auto ey, auto hz) {
          rt.parallel_for(box, curl_y, in(hz), inout(ey));
          rt.parallel_for(box, curl_x, in(hz), inout(ex));
          rt.parallel_for(box, curl_z, in(ex), in(ey), inout(hz));
        },
        false);
  }
  if (given.name == "residual") {
    compare<2>(
        given, verdicts,
        [&](double* a, double* b, double* sum) { *sum = by_hand::jacobi_with_residual(n, a, b); },
        [&](Runtime& rt, auto box, auto a, auto b, auto spare) {
          const auto sum = spare.slice(Box<2>{{0, 0}, {1, 1}});
          rt.fill(sum, 0);
          rt.parallel_for(box, with_residual, in(a), out(b), reduce(sum, plus));
        });
  }
}

void compare_loops(const std::vector<std::string>& words, Verdicts& verdicts) {
  const std::vector<Case> usual{{"smooth", 16'000'000, 100}, {"jacobi", 4000, 100, 3},
                                {"wave", 4000, 100, 3},      {"maxwell", 4000, 40, 3},
                                {"residual", 4000, 100},     {"heat", 320, 50, 1.8},
                                {"sines", 2000, 40}};
  fmt::print("{:<10}{:>10}{:>7}{:>12}{:>9}{:>9}{:>11}\n", "loop", "n", "steps", "OpenMP, ms",
             "untiled", "default", "first run");
  if (words.empty()) {
    for (const Case& each : usual) run_case(each, verdicts);
  }
  for (const std::string& word : words) {
    const std::size_t colon = word.find(':');
    const auto known = std::ranges::find(usual, word.substr(0, colon), &Case::name);
    if (known == usual.end())
      throw UsageError("the loops are smooth, jacobi, wave, maxwell, residual, heat and sines");
    Case chosen = *known;
    if (colon != std::string::npos)
      chosen = {known->name, std::stol(word.substr(colon + 1)), known->steps};
    run_case(chosen, verdicts);
  }
}

}  // namespace
}  // namespace hetra::bench

int main(int argc, char** argv) {
  return hetra::bench::judge(argc, argv, hetra::bench::compare_loops);
}
