#include "amr/problems/accuracy.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

#include "amr/problems/riemann.hpp"
#include "over_ranks.hpp"

namespace hetra::amr {
namespace {

using Position = std::array<double, 3>;
// The first component at a place. It is empty where that is not known.
using Solution = std::function<double(const Position&)>;

// Where what a uniform flow has carried to `place` was at time 0.
Position upstream(Position place, const double* velocity, double time, const Domain& domain) {
  for (std::size_t axis = 0; std::cmp_less(axis, domain.dimensions); ++axis) {
    const double length = domain.prob_hi[axis] - domain.prob_lo[axis];
    place[axis] -= velocity[axis] * time;
    if (domain.is_periodic[axis])
      place[axis] -= length * std::floor((place[axis] - domain.prob_lo[axis]) / length);
  }
  return place;
}

Solution solution_of(const AdvectionProblem& problem, const Domain& domain, double time) {
  if (!problem.velocity && std::fmod(time, 2) != 0) return {};
  return [=](const Position& place) {
    const Position from =
        upstream(place, problem.velocity.value_or(Position{}).data(), time, domain);
    const Position centre = problem.centre();
    return gaussian_at(from[0] - centre[0], from[1] - centre[1],
                       problem.is_ball ? from[2] - centre[2] : 0);
  };
}

Solution solution_of(const GasProblem& gas, const Domain& domain, double time) {
  if (gas.gravity != Position{} || gas.start == GasProblem::Start::blast) return {};
  const auto axes = static_cast<std::size_t>(domain.dimensions);
  if (gas.start == GasProblem::Start::wave) {
    if (std::ranges::count(std::span(domain.is_periodic).first(axes), false) > 0) return {};
    return [=](const Position& place) {
      const Position from = upstream(place, gas.states[0].velocity, time, domain);
      double turns = 0;
      for (std::size_t axis = 0; axis < axes; ++axis)
        turns +=
            (from[axis] - domain.prob_lo[axis]) / (domain.prob_hi[axis] - domain.prob_lo[axis]);
      return gas.states[0].density * (1 + gas.amplitude * std::sin(2 * std::numbers::pi * turns));
    };
  }
  const auto exact = RiemannSolution::of(gas.states[0], gas.states[1], gas.gamma);
  if (!exact || std::isfinite(gas.split[1]) || time <= 0) return {};
  const auto density = [exact, split = gas.split[0], time](const Position& place) {
    return exact->density_at((place[0] - split) / time);
  };
  // It holds for a tube without ends, and so until a wave reaches one.
  const auto is_calm = [&](const Position& end, std::size_t side) {
    const GasState& state = gas.states[side];
    const GasProblem::Wall wall = gas.walls[side][0];
    return density(end) == state.density &&
           (wall == GasProblem::Wall::outflow ||
            (wall == GasProblem::Wall::reflecting && state.velocity[0] == 0));
  };
  if (domain.is_periodic[0] || !is_calm(domain.prob_lo, 0) || !is_calm(domain.prob_hi, 1))
    return {};
  return density;
}

}  // namespace

Accuracy::Accuracy(const Example& example, const Snapshot& snapshot, Runtime* runtime) {
  const auto& [steps, time, dt, updates] = snapshot.progress;
  const Solution exact = example.gas ? solution_of(*example.gas, snapshot.domain, time)
                                     : solution_of(example.advection, snapshot.domain, time);
  const std::size_t last = snapshot.initial_totals.size() - 1;
  double volume = 0;
  double excess = 0;
  double errors = 0;
  double worst = 0;
  snapshot.for_each_cell([&](const Snapshot::Sample& cell) {
    const double above = (cell.values[0] - 1) * cell.volume;
    volume += cell.volume;
    excess += above;
    for (std::size_t d = 0; d < 2; ++d) centroid[d] += above * cell.centre[d];
    const double error = exact ? std::abs(cell.values[0] - exact(cell.centre)) : 0;
    errors += error * cell.volume;
    worst = std::max(worst, error);
    if (!example.gas) return;
    double internal = cell.values[last];
    for (std::size_t n = 1; n < last; ++n)
      internal -= cell.values[n] * cell.values[n] / cell.values[0] / 2;
    least_density = std::min(least_density, cell.values[0]);
    least_pressure = std::min(least_pressure, (example.gas->gamma - 1) * internal);
  });
  mass = snapshot.total(0);
  energy = snapshot.total(static_cast<int>(last));
  if (runtime != nullptr) {
    for (double* sum :
         {&mass, &energy, &volume, &excess, &errors, &centroid.front(), &centroid.back()})
      *sum = apps::sum_over_ranks(*runtime, *sum);
    worst = std::ranges::max(runtime->all_gather(worst));
    for (double* least : {&least_density, &least_pressure})
      *least = std::ranges::min(runtime->all_gather(*least));
  }
  mass_drift = std::abs(mass / snapshot.initial_totals[0] - 1);
  energy_drift = std::abs(energy / snapshot.initial_totals[last] - 1);
  for (double& coordinate : centroid) coordinate /= excess;
  if (!exact) return;
  l1_error = errors / volume;
  max_error = worst;
}

}  // namespace hetra::amr
