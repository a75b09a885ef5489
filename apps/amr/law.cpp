#include "law.hpp"

#include <fmt/core.h>

#include <cmath>

#include "patches.hpp"

namespace hetra::amr {
namespace {

std::vector<Boundary> boundaries_at(Side side, const Physics& physics, const Domain& domain) {
  std::vector<Boundary> all;
  for (const std::string& name : physics.components()) {
    const Boundary own = all.emplace_back(physics.boundary(side, static_cast<int>(all.size())));
    const auto refuse = [&](std::string_view cause) {
      throw UsageError(fmt::format("the boundary of {} at the {} side of {} {}", name,
                                   side.is_high ? "high" : "low", "xyz"[side.axis], cause));
    };
    if (!std::isfinite(own.value)) refuse("is not finite");
    if (domain.is_periodic[static_cast<std::size_t>(side.axis)] &&
        own.kind != Boundary::Kind::outflow)
      refuse("would have no effect, since geometry.is_periodic is set there");
  }
  return all;
}

// Calls functions of the physics with patches that check its stencils and run none.
struct DryPatches {
  // `given` is where the state has values.
  DryPatches(const Law& law, const Geometry& geometry, std::optional<Region> given)
      : flow(law.dimensions),
        inside{law, geometry, sequence, 0, nullptr, &tally, &flow},
        state(patches.field(law.components)) {
    if (given) flow.give(state, *given);
  }

  // For an output that the library clears first.
  Field zeros(int components) {
    Field made = patches.field(components);
    flow.give(made, own_cells);
    return made;
  }

  // An output that is left unwritten would hold whatever was in its memory.
  void require_written(std::string_view function, const Field& output, Region region) {
    for (int component = 0; component < output.array.extent(0); ++component) {
      Margins cells;
      if (region == own_faces)
        cells.hi[static_cast<std::size_t>(component / inside.law.components)] = 1;
      if (flow.need(output, component, cells)) continue;
      throw UsageError(fmt::format(
          "{}() must write all {} components of its output over {}, even those that are 0, but on "
          "level {} in {} dimensions no stencil writes component {} over all of that",
          function, output.array.extent(0), region == own_faces ? "own_faces" : "own_cells",
          inside.geometry.level(), inside.law.dimensions, component));
    }
    flow.check();
  }

  Sequence sequence;
  StencilTally tally;
  DataFlow flow;
  Patches::Inside inside;
  Patches patches{inside};
  const Field state;
};

// Returns whether the physics has a test of its states.
bool try_admit(const Law& law, const Geometry& geometry) {
  DryPatches dry(law, geometry, own_cells);
  dry.inside.has_ghost_cells = false;
  const Field verdicts = dry.patches.field();
  law.physics->admit(dry.patches, dry.state, verdicts);
  if (dry.tally.flops.empty()) return false;
  dry.require_written("admit", verdicts, own_cells);
  return true;
}

StencilTally try_step(const Law& law, const Geometry& geometry, Region with_ghosts) {
  DryPatches dry(law, geometry, with_ghosts);
  const Field flux = dry.patches.field(law.dimensions * law.components);
  law.physics->fluxes(dry.patches, 0, dry.state, flux);
  dry.require_written("fluxes", dry.state, own_cells);
  // It may return at once for a dt of 0.
  if (!dry.tally.flops.empty()) dry.require_written("fluxes", flux, own_faces);
  const Field source = dry.zeros(law.components);
  law.physics->sources(dry.patches, dry.state, source);
  dry.require_written("sources", source, own_cells);
  return dry.tally;
}

void try_out(Law& law, const Geometry& geometry, bool is_refined) {
  const Physics& physics = *law.physics;
  const Region with_ghosts{law.ghost_cells, law.ghost_cells};
  DryPatches start(law, geometry, std::nullopt);
  physics.initialise(start.patches, start.state);
  start.require_written("initialise", start.state, own_cells);

  // For a function that writes a value for each cell.
  const auto try_writer = [&](std::string_view name, auto write, std::optional<Region> given) {
    DryPatches dry(law, geometry, given);
    const Field values = dry.patches.field();
    (physics.*write)(dry.patches, dry.state, values);
    dry.require_written(name, values, own_cells);
    return dry.tally;
  };
  law.rates = try_writer("rates", &Physics::rates,
                         physics.rates_read_state() ? std::optional(with_ghosts) : std::nullopt);
  if (is_refined) try_writer("tag", &Physics::tag, with_ghosts);
  if (try_admit(law, geometry)) law.tests_states = true;
  law.step = try_step(law, geometry, with_ghosts);

  DryPatches rest(law, geometry, with_ghosts);
  if (law.derived > 0) {
    const Field values = rest.zeros(law.derived);
    physics.derive(rest.patches, rest.state, values);
    rest.require_written("derive", values, own_cells);
  }
  const detail::StencilTable none;
  for (int side = 0; side < 2 * law.dimensions; ++side) {
    Ghosts ghosts(rest.inside, {side / 2, side % 2 == 1}, none);
    if (!geometry.is_periodic(side / 2)) physics.fill_ghosts(ghosts, rest.state);
  }
}

}  // namespace

const Physics& checked(const std::shared_ptr<const Physics>& physics) {
  if (!physics) throw UsageError("a simulation needs physics");
  if (physics->components().empty() || physics->ghost_cells() < 1 || physics->ghost_cells() > 8) {
    throw UsageError(fmt::format("physics needs a component and 1 to 8 ghost cells, not {} and {}",
                                 physics->components().size(), physics->ghost_cells()));
  }
  if (physics->stages() < 1 || physics->stages() > 3)
    throw UsageError(fmt::format("a step has 1 to 3 stages, not {}", physics->stages()));
  return *physics;
}

double StencilTally::flops_on(const Point& patch, int dimensions) const {
  double sum = 0;
  for (const auto& [region, each] : flops)
    sum += each * static_cast<double>(cells_of(region, patch, dimensions).size());
  return sum;
}

Region StencilTally::busiest_region() const {
  const auto busiest = std::ranges::max_element(
      flops, {}, [](const auto& each) { return each.first.one_plane ? 0 : each.second; });
  return busiest != flops.end() ? busiest->first : own_cells;
}

Law::Law(std::shared_ptr<const Physics> given, const Settings& settings,
         std::span<const Geometry> geometries)
    : physics(std::move(given)),
      dimensions(settings.domain.dimensions),
      components(static_cast<int>(physics->components().size())),
      derived(static_cast<int>(physics->derived().size())),
      ghost_cells(physics->ghost_cells()),
      stages(physics->stages()),
      refluxes(settings.do_reflux),
      reaches(dimensions) {
  for (int side = 0; side < 2 * dimensions; ++side)
    boundaries.push_back(boundaries_at({side / 2, side % 2 == 1}, *physics, settings.domain));
  for (const Geometry& geometry : geometries)
    try_out(*this, geometry, &geometry != &geometries.back());
}

std::size_t Law::bytes_for_each_cell() const {
  // Ghost cells add about a half to the temporaries.
  return static_cast<std::size_t>(step.temporaries * 3 / 2 + Index{2} * components) *
         sizeof(double);
}

}  // namespace hetra::amr
