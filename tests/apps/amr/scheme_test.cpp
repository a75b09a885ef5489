#include "amr/problems/accuracy.hpp"
#include "apps/amr/runs.hpp"
#include "apps/amr/wind.hpp"

namespace hetra::test {
namespace {

amr::Settings cube(Index side, std::size_t levels) {
  return {.domain{.dimensions = 3, .n_cell{side, side, side}},
          .levels{levels,
                  {.blocking_factor{2, 2, 2}, .max_grid_size{12, 12, 12}, .n_error_buf{0, 0, 0}}}};
}

amr::Snapshot after_steps(const amr::Settings& settings, const Wind& wind, int steps) {
  Runtime runtime({.devices = "cpu"});
  amr::Simulation simulation(runtime, settings, physics_of(wind));
  for (int step = 0; step < steps; ++step) simulation.step();
  return simulation.snapshot().get();
}

// Over the cells within `reach` of the middle.
double worst_error(const amr::Snapshot& result, const Wind& wind, double reach) {
  double worst = 0;
  result.for_each_cell([&](const amr::Snapshot::Sample& cell) {
    std::array<double, 3> from{};
    for (std::size_t d = 0; d < 3; ++d) {
      if (std::abs(cell.centre[d] - 0.5) > reach) return;
      from[d] = cell.centre[d] - wind.speed[d] * result.progress.time;
    }
    const auto& [x, y, z] = from;
    const double error =
        std::abs(cell.values[0] - (wind.is_ramp ? ramp_at(x, y, z) : ripple_at(x, y, z)));
    worst = error <= worst ? worst : error;
  });
  return worst;
}

TEST_CASE("at a Courant number of 1, the corner coupling moves cells exactly along any diagonal") {
  const Wind wind{{1, GENERATE(1.0, -1.0), GENERATE(1.0, -1.0)}, false};
  amr::Settings settings = cube(6, 1);
  settings.levels[0].max_grid_size = {4, 6, 2};
  settings.cfl = 1;
  const amr::Snapshot result = after_steps(settings, wind, 2);
  CHECK(std::abs(result.progress.time - 2.0 / 6) < 1e-15);
  CHECK(worst_error(result, wind, 1) < 1e-13);
}

TEST_CASE("a ramp crosses the edges of a finer level exactly, in space and time") {
  Wind wind{{1, -0.6, 0.3}, true};
  amr::Settings settings = cube(24, 2);
  settings.levels[0].ref_ratio = GENERATE(2, 3, 4);
  settings.do_subcycle = settings.levels[0].ref_ratio > 2 || GENERATE(true, false);
  settings.regrid_int = 1;
  wind.refined_from = settings.do_subcycle ? 1e-9 : 0;
  const amr::Snapshot result = after_steps(settings, wind, 2);
  REQUIRE(result.levels.size() == 2);
  // The jump at the domain's edge has not come this far.
  CHECK(worst_error(result, wind, 0.2) < 1e-13);
  CHECK(worst_error(result, wind, 1) > 0.1);
}

TEST_CASE("without subcycling, the step shrinks as soon as a level appears") {
  amr::Settings settings = cube(14, 2);
  settings.do_subcycle = false;
  settings.regrid_int = 1;
  const amr::Snapshot result = after_steps(settings, {.speed{1, 0, 0}, .refined_from = 1e-9}, 2);
  REQUIRE(result.levels.size() == 2);
  CHECK(std::abs(result.progress.dt - settings.cfl / 28) < 1e-15);
}

TEST_CASE("outflow lets a ramp leave, and nothing comes round") {
  const Wind wind{{1, 0, 0}, true};
  amr::Settings settings = cube(8, 1);
  settings.domain.is_periodic = {false, false, false};
  settings.cfl = 1;
  after_steps(settings, wind, 2).for_each_cell([](const amr::Snapshot::Sample& cell) {
    const auto& [x, y, z] = cell.centre;
    REQUIRE(std::abs(cell.values[0] - ramp_at(std::max(x - 0.25, 1.0 / 16), y, z)) < 1e-13);
  });
}

TEST_CASE("refluxing conserves mass along every axis") {
  amr::Settings settings = cube(14, 2);
  settings.levels[0].ref_ratio = GENERATE(2, 3, 4);
  settings.do_reflux = GENERATE(true, false);
  const amr::Snapshot result = after_steps(settings, Wind{{1, -0.6, 0.9}, false}, 1);
  REQUIRE(result.levels.size() == 2);
  CHECK((std::abs(result.total(0) / result.initial_totals[0] - 1) < 1e-14) == settings.do_reflux);
}

TEST_CASE("physics that cannot run is refused") {
  Wind wind{{1, 0, 0}, true};
  wind.ghosts = 9;
  CHECK_THROWS_WITH(after_steps(cube(4, 1), wind, 1), contains("1 to 8 ghost cells"));
  CHECK_THROWS_WITH(after_steps(cube(4, 1), Wind{{0, 0, 0}, true}, 1), contains("nothing moves"));
  CHECK_THROWS_WITH(after_steps(cube(4, 1), Wind{{NAN, 0, 0}, true}, 1), contains("not finite"));
}

TEST_CASE("the vortex converges at second order, with and without refinement") {
  const std::size_t levels = GENERATE(1U, 2U);
  const auto error_at = [&](Index side) {
    amr::Example given = amr::standard_case(2);
    given.settings.domain.n_cell = {side, side, 1};
    given.settings.levels.assign(levels, {});
    given.advection.phierr = {1.0001};
    const amr::Accuracy accuracy(given, on_cpu(given));
    CHECK(accuracy.mass_drift < 1e-13);
    return accuracy.l1_error.value();
  };
  const Index side = levels == 1 ? 128 : 64;
  CHECK(error_at(side) > 3.7 * error_at(2 * side));
}

TEST_CASE("three dimensions give what two do, for a flow in the plane") {
  const amr::Accuracy flat(small_case(2, 6), on_cpu(small_case(2, 6)));
  const amr::Accuracy deep(small_case(3, 6), on_cpu(small_case(3, 6)));
  CHECK(std::abs(deep.centroid[0] - flat.centroid[0]) < 1e-5);
  CHECK(std::abs(deep.mass / flat.mass - 0.125) < 1e-9);
}

TEST_CASE("the result does not depend on how a level is cut into grids") {
  amr::Example given = amr::standard_case(GENERATE(2, 3));
  given.max_step = 6;
  const amr::Accuracy small(given, on_cpu(given));
  given.settings.levels.assign(3, {.max_grid_size{256, 256, 256}});
  const amr::Accuracy large(given, on_cpu(given));
  CHECK(std::abs(large.centroid[0] - small.centroid[0]) < 1e-12);
  CHECK(std::abs(large.centroid[1] - small.centroid[1]) < 1e-12);
}

}  // namespace
}  // namespace hetra::test
