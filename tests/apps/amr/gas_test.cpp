// Euler's equations against exact solutions.
#include <fmt/format.h>

#include "amr/problems/accuracy.hpp"
#include "amr/problems/riemann.hpp"
#include "apps/amr/runs.hpp"
#include "apps/sparse/devices.hpp"

namespace hetra::test {
namespace {

amr::Example example(const std::string& name, const std::string& overrides) {
  const std::vector<std::string> words{"amr.v=0", overrides};
  return {amr::Inputs(HETRA_TEST_EXAMPLES "/" + name + ".inputs", words), std::nullopt};
}

double pressure_of(const amr::Snapshot::Sample& cell) {
  double internal = cell.values.back();
  for (const double momentum : cell.values.subspan(1, cell.values.size() - 2))
    internal -= momentum * momentum / cell.values[0] / 2;
  return 0.4 * internal;
}

bool is_within(double value, double expected, double part) {
  return std::abs(value / expected - 1) <= part;
}

TEST_CASE("the exact solver gives the published figures of Sod's tube") {
  const auto sod = amr::RiemannSolution::of({1, {}, 1}, {0.125, {}, 0.1}, 1.4).value();
  CHECK(is_within(sod.pressure(), 0.30313, 2e-5));
  CHECK(is_within(sod.velocity(), 0.92745, 2e-5));
  const auto density = [&](double x) { return sod.density_at((x - 0.5) / 0.2); };
  CHECK(is_within(density(0.6854), 0.42632, 2e-5));
  CHECK(is_within(density(0.6856), 0.26557, 2e-5));
  CHECK(density(0.8504) == density(0.6856));
  CHECK(density(0.8505) == 0.125);
  CHECK_FALSE(amr::RiemannSolution::of({1, {-9}, 1}, {1, {9}, 1}, 1.4));
}

TEST_CASE("Sod's plateaus are within 1%") {
  const amr::Example given =
      example("sod", GENERATE("", "amr.ref_ratio=3 amr.max_level=1 euler.order=3",
                              "amr.n_cell=128 2 2 amr.blocking_factor=2 amr.max_level=1"));
  int wrong = 0;
  int cells = 0;
  on_cpu(given).for_each_cell([&](const amr::Snapshot::Sample& cell) {
    const double x = cell.centre[0];
    if (x < 0.52 || x > 0.83 || std::abs(x - 0.68549) < 0.03) return;
    ++cells;
    wrong += is_within(cell.values[0], x < 0.68549 ? 0.42632 : 0.26557, 0.01) &&
                     is_within(cell.values[1] / cell.values[0], 0.92745, 0.01) &&
                     is_within(pressure_of(cell), 0.30313, 0.01)
                 ? 0
                 : 1;
  });
  CHECK(cells > 100);
  CHECK(wrong == 0);
}

TEST_CASE("Sedov's shock is within two fine cells of its radius, in every direction") {
  const bool is_ball = GENERATE(false, true);
  const amr::Example given =
      example("sedov", is_ball ? "amr.n_cell=16 16 16 amr.max_level=1" : "amr.n_cell=32 32");
  const double fine = 1.2 / (is_ball ? 32 : 128);
  const amr::Snapshot result = on_cpu(given);
  // The densest cell near the x axis, near the diagonal, and between them.
  std::array<std::pair<double, double>, 3> peaks{};
  result.for_each_cell([&](const amr::Snapshot::Sample& cell) {
    const auto& [x, y, z] = cell.centre;
    const double radius = std::hypot(x, y, is_ball ? z : 0);
    auto& peak = peaks.at(x > 0.99 * radius ? 0 : x > 0.75 * radius ? 1 : 2);
    peak = std::max(peak, {cell.values[0], radius});
  });
  for (const auto& [density, radius] : peaks) {
    CHECK(std::abs(radius - (is_ball ? 1 : 0.75)) < 2 * fine);
    CHECK((density > 2 && density < 6));
  }
  CHECK(is_within(result.total(is_ball ? 4 : 3), is_ball ? 0.851072 / 8 : 0.311357 / 4, 1e-4));
}

TEST_CASE("walls keep mass and energy, for each order and ratio") {
  const amr::Example given = example(
      "sedov", fmt::format("{} amr.blocking_factor=2 prob.pressure=0.05 prob.centre=0.9 0.4 0.1 "
                           "amr.ref_ratio={} euler.order={}",
                           GENERATE("amr.n_cell=12 12 amr.max_level=1 stop_time=1.5",
                                    "amr.n_cell=6 6 amr.max_level=2 max_step=25",
                                    "amr.n_cell=8 8 4 amr.max_level=1 max_step=12"),
                           GENERATE(2, 3, 4), GENERATE(2, 3)));
  const amr::Accuracy accuracy(given, on_cpu(given));
  CHECK(accuracy.mass_drift < 1e-13);
  CHECK(accuracy.energy_drift < 1e-13);
}

TEST_CASE("a smooth gas converges at second order, with and without a finer level") {
  const std::string refinement = GENERATE("amr.max_level=0", "amr.max_level=1");
  const auto error_at = [&](int side) {
    // About half of the wave is steep enough to be refined.
    const amr::Example given = example(
        "vortex",
        fmt::format(
            "prob.type=wave prob.x_velocity=1 prob.y_velocity=0.5 stop_time=0.2 "
            "amr.n_cell={0} {0} amr.blocking_factor=2 amr.n_error_buf=0 tagging.jump={1} {2}",
            side, 2.0 / side, refinement));
    return amr::Accuracy(given, on_cpu(given)).l1_error.value();
  };
  CHECK(error_at(48) > 3.5 * error_at(96));
}

// Of density and pressure, after any step.
double least_in_run(const amr::Example& given) {
  Runtime runtime({.devices = "cpu"});
  double least = 1;
  amr::Run(runtime, given, given.physics()).finish([&](const amr::Simulation& simulation) {
    const amr::Accuracy accuracy(given, simulation.snapshot().get());
    least = std::min({least, accuracy.least_density, accuracy.least_pressure});
  });
  return least;
}

TEST_CASE("density and pressure stay positive at every step of the hardest tubes") {
  const amr::Example given = example(
      "sod",
      fmt::format(
          "amr.n_cell=32 2 amr.blocking_factor=2 max_step=60 euler.lo_bc=outflow wall "
          "euler.hi_bc=outflow wall {} {}",
          GENERATE("prob.density=1 prob.pressure=1e-4 prob.x_velocity=-20 20",
                   "prob.density=1 prob.pressure=1e-6 prob.x_velocity=1 -1",
                   "prob.density=1 1e-3 prob.pressure=0.07 7e-11",
                   "prob.density=1 prob.pressure=1000 0.01 prob.x_velocity=-19.6",
                   "prob.density=1 prob.pressure=1e-6 euler.gravity=-1 0",
                   "prob.pressure=1e-6 euler.lo_bc=inflow wall euler.inflow_x_velocity=10"),
          GENERATE("amr.max_level=0", "", "amr.regrid_int=0", "euler.order=3 amr.ref_ratio=3")));
  CHECK(least_in_run(given) > 0);
}

amr::Example blast_leaving_its_level(const std::string& overrides = "") {
  return example(
      "sedov",
      "amr.n_cell=32 32 amr.ref_ratio=4 amr.max_level=1 amr.regrid_int=0 max_step=24 " + overrides);
}

TEST_CASE("a blast that leaves a fixed level stays positive, and keeps its mass and energy") {
  const amr::Example given = blast_leaving_its_level(
      GENERATE("", "amr.max_level=2 amr.ref_ratio=2 amr.blocking_factor=2 amr.grid_eff=1",
               "amr.n_cell=12 12 12 amr.blocking_factor=4"));
  CHECK(least_in_run(given) > 0);
  const amr::Accuracy accuracy(given, on_cpu(given));
  CHECK(accuracy.mass_drift < 1e-13);
  CHECK(accuracy.energy_drift < 1e-13);
}

TEST_CASE("gravity accelerates a uniform gas exactly, and an inflow replaces it") {
  const amr::Example falling = example(
      "vortex", "prob.type=wave prob.amplitude=0 amr.n_cell=8 8 euler.gravity=2 -3 stop_time=0.5");
  on_cpu(falling).for_each_cell([](const amr::Snapshot::Sample& cell) {
    REQUIRE(is_within(cell.values[1], 1, 1e-12));
    REQUIRE(is_within(cell.values[2], -1.5, 1e-12));
    REQUIRE(is_within(pressure_of(cell), 1, 1e-12));
  });
  const amr::Example tunnel = example(
      "sod",
      "amr.n_cell=16 8 amr.max_level=1 stop_time=1 prob.x_velocity=4 euler.lo_bc=inflow wall "
      "euler.hi_bc=outflow wall euler.inflow_density=2 euler.inflow_x_velocity=5");
  on_cpu(tunnel).for_each_cell(
      [](const amr::Snapshot::Sample& cell) { REQUIRE(is_within(cell.values[0], 2, 1e-9)); });
}

amr::Example small_blast() {
  return example("sedov",
                 "amr.n_cell=16 16 amr.max_level=1 amr.blocking_factor=2 amr.max_grid_size=6 "
                 "amr.ref_ratio=3 prob.pressure=0.1 euler.order=3 euler.gravity=0 -1 max_step=6");
}

TEST_CASE("a gas has the same bits in any patches, and agrees on simulated GPUs") {
  const amr::Example wide = example("quadrants", "max_step=4");
  CHECK((run_on({.devices = "cpu", .simulate = "node"}, wide).last ==
         run_on({.devices = "cpu", .cpus = 1}, wide).last));
  check_close(
      run_on({.split = "static:0.2,0.2,0.2,0.2,0.2", .simulate = "node"}, small_blast()).last,
      on_cpu(small_blast()));
  const amr::Example leaving = blast_leaving_its_level("amr.max_grid_size=8");
  check_close(run_on({.split = "static:0.2,0.2,0.2,0.2,0.2", .simulate = "node"}, leaving).last,
              on_cpu(leaving));
}

TEST_CASE("a gas on real devices agrees with the CPU", "[.][devices]") {
  check_close(run_on(config_for(static_split(0.4)), small_blast()).last, on_cpu(small_blast()));
  const amr::Example leaving = blast_leaving_its_level("amr.max_grid_size=8");
  check_close(run_on(config_for(static_split(0.4)), leaving).last, on_cpu(leaving));
}

}  // namespace
}  // namespace hetra::test
