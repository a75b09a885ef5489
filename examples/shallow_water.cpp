// A round dam breaks in shallow water, on an adaptive mesh, with hetra::amr.
// shallow_water [PICTURE.png]
#include <hetra/amr/simulation.hpp>

#include <array>
#include <cmath>
#include <cstdio>

namespace amr = hetra::amr;
namespace k = hetra::k;

constexpr double gravity = 1;

// Component 0 is the depth, and 1 + axis the momentum along that axis.
auto wave_speed(const auto& u, int axis) {
  return k::abs(u[1 + axis] / u[0]) + k::sqrt(gravity * u[0]);
}

auto values_at(auto state, auto place) {
  return std::array{state(place, 0), state(place, 1), state(place, 2)};
}

constexpr amr::Stencil dam{"dam", 8, [](auto cell, auto state) {
                             const auto x = cell.centre[0] - 0.5;
                             const auto y = cell.centre[1] - 0.5;
                             state(cell, 0) = k::select(x * x + y * y < 0.01, 2.0, 1.0);
                             state(cell, 1) = state(cell, 2) = 0;
                           }};

constexpr amr::Stencil crossings{"crossings", 12,
                                 [](auto cell, auto dx, auto dy, auto state, auto rate) {
                                   const auto u = values_at(state, cell);
                                   rate(cell) = wave_speed(u, 0) / dx + wave_speed(u, 1) / dy;
                                 }};

constexpr amr::Stencil steep{
    "steep", 6, [](auto cell, auto state, auto tags) {
      const auto jump = [&](int axis) {
        return k::abs(state(cell.moved(axis, 1)) - state(cell.moved(axis, -1)));
      };
      tags(cell) = k::select(k::max(jump(0), jump(1)) > 0.02, 1.0, 0.0);
    }};

constexpr amr::Stencil rusanov{
    "rusanov", 70, [](auto face, auto state, auto flux) {
      for (int axis = 0; axis < 2; ++axis) {
        const auto left = values_at(state, face.moved(axis, -1));
        const auto right = values_at(state, face);
        const auto speed = k::max(wave_speed(left, axis), wave_speed(right, axis));
        for (int n = 0; n < 3; ++n) {
          const auto exact = [&](const auto& u) {
            return u[n] * u[1 + axis] / u[0] + (n == 1 + axis ? gravity / 2 : 0) * u[0] * u[0];
          };
          flux(face, axis * 3 + n) =
              (exact(left) + exact(right) - speed * (right[n] - left[n])) / 2;
        }
      }
    }};

struct ShallowWater : amr::Physics {
  using Field = amr::Field;

  std::vector<std::string> components() const override {
    return {"depth", "x_momentum", "y_momentum"};
  }
  int ghost_cells() const override { return 1; }

  void initialise(amr::Patches& patches, const Field& state) const override {
    patches.run(amr::own_cells, dam, out(state));
  }
  void rates(amr::Patches& patches, const Field& state, const Field& rate) const override {
    patches.run(amr::own_cells, crossings, patches.spacing(0), patches.spacing(1), in(state),
                out(rate));
  }
  void tag(amr::Patches& patches, const Field& state, const Field& tags) const override {
    patches.run(amr::own_cells, steep, in(state), out(tags));
  }
  void fluxes(amr::Patches& patches, double /*dt*/, const Field& state,
              const Field& flux) const override {
    patches.run(amr::own_faces, rusanov, in(state), out(flux));
  }
};

int main(int argc, char** argv) {
  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  const amr::Settings settings{.domain{.n_cell{64, 64, 1}},
                               .levels{3, {.max_grid_size{32, 32, 1}}}};
  amr::Simulation simulation(rt, settings, std::make_shared<ShallowWater>());
  constexpr double end = 0.2;
  while (simulation.progress().time < end) simulation.step(end);

  const amr::Snapshot result = simulation.snapshot().get();
  if (argc > 1) amr::write_picture(argv[1], result);
  const double drift = result.total(0) / result.initial_totals[0] - 1;
  const double momentum = std::hypot(result.total(1), result.total(2));
  std::printf("%zu levels; the water drifts by %.1e, and its momentum by %.1e\n",
              result.levels.size(), drift, momentum);
  return result.levels.size() == 3 && std::abs(drift) < 1e-13 && momentum < 1e-13 ? 0 : 1;
}
