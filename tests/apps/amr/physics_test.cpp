// What the library does for a program's own physics: boundaries, sources, stages, and its checks.
#include <fstream>
#include <sstream>

#include "apps/amr/runs.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

using amr::Boundary;
using amr::Field;
using amr::own_cells;
using amr::Patches;

constexpr amr::Stencil set_all{"set all", 0,
                               [](auto cell, auto value, auto to) { to(cell) = value; }};

auto plane_at(const auto& x, const auto& y) { return 1 + 2 * x + 3 * y; }

// One component that starts as a plane, has no fluxes, and is refined near the low corner.
struct Still : amr::Physics {
  std::vector<std::string> components() const override { return {"u"}; }
  int ghost_cells() const override { return 3; }
  void initialise(Patches& patches, const Field& state) const override {
    constexpr amr::Stencil plane{
        "plane", 4, [](auto cell, auto u) { u(cell) = plane_at(cell.centre[0], cell.centre[1]); }};
    patches.run(own_cells, plane, out(state));
  }
  void rates(Patches& patches, const Field& /*state*/, const Field& rate) const override {
    patches.run(own_cells, set_all, steps_for_each_time * 0.7, out(rate));
  }
  void tag(Patches& patches, const Field& /*state*/, const Field& tags) const override {
    constexpr amr::Stencil corner{"corner", 2, [](auto cell, auto tagged) {
                                    tagged(cell) = 0.4 - cell.centre[0] - cell.centre[1];
                                  }};
    patches.run(own_cells, corner, out(tags));
  }
  void fluxes(Patches& patches, double /*dt*/, const Field& /*state*/,
              const Field& flux) const override {
    constexpr amr::Stencil none{"none", 0,
                                [](auto face, auto to) { to(face, 0) = to(face, 1) = 0; }};
    patches.run(amr::own_faces, none, out(flux));
  }

  double steps_for_each_time = 10;
};

amr::Settings walled(Index width, Index height, std::size_t levels) {
  return {.domain{.n_cell{width, height, 1}, .is_periodic{}},
          .levels{levels, {.blocking_factor{1, 1, 1}, .max_grid_size{4, 4, 4}, .n_error_buf{}}}};
}

// Its derived fields show the cells three away along the diagonals.
struct Window : Still {
  Boundary boundary(amr::Side side, int /*component*/) const override {
    return rules.at(2 * side.axis + (side.is_high ? 1 : 0));
  }
  void fill_ghosts(amr::Ghosts& ghosts, const Field& state) const override {
    constexpr amr::Stencil linear{"linear", 3, [](auto ghost, auto u) {
                                    u(ghost) = u(ghost.last) +
                                               ghost.depth * (u(ghost.last) - u(ghost.before_last));
                                  }};
    if (extrapolates) ghosts.run(linear, out(state));
  }
  std::vector<std::string> derived() const override { return {"sw", "se", "nw", "ne"}; }
  void derive(Patches& patches, const Field& state, const Field& values) const override {
    constexpr amr::Stencil look{"look", 0, [](auto cell, auto u, auto seen) {
                                  for (int n = 0; n < 4; ++n)
                                    seen(cell, n) =
                                        u(cell.moved(0, n % 2 * 6 - 3).moved(1, n / 2 * 6 - 3));
                                }};
    patches.run(own_cells, look, in(state), out(values));
  }

  std::array<Boundary, 4> rules{};
  bool extrapolates = false;
};

// Compares what each cell sees with expected(x, y, the cell's width, its height).
void check_ghosts(const amr::Settings& settings, const Window& physics, const auto& expected) {
  Runtime runtime(GENERATE(Config{.devices = "cpu"},
                           Config{.split = "static:0.3,0.4,0.3,0,0", .simulate = "node"}));
  const amr::Simulation simulation(runtime, settings, std::make_shared<Window>(physics));
  const amr::Snapshot seen = simulation.snapshot_with_derived().get();
  REQUIRE(seen.levels.size() == settings.levels.size());
  const auto aspect = static_cast<double>(settings.domain.n_cell[0]) /
                      static_cast<double>(settings.domain.n_cell[1]);
  double worst = 0;
  seen.for_each_cell([&](const amr::Snapshot::Sample& cell) {
    const double width = std::sqrt(cell.volume / aspect);
    const double height = width * aspect;
    for (std::size_t n = 0; n < 4; ++n) {
      const double error =
          cell.values[1 + n] - expected(cell.centre[0] + (n % 2 == 0 ? -3 : 3) * width,
                                        cell.centre[1] + (n < 2 ? -3 : 3) * height, width, height);
      worst = std::abs(error) <= worst ? worst : std::abs(error);
    }
  });
  CHECK(worst < 1e-12);
}

TEST_CASE("each rule fills every ghost cell, in corners and in a thin domain too") {
  const std::array kinds{Boundary::outflow(), Boundary::even(), Boundary::odd(),
                         Boundary::fixed(7)};
  Window physics;
  const std::size_t turn = GENERATE(0U, 1U, 2U, 3U);
  for (std::size_t side = 0; side < 4; ++side) physics.rules[side] = kinds[(side + turn) % 4];
  const std::function<double(double, double, double, double)> expected =
      [&](double x, double y, double width, double height) {
        const bool is_y = y < 0 || y > 1;
        double& along = is_y ? y : x;
        if (along >= 0 && along <= 1) return plane_at(x, y);
        const double wall = along < 0 ? 0 : 1;
        const Boundary rule = physics.rules[(is_y ? 2 : 0) + (along < 0 ? 0 : 1)];
        if (rule.kind == Boundary::Kind::fixed) return rule.value;
        along = rule.kind == Boundary::Kind::outflow ? wall + (0.5 - wall) * (is_y ? height : width)
                                                     : 2 * wall - along;
        return (rule.kind == Boundary::Kind::odd ? -1 : 1) * expected(x, y, width, height);
      };
  check_ghosts(walled(9, GENERATE(1, 2, 6), 1), physics, expected);
}

// The fine cells next to a side are exact only if the coarse ones beyond it have been filled too.
TEST_CASE("a boundary's own stencil extends a plane on every level") {
  Window physics;
  physics.extrapolates = true;
  amr::Settings settings = walled(12, 8, 3);
  settings.levels[0].ref_ratio = GENERATE(2, 3);
  check_ghosts(settings, physics, [](double x, double y, double /*width*/, double /*height*/) {
    return plane_at(x, y);
  });
}

// du/dt = u cos t.
struct Growing : Still {
  int stages() const override { return order; }
  void sources(Patches& patches, const Field& state, const Field& source) const override {
    constexpr amr::Stencil grow{
        "grow", 1, [](auto cell, auto rate, auto u, auto to) { to(cell) += rate * u(cell); }};
    patches.run(own_cells, grow, std::cos(patches.time()), in(state), out(source));
  }

  int order = 1;
};

TEST_CASE("a source converges at the order of the stages, also in substeps") {
  Growing physics;
  physics.order = GENERATE(1, 2, 3);
  amr::Settings settings = walled(8, 8, GENERATE(1U, 2U));
  settings.regrid_int = 0;
  const auto error_with = [&](double steps) {
    physics.steps_for_each_time = steps;
    Runtime runtime({.devices = "cpu"});
    amr::Simulation simulation(runtime, settings, std::make_shared<Growing>(physics));
    while (simulation.progress().time < 1) simulation.step(1);
    const double first = simulation.snapshot().get().levels.back().grids[0].values[0];
    const double centre = 1.0 / 16 / static_cast<double>(settings.levels.size());
    return first / plane_at(centre, centre) - std::exp(std::sin(1));
  };
  CHECK(std::abs(std::log2(error_with(40) / error_with(80)) - physics.order) < 0.15);
}

// Runs `body` in place of the fluxes.
template <class Body>
void set_up(int dimensions, Body body) {
  struct Own : Still {
    explicit Own(Body given) : body(given) {}
    void fluxes(Patches& patches, double /*dt*/, const Field& state,
                const Field& flux) const override {
      body(patches, state, flux);
    }
    Body body;
  };
  amr::Settings settings = walled(4, 4, 2);
  settings.domain.dimensions = dimensions;
  Runtime runtime({.devices = "cpu"});
  const amr::Simulation simulation(runtime, settings, std::make_shared<Own>(body));
}

template <int Axis, int Cells, int Component>
constexpr amr::Stencil reaching{
    "reaching", 0, [](auto cell, auto u, auto to) {
      k::when(u(cell) > 1e9, [&] { to(cell) = u(cell.moved(Axis, Cells), Component); });
    }};

TEST_CASE("a stencil that reaches too far is refused at set-up, in any branch and on any level") {
  const auto with = [](amr::Region region, const auto& stencil, int level = 0) {
    return [=](Patches& patches, const Field& state, const Field& flux) {
      constexpr amr::Stencil three{"three", 0, [](auto face, auto to) { to(face, 2) = 0; }};
      Still().fluxes(patches, 0, state, flux);
      if (flux.array.extent(0) == 3) patches.run(amr::own_faces, three, out(flux));
      if (patches.level() == level) patches.run(region, stencil, in(state), out(flux));
    };
  };
  CHECK_NOTHROW(set_up(2, with(own_cells, reaching<1, 3, 0>)));
  CHECK_NOTHROW(set_up(3, with(amr::own_faces, reaching<2, -3, 0>)));
  CHECK_THROWS_WITH(set_up(2, with(amr::own_faces, reaching<1, 3, 0>, 1)),
                    contains("'reaching' moves by 3 along y in argument 1") && contains("needs 4"));
  CHECK_THROWS_WITH(set_up(3, with({1, 0}, reaching<2, -3, 0>)), contains("moves by -3 along z"));
  CHECK_THROWS_WITH(set_up(2, with(own_cells, reaching<2, -3, 0>)), contains("two dimensions"));
  CHECK_THROWS_WITH(set_up(2, with(own_cells, reaching<0, 0, 1>)), contains("uses component 1"));
  CHECK_THROWS_WITH(set_up(2, with({4, 0}, reaching<1, 3, 0>)), contains("past the 3 ghost cells"));
}

TEST_CASE("fluxes that would be left undefined are refused") {
  const auto flat = [](Patches& patches, const Field& state, const Field& flux) {
    Still().fluxes(patches, 0, state, flux);
  };
  CHECK_THROWS_WITH(set_up(3, flat), contains("in 3 dimensions no stencil writes component 2"));
  const auto too_few_faces = [](Patches& patches, const Field& /*state*/, const Field& flux) {
    patches.run(own_cells, set_all, 0.0, out(flux));
  };
  CHECK_THROWS_WITH(set_up(2, too_few_faces),
                    contains("over own_faces") && contains("component 0"));
}

constexpr amr::Stencil copy_of{"copy", 0,
                               [](auto cell, auto from, auto to) { to(cell) = from(cell); }};
constexpr amr::Stencil means{"means", 0, [](auto face, auto u, auto flux) {
                               for (int axis = 0; axis < 2; ++axis)
                                 flux(face, axis) = u(face.moved(axis, -1)) + u(face);
                             }};

TEST_CASE("a result that depends on cells that nothing wrote is refused") {
  // The fluxes come from a copy of the state that is made over each of the regions in turn.
  const auto through = [](const std::vector<amr::Region>& regions) {
    set_up(2, [=](Patches& patches, const Field& state, const Field& flux) {
      Field from = regions.empty() ? patches.field() : state;
      for (const amr::Region region : regions) {
        const Field to = patches.field();
        patches.run(region, copy_of, in(from), out(to));
        from = to;
      }
      patches.run(amr::own_faces, means, in(from), out(flux));
    });
  };
  CHECK_THROWS_WITH(through({}), contains("'means' reads component 0") && contains("nothing has"));
  CHECK_THROWS_WITH(through({own_cells}), contains("beyond the cells that have been written"));
  CHECK_THROWS_WITH(through({{1, 0}}), contains("moved by (0, 0), beyond the cells"));
  CHECK_THROWS_WITH(through({own_cells, {1, 1}}), contains("'copy' reads component 0"));
  CHECK_NOTHROW(through({{1, 1}}));
  CHECK_NOTHROW(through({{1, 1}, {3, 3}}));  // its outer cells are undefined, but reach no flux

  const auto adding = [](Patches& patches, const Field& /*state*/, const Field& flux) {
    constexpr amr::Stencil add{"add", 0, [](auto face, auto to) {
                                 to(face, 0) = 0;
                                 to(face, 1) += 1;
                               }};
    patches.run(amr::own_faces, add, out(flux));
  };
  CHECK_THROWS_WITH(set_up(2, adding), contains("'add' reads component 1"));
}

TEST_CASE("where a branch skips a write, the value is 0") {
  struct Choosy : Still {
    void tag(Patches& patches, const Field& state, const Field& tags) const override {
      constexpr amr::Stencil corner{"corner", 0, [](auto cell, auto /*u*/, auto to) {
                                      k::when(cell.centre[0] + cell.centre[1] < 0.1,
                                              [&] { to(cell) = 1; });
                                    }};
      patches.run(own_cells, corner, in(state), out(tags));
    }
  };
  Runtime runtime({.devices = "cpu", .cpus = 1});
  amr::Simulation simulation(runtime, walled(32, 32, 2), std::make_shared<Choosy>());
  const Index refined = simulation.levels().at(1).cells;
  CHECK(refined <= 256);
  for (int step = 0; step < 4; ++step) simulation.step();
  CHECK(simulation.levels().at(1).cells == refined);
}

TEST_CASE("a field that was written in one plane is read only there") {
  const auto reading = [](const auto& stencil) {
    set_up(3, [=](Patches& patches, const Field& state, const Field& flux) {
      const Field flat = patches.field();
      patches.run({0, 1, true}, copy_of, in(state), out(flat));
      patches.run(amr::own_faces, stencil, in(flat), out(flux));
    });
  };
  CHECK_NOTHROW(reading(amr::Stencil{"in plane", 0, [](auto face, auto flat, auto to) {
                                       for (int axis = 0; axis < 3; ++axis)
                                         to(face, axis) = flat(face.in_plane);
                                     }}));
  CHECK_THROWS_WITH(reading(amr::Stencil{"anywhere", 0,
                                         [](auto face, auto flat, auto to) {
                                           for (int axis = 0; axis < 3; ++axis)
                                             to(face, axis) = flat(face);
                                         }}),
                    contains("'anywhere' reads component 0"));
}

TEST_CASE("a stencil whose cells would race is refused") {
  const auto after_fluxes = [](const auto& run) {
    set_up(2, [=](Patches& patches, const Field& state, const Field& flux) {
      Still().fluxes(patches, 0, state, flux);
      run(patches, state, flux);
    });
  };
  CHECK_THROWS_WITH(
      after_fluxes([](Patches& patches, const Field& state, const Field&) {
        patches.run(own_cells, reaching<0, 1, 0>, in(state), out(state));
      }),
      contains("'reaching' writes component 0 of argument 2") && contains("order of the cells"));
  CHECK_THROWS_WITH(after_fluxes([](Patches& patches, const Field&, const Field& flux) {
                      constexpr amr::Stencil scatter{"scatter", 0, [](auto cell, auto to) {
                                                       to(cell) += 1;
                                                       to(cell.moved(0, 1)) -= 1;
                                                     }};
                      patches.run(own_cells, scatter, out(flux));
                    }),
                    contains("order of the cells"));
  CHECK_NOTHROW(after_fluxes([](Patches& patches, const Field&, const Field& flux) {
    patches.run(own_cells, reaching<1, 1, 1>, in(flux), out(flux));
  }));
}

TEST_CASE("a negative rate limits the step as a positive one does") {
  const auto physics = std::make_shared<Still>();
  physics->steps_for_each_time = -10;
  Runtime runtime({.devices = "cpu"});
  amr::Simulation simulation(runtime, walled(4, 4, 1), physics);
  simulation.step(1);
  CHECK(std::abs(simulation.progress().time - 0.1) < 1e-15);
}

// The flux is that of the level, so refluxing corrects cells whose states were all admitted.
struct Leaking : Still {
  void fluxes(Patches& patches, double dt, const Field& /*state*/,
              const Field& flux) const override {
    constexpr amr::Stencil even{
        "even", 0, [](auto face, auto value, auto to) { to(face, 0) = to(face, 1) = value; }};
    patches.run(amr::own_faces, even, dt < 0.075 ? -1000.0 : 0.0, out(flux));
  }
  void admit(Patches& patches, const Field& state, const Field& verdicts) const override {
    constexpr amr::Stencil same{"same", 0, [](auto cell, auto u, auto to) { to(cell) = u(cell); }};
    patches.run(own_cells, same, in(state), out(verdicts));
  }
};

TEST_CASE("a run ends where no mixture keeps refluxing among the admitted states") {
  Runtime runtime(
      GENERATE(Config{.devices = "cpu"}, Config{.split = "static:0,1", .simulate = "laptop"}));
  amr::Simulation simulation(runtime, walled(8, 8, 2), std::make_shared<Leaking>());
  simulation.step();
  CHECK_THROWS_WITH(simulation.snapshot().get(), contains("refluxing leaves a cell of level 0"));
  CHECK_THROWS_WITH(simulation.step(), contains("refluxing leaves a cell of level 0"));
}

TEST_CASE("boundaries that cannot apply are refused") {
  struct Wandering : Still {
    void fill_ghosts(amr::Ghosts& ghosts, const Field& state) const override {
      ghosts.run(reaching<1, 3, 0>, in(state), out(state));
    }
  };
  Runtime runtime({.devices = "cpu"});
  CHECK_THROWS_WITH(amr::Simulation(runtime, walled(4, 4, 1), std::make_shared<Wandering>()),
                    contains("at a boundary it has only its cell"));
  Window physics;
  physics.rules[3] = Boundary::odd();
  CHECK_THROWS_WITH(amr::Simulation(runtime, {}, std::make_shared<Window>(physics)),
                    contains("u at the high side of y would have no effect"));
}

TEST_CASE("a stencil runs once on each cell of its region, and on no other") {
  struct Counting : Window {
    void derive(Patches& patches, const Field& /*state*/, const Field& values) const override {
      constexpr amr::Stencil count{"count", 1, [](auto cell, auto to) { to(cell) += 1; }};
      const Field calls = patches.field();
      patches.run({3, 3}, set_all, 0.0, out(calls));
      patches.run({1, 0}, count, out(calls));
      Window::derive(patches, calls, values);
    }
  };
  Runtime runtime({.devices = "cpu"});
  const amr::Simulation simulation(runtime, walled(7, 5, 1), std::make_shared<Counting>());
  // The cells that see the region, which is 8 by 6, from each diagonal.
  const amr::Snapshot seen = simulation.snapshot_with_derived().get();
  for (int component = 1; const int cells : {5 * 3, 4 * 3, 5 * 2, 4 * 2})
    CHECK(std::abs(seen.total(component++) * 35 - cells) < 1e-12);
}

TEST_CASE("a program reads its own keys, and gets plotfiles, checkpoints and a restart") {
  const TemporaryDirectory folder;
  const std::string file = folder.path() / "inputs";
  std::ofstream(file)
      << "max_step = 4\namr.n_cell = 8 8\ngeometry.prob_hi = 1 1\namr.max_level = 1\n"
         "amr.v = 0\namr.check_int = 9\nown.steps = 20\nown.list = 1 2 3\nown.typo = 1\n"
      << "amr.plot_file = \"" << file << "-plt\"\namr.check_file = \"" << file << "-chk\"\n";
  std::vector<std::string> warnings;
  Runtime runtime(
      {.devices = "cpu", .on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  const auto run_with = [&](const std::string& words) {
    const std::array argv{"program", file.c_str(), words.c_str()};
    amr::Inputs inputs(3, argv.data());
    CHECK(inputs.get<std::vector<int>>("own.list") == std::vector{1, 2, 3});
    CHECK(inputs.get("own.name", "none") == "none");
    const auto physics = std::make_shared<Window>();
    physics->steps_for_each_time = inputs.get<unsigned char>("own.steps");
    return amr::run(runtime, inputs, physics);
  };
  const amr::Snapshot whole = run_with("amr.chk_int=2 amr.plot_int=2");
  CHECK(std::abs(whole.progress.time - 0.2) < 1e-15);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains("inputs:9: own.typo is ignored"));
  const std::string header =
      (std::ostringstream() << std::ifstream(file + "-plt00002/Header").rdbuf()).str();
  CHECK_THAT(header, contains("5\nu\nsw\nse\nnw\nne\n"));
  CHECK((amr::read_checkpoint(file + "-chk00004") == whole));
  CHECK((run_with("amr.restart=\"" + file + "-chk00002\"") == whole));
  CHECK_THROWS_WITH(run_with("own.steps=300"), contains("own.steps is out of range"));
  CHECK_THROWS_WITH(run_with("prob.size=1"), contains("prob.size would change the solution"));
}

}  // namespace
}  // namespace hetra::test
