#include "amr/problems/example.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hetra::amr {
namespace {

using Numbers = std::vector<double>;

std::array<double, 3> along_axes(Inputs& inputs, const std::string& name, int dimensions) {
  std::array<double, 3> values{};
  const Inputs::Definition* definition = inputs.find(name);
  for (std::size_t axis = 0; definition != nullptr && std::cmp_less(axis, dimensions); ++axis)
    values[axis] = definition->real(axis);
  return values;
}

// The place of the definition's word among `words`.
std::size_t choice_of(const Inputs::Definition& definition, std::size_t position,
                      std::initializer_list<std::string_view> words) {
  const auto* const found = std::ranges::find(words, definition.text(position));
  if (found == words.end()) {
    definition.refuse(fmt::format("must be one of {}, and is '{:.60}'", fmt::join(words, ", "),
                                  definition.text(position)));
  }
  return static_cast<std::size_t>(found - words.begin());
}

void require_that(bool holds, Inputs& inputs, const std::string& name, std::string_view cause) {
  if (!holds) inputs.require(name).refuse(cause);
}

// As in Advection_AmrLevel, only the levels below tagging.max_NAME_lev have one, and a value that
// reaches it counts.
Numbers level_thresholds(Inputs& inputs, const std::string& name,
                         std::vector<std::string>& warnings) {
  Numbers thresholds = inputs.get("tagging." + name, Numbers{});
  const std::string limit = fmt::format("tagging.max_{}_lev", name);
  if (!thresholds.empty() && inputs.find(limit) == nullptr)
    warnings.push_back(fmt::format("without {}, tagging.{} refines nothing", limit, name));
  const auto levels = static_cast<std::size_t>(std::max(0, inputs.get(limit, 0)));
  thresholds.resize(std::min(thresholds.size(), levels));
  for (double& threshold : thresholds) threshold = std::nextafter(threshold, -HUGE_VAL);
  return thresholds;
}

AdvectionProblem advection_of(Inputs& inputs, const Settings& settings,
                              std::vector<std::string>& warnings) {
  const Domain& domain = settings.domain;
  AdvectionProblem problem;
  if (inputs.find("prob.adv_vel") != nullptr)
    problem.velocity = along_axes(inputs, "prob.adv_vel", domain.dimensions);
  // The two programs of AMReX are told apart by their keys. In three dimensions Advection_AmrLevel
  // starts from a ball, and Advection_AmrCore from a column.
  const Inputs::Definition* core_thresholds = inputs.find("adv.phierr");
  const auto is_tagging = [](const auto* key) { return key->name.starts_with("tagging."); };
  problem.is_ball = domain.dimensions == 3 &&
                    (problem.velocity || std::ranges::any_of(inputs.unused(), is_tagging));
  problem.phierr = level_thresholds(inputs, "phierr", warnings);
  problem.phigrad = level_thresholds(inputs, "phigrad", warnings);
  if (core_thresholds != nullptr) {
    if (!problem.phierr.empty())
      core_thresholds->refuse("cannot be given together with tagging.phierr");
    problem.phierr = inputs.get<Numbers>("adv.phierr");
  }
  if (problem.phierr.empty() && problem.phigrad.empty() && settings.levels.size() > 1 &&
      warnings.empty())
    warnings.emplace_back("without adv.phierr nothing is refined");
  for (std::size_t d = 0; d < 2 && !problem.velocity; ++d) {
    const double length = domain.prob_hi[d] - domain.prob_lo[d];
    if (!domain.is_periodic[d] || std::abs(length - std::round(length)) < 1e-12) continue;
    warnings.push_back(
        fmt::format("the vortex has period 1, so mass is not conserved across geometry.is_periodic "
                    "in {}, of length {}",
                    "xy"[d], length));
  }
  return problem;
}

// A key has one value for all of the states, or one for each.
void read_states(Inputs& inputs, const std::string& prefix, std::span<GasState> states) {
  const auto read = [&](const std::string& key, bool is_positive, const auto& value_in) {
    const std::string name = prefix + key;
    const Numbers values = inputs.get(name, Numbers{value_in(states[0])});
    require_that(values.size() == 1 || values.size() == states.size(), inputs, name,
                 states.size() == 1 ? "takes one value"
                                    : fmt::format("takes 1 or {} values", states.size()));
    for (std::size_t place = 0; GasState & state : states) {
      const double value = value_in(state) = values[place++ % values.size()];
      require_that(std::abs(value) <= 1e50 && (!is_positive || value >= 1e-50), inputs, name,
                   is_positive ? "must be from 1e-50 to 1e50" : "must be from -1e50 to 1e50");
    }
  };
  read("density", true, [](GasState& state) -> double& { return state.density; });
  read("pressure", true, [](GasState& state) -> double& { return state.pressure; });
  for (int axis = 0; axis < 3; ++axis) {
    read(fmt::format("{}_velocity", "xyz"[axis]), false,
         [axis](GasState& state) -> double& { return state.velocity[axis]; });
  }
}

void read_start(Inputs& inputs, const Domain& domain, GasProblem& gas) {
  std::size_t states = 1;
  gas.split = {HUGE_VAL, HUGE_VAL};
  if (gas.start == GasProblem::Start::riemann) {
    const auto split = inputs.get<Numbers>("prob.split");
    require_that(split.size() <= 2, inputs, "prob.split", "takes an x, and perhaps a y");
    std::ranges::copy(split, gas.split.begin());
    states = 2 * split.size();
  } else if (gas.start == GasProblem::Start::blast) {
    gas.centre = along_axes(inputs, "prob.centre", domain.dimensions);
    for (std::size_t axis = 0; std::cmp_less(axis, domain.dimensions); ++axis) {
      require_that(
          gas.centre[axis] >= domain.prob_lo[axis] && gas.centre[axis] <= domain.prob_hi[axis],
          inputs, "prob.centre", "must lie in the domain");
    }
    gas.radius = inputs.get("prob.radius", 0.0);
    require_that(gas.radius >= 0, inputs, "prob.radius", "cannot be negative");
    // With these, Sedov's shock is at 0.75 in two dimensions and at 1 in three, at time 1.
    gas.energy = inputs.get("prob.energy", domain.dimensions == 2 ? 0.311357 : 0.851072);
    require_that(gas.energy > 0, inputs, "prob.energy", "must be positive");
  } else {
    gas.centre = domain.prob_lo;
    gas.amplitude = inputs.get("prob.amplitude", 0.2);
    require_that(std::abs(gas.amplitude) < 1, inputs, "prob.amplitude", "must be between -1 and 1");
  }
  read_states(inputs, "prob.", std::span(gas.states).first(states));
}

GasProblem gas_of(Inputs& inputs, GasProblem::Start start, const Domain& domain) {
  GasProblem gas{start};
  read_start(inputs, domain, gas);
  gas.gamma = inputs.get("euler.gamma", gas.gamma);
  require_that(gas.gamma > 1 && gas.gamma <= 100, inputs, "euler.gamma",
               "must be above 1, and at most 100");
  gas.stages = inputs.get("euler.order", gas.stages);
  require_that(gas.stages == 2 || gas.stages == 3, inputs, "euler.order", "must be 2 or 3");
  gas.gravity = along_axes(inputs, "euler.gravity", domain.dimensions);
  for (std::size_t side = 0; const char* name : {"euler.lo_bc", "euler.hi_bc"}) {
    const Inputs::Definition* walls = inputs.find(name);
    for (std::size_t axis = 0; walls != nullptr && std::cmp_less(axis, domain.dimensions); ++axis) {
      const std::size_t wall = choice_of(*walls, axis, {"outflow", "wall", "inflow", "periodic"});
      if ((wall == 3) != domain.is_periodic[axis])
        walls->refuse(fmt::format("and geometry.is_periodic disagree in {}", "xyz"[axis]));
      gas.walls[side][axis] = static_cast<GasProblem::Wall>(wall % 3);
    }
    ++side;
  }
  if (gas.has_inflow()) read_states(inputs, "euler.inflow_", {&gas.inflow, 1});
  gas.jumps = inputs.get("tagging.jump", gas.jumps);
  require_that(std::ranges::min(gas.jumps) >= 0, inputs, "tagging.jump", "cannot be negative");
  return gas;
}

}  // namespace

Example::Example(Inputs inputs, std::optional<int> dimensions) : Case(inputs, dimensions) {
  const Inputs::Definition* type = inputs.find("prob.type");
  const std::size_t choice =
      type != nullptr ? choice_of(type->single(), 0, {"advection", "riemann", "blast", "wave"}) : 0;
  if (choice == 0) {
    advection = advection_of(inputs, settings, warnings);
  } else {
    gas = gas_of(inputs, static_cast<GasProblem::Start>(choice - 1), settings.domain);
    // Up to this, density and pressure stay positive.
    settings.cfl = inputs.get("adv.cfl", 0.5);
  }
  check_unused(inputs, [this](const std::string& warning) { warnings.push_back(warning); });
}

}  // namespace hetra::amr
