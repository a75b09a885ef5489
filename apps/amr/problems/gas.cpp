#include "amr/problems/gas.hpp"

#include <cmath>
#include <numbers>

#include "amr/problems/hllc.hpp"
#include "mesh/validation.hpp"

namespace hetra::amr {

// All three kinds of start in one, so that they share a stencil.
struct GasStart {
  GasState states[4];
  double split[2];
  double centre[3];
  double radius;
  double pressure_in_ball;
  double amplitude;
  double wave_numbers[3];
};
HETRA_STRUCT(GasStart, states, split, centre, radius, pressure_in_ball, amplitude, wave_numbers);

namespace {

template <int Dimensions>
auto primitive_of(const auto& state) {
  const auto& speed = state.velocity;
  if constexpr (Dimensions == 2) {
    return std::array{state.density + 0, speed[0] + 0, speed[1] + 0, state.pressure + 0};
  } else {
    return std::array{state.density + 0, speed[0] + 0, speed[1] + 0, speed[2] + 0,
                      state.pressure + 0};
  }
}

template <int Dimensions>
constexpr Stencil start_gas{
    "start", 60, [](auto cell, auto gamma, const auto& start, auto state) {
      const auto quadrant = k::cast<int>(cell.centre[0] > start.split[0]) +
                            2 * k::cast<int>(cell.centre[1] > start.split[1]);
      auto primitive = primitive_of<Dimensions>(start.states[quadrant]);
      auto distance = k::var(gamma, 0.0);
      auto phase = k::var(gamma, 0.0);
      for (int axis = 0; axis < Dimensions; ++axis) {
        const auto offset = cell.centre[axis] - start.centre[axis];
        distance += offset * offset;
        phase += offset * start.wave_numbers[axis];
      }
      primitive[0] *= 1 + start.amplitude * k::sin(phase);
      primitive[Dimensions + 1] +=
          k::select(distance < start.radius * start.radius, start.pressure_in_ball, 0.0);
      const auto values = Hllc<Dimensions>::conserved(primitive, gamma);
      for (int n = 0; n < Dimensions + 2; ++n) state(cell, n) = values[n];
    }};

// The fallback of the fluxes shares a step equally among the axes, so the fastest one counts for
// all. Gravity must not add much to the speed of sound in a step, or it would take more energy than
// there is.
template <int Dimensions>
auto rate_of(const auto& primitive, auto gamma, auto gravity, const auto& over_spacing) {
  const auto sound = Hllc<Dimensions>::sound_speed(primitive, gamma);
  const auto along = [&](int axis) {
    return (k::abs(primitive[1 + axis]) + sound) * over_spacing[axis];
  };
  auto fastest = k::max(along(0), along(1));
  if constexpr (Dimensions == 3) fastest = k::max(fastest, along(2));
  return Dimensions * fastest + gamma * gravity / sound;
}

template <int Dimensions>
constexpr Stencil signal_rate{
    "signal rate", 12 * Dimensions + 10,
    [](auto cell, auto gamma, auto gravity, auto over_spacing, auto least, auto state, auto rate) {
      const auto own = rate_of<Dimensions>(Hllc<Dimensions>::primitive_at(state, cell, gamma),
                                           gamma, gravity, over_spacing);
      // The floors of the primitive values must not hide a state that is not finite.
      rate(cell) = k::max(own, least) + 0 * (state(cell, 0) + state(cell, Dimensions + 1));
    }};

// The velocities and then the pressure.
template <int Dimensions>
constexpr Stencil velocities_and_pressure{
    "velocities and pressure", 6 * Dimensions, [](auto cell, auto gamma, auto state, auto values) {
      auto internal = state(cell, Dimensions + 1) + 0;
      for (int axis = 0; axis < Dimensions; ++axis) {
        const auto speed = state(cell, 1 + axis) / state(cell, 0);
        internal -= speed * state(cell, 1 + axis) / 2;
        values(cell, axis) = speed;
      }
      values(cell, Dimensions) = (gamma - 1) * internal;
    }};

// A difference in velocity counts as a part of the speed of sound.
template <int Dimensions>
constexpr Stencil steep_gas{
    "steep", 20 * Dimensions,
    [](auto cell, auto jump, auto gamma, auto state, auto derived, auto tags) {
      const auto sound = k::sqrt(k::abs(gamma * derived(cell, Dimensions) / state(cell, 0)));
      auto excess = k::var(jump, 0.0);
      for (int axis = 0; axis < Dimensions; ++axis) {
        const auto below = cell.moved(axis, -1);
        const auto above = cell.moved(axis, 1);
        const auto compare = [&](auto field, int n, auto scale) {
          excess = k::max(excess, k::abs(field(above, n) - field(below, n)) - jump * scale);
        };
        compare(state, 0, k::min(state(above, 0), state(below, 0)));
        compare(derived, Dimensions,
                k::min(derived(above, Dimensions), derived(below, Dimensions)));
        for (int n = 0; n < Dimensions; ++n) compare(derived, n, sound);
      }
      tags(cell) = excess;
    }};

template <int Dimensions>
constexpr Stencil positive_gas{"positive", 2 * Dimensions + 4,
                               [](auto cell, auto state, auto verdicts) {
                                 auto internal = state(cell, 0) * state(cell, Dimensions + 1);
                                 for (int n = 1; n <= Dimensions; ++n)
                                   internal -= state(cell, n) * state(cell, n) / 2;
                                 verdicts(cell) = k::min(state(cell, 0), internal);
                               }};

template <int Dimensions>
constexpr Stencil weight_of_gas{"gravity", 3 * Dimensions,
                                [](auto cell, auto gravity, auto state, auto source) {
                                  auto work = k::var(gravity[0], 0.0);
                                  for (int axis = 0; axis < Dimensions; ++axis) {
                                    work += gravity[axis] * state(cell, 1 + axis);
                                    source(cell, 1 + axis) = gravity[axis] * state(cell, 0);
                                  }
                                  source(cell, Dimensions + 1) = work;
                                }};

// The volume of the cells whose centres lie in the ball, so that a blast gets exactly its energy.
double volume_in_ball(const std::array<double, 3>& centre, double radius,
                      const std::array<double, 3>& spacing, int dimensions) {
  std::array<std::vector<double>, 3> squares{{{}, {}, {0}}};
  double volume = 1;
  double cells = 1;
  for (std::size_t axis = 0; std::cmp_less(axis, dimensions); ++axis)
    cells *= 2 * radius / spacing[axis] + 3;
  // So many hardly differ from the ball.
  if (cells > 1e7)
    return std::numbers::pi * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
  for (std::size_t axis = 0; std::cmp_less(axis, dimensions); ++axis) {
    const double first = std::floor((centre[axis] - radius) / spacing[axis]) + 0.5;
    squares[axis].resize(static_cast<std::size_t>(2 * radius / spacing[axis]) + 3);
    for (double cell = first; double& square : squares[axis])
      square = std::pow(cell++ * spacing[axis] - centre[axis], 2);
    volume *= spacing[axis];
  }
  double inside = 0;
  for (const double z : squares[2]) {
    for (const double y : squares[1]) {
      for (const double x : squares[0]) inside += x + y + z < radius * radius ? 1 : 0;
    }
  }
  return inside * volume;
}

GasStart start_on(std::size_t level, const GasProblem& problem, const Settings& settings) {
  const Domain& domain = settings.domain;
  const auto spacing_of = [&](std::size_t own, std::size_t axis) {
    auto cells = static_cast<double>(domain.n_cell[static_cast<int>(axis)]);
    for (std::size_t above = 0; above < own; ++above) cells *= settings.levels[above].ref_ratio;
    return (domain.prob_hi[axis] - domain.prob_lo[axis]) / cells;
  };
  GasStart start{.split{problem.split[0], problem.split[1]}, .amplitude = problem.amplitude};
  std::ranges::copy(problem.states, start.states);
  std::array<double, 3> spacing{};
  std::array<double, 3> centre{};  // from the domain's corner
  double widest = 0;
  double finest = 0;
  for (std::size_t axis = 0; std::cmp_less(axis, domain.dimensions); ++axis) {
    spacing[axis] = spacing_of(level, axis);
    widest = std::max(widest, spacing[axis]);
    finest = std::max(finest, spacing_of(settings.levels.size() - 1, axis));
    start.centre[axis] = problem.centre[axis];
    centre[axis] = problem.centre[axis] - domain.prob_lo[axis];
    start.wave_numbers[axis] = 2 * std::numbers::pi / (domain.prob_hi[axis] - domain.prob_lo[axis]);
  }
  if (problem.start != GasProblem::Start::blast) return start;
  // A coarse level has to see the ball too, or nothing would be refined.
  start.radius = std::max(problem.radius > 0 ? problem.radius : 3.3 * finest, 1.1 * widest);
  start.pressure_in_ball = (problem.gamma - 1) * problem.energy /
                           volume_in_ball(centre, start.radius, spacing, domain.dimensions);
  return start;
}

template <int Dimensions>
class Gas final : public Physics {
 public:
  Gas(GasProblem problem, const Settings& settings) : problem_(std::move(problem)) {
    for (std::size_t level = 0; level < settings.levels.size(); ++level)
      starts_.push_back(start_on(level, problem_, settings));
  }

  std::vector<std::string> components() const override {
    if (Dimensions == 2) return {"density", "x_momentum", "y_momentum", "energy"};
    return {"density", "x_momentum", "y_momentum", "z_momentum", "energy"};
  }
  int ghost_cells() const override { return 2; }
  int stages() const override { return problem_.stages; }

  void initialise(Patches& patches, const Field& state) const override {
    patches.run(own_cells, start_gas<Dimensions>, problem_.gamma,
                starts_.at(static_cast<std::size_t>(patches.level())), out(state));
  }

  void rates(Patches& patches, const Field& state, const Field& rate) const override {
    const std::array over_spacing{1 / patches.spacing(0), 1 / patches.spacing(1),
                                  1 / patches.spacing(2)};
    const double gravity =
        std::hypot(problem_.gravity[0], problem_.gravity[1], problem_.gravity[2]);
    const double of_inflow = problem_.has_inflow()
                                 ? rate_of<Dimensions>(primitive_of<Dimensions>(problem_.inflow),
                                                       problem_.gamma, gravity, over_spacing)
                                 : 0;
    patches.run(own_cells, signal_rate<Dimensions>, problem_.gamma, gravity, over_spacing,
                of_inflow, in(state), out(rate));
  }

  void tag(Patches& patches, const Field& state, const Field& tags) const override {
    const Field derived = patches.field(Dimensions + 1);
    patches.run({1, 1}, velocities_and_pressure<Dimensions>, problem_.gamma, in(state),
                out(derived));
    const auto level =
        std::min(static_cast<std::size_t>(patches.level()), problem_.jumps.size() - 1);
    patches.run(own_cells, steep_gas<Dimensions>, problem_.jumps[level], problem_.gamma, in(state),
                in(derived), out(tags));
  }

  void fluxes(Patches& patches, double dt, const Field& state, const Field& flux) const override {
    Hllc<Dimensions>::fluxes(patches, problem_.gamma, dt, state, flux);
  }

  void sources(Patches& patches, const Field& state, const Field& source) const override {
    if (problem_.gravity == std::array<double, 3>{}) return;
    patches.run(own_cells, weight_of_gas<Dimensions>, problem_.gravity, in(state), out(source));
  }

  void admit(Patches& patches, const Field& state, const Field& verdicts) const override {
    patches.run(own_cells, positive_gas<Dimensions>, in(state), out(verdicts));
  }

  Boundary boundary(Side side, int component) const override {
    const auto wall = problem_.walls[side.is_high ? 1 : 0][static_cast<std::size_t>(side.axis)];
    if (wall == GasProblem::Wall::outflow) return Boundary::outflow();
    if (wall == GasProblem::Wall::reflecting)
      return component == 1 + side.axis ? Boundary::odd() : Boundary::even();
    const auto values =
        Hllc<Dimensions>::conserved(primitive_of<Dimensions>(problem_.inflow), problem_.gamma);
    return Boundary::fixed(values[static_cast<std::size_t>(component)]);
  }

  std::vector<std::string> derived() const override {
    if (Dimensions == 2) return {"x_velocity", "y_velocity", "pressure"};
    return {"x_velocity", "y_velocity", "z_velocity", "pressure"};
  }
  void derive(Patches& patches, const Field& state, const Field& values) const override {
    patches.run(own_cells, velocities_and_pressure<Dimensions>, problem_.gamma, in(state),
                out(values));
  }

 private:
  GasProblem problem_;
  std::vector<GasStart> starts_;  // for each level
};

}  // namespace

std::shared_ptr<const Physics> physics_of(const GasProblem& problem, const Settings& settings) {
  require_consistent(settings);  // the start is worked out from them
  if (settings.domain.dimensions == 3) return std::make_shared<Gas<3>>(problem, settings);
  return std::make_shared<Gas<2>>(problem, settings);
}

}  // namespace hetra::amr
