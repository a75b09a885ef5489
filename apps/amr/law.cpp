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
  DryPatches(const Law& law, const Geometry& geometry)
      : inside{law, geometry, sequence, 0, nullptr, &tally}, state(patches.field(law.components)) {}

  // An output that is left unwritten would hold whatever was in its memory.
  void require_written(std::string_view function, const Field& output, Region region) const {
    for (int component = 0; component < output.array.extent(0); ++component) {
      const auto found = tally.written.find({output.number, component});
      if (found != tally.written.end() && found->second >= region.above) continue;
      throw UsageError(fmt::format(
          "{}() must write all {} components of its output over {}, even those that are 0, but on "
          "level {} in {} dimensions no stencil writes component {} there",
          function, output.array.extent(0), region == own_faces ? "own_faces" : "own_cells",
          inside.geometry.level(), inside.law.dimensions, component));
    }
  }

  Sequence sequence;
  StencilTally tally;
  Patches::Inside inside;
  Patches patches{inside};
  const Field state;
};

using Writer = void (Physics::*)(Patches&, const Field&, const Field&) const;

// For a function that writes a value for each cell.
StencilTally try_writer(const Law& law, const Geometry& geometry, std::string_view name,
                        Writer write) {
  DryPatches dry(law, geometry);
  const bool is_test = name == "admit";  // which is optional, and has no ghost cells
  dry.inside.has_ghost_cells = !is_test;
  const Field values = dry.patches.field();
  (*law.physics.*write)(dry.patches, dry.state, values);
  if (!is_test || !dry.tally.flops.empty()) dry.require_written(name, values, own_cells);
  return dry.tally;
}

void try_out(Law& law, const Geometry& geometry, bool is_refined) {
  const Physics& physics = *law.physics;
  DryPatches start(law, geometry);
  physics.initialise(start.patches, start.state);
  start.require_written("initialise", start.state, own_cells);
  law.rates = try_writer(law, geometry, "rates", &Physics::rates);
  if (is_refined) try_writer(law, geometry, "tag", &Physics::tag);
  if (!try_writer(law, geometry, "admit", &Physics::admit).flops.empty()) law.tests_states = true;

  DryPatches step(law, geometry);
  const Field flux = step.patches.field(law.dimensions * law.components);
  physics.fluxes(step.patches, 0, step.state, flux);
  // It may return at once for a dt of 0.
  if (!step.tally.flops.empty()) step.require_written("fluxes", flux, own_faces);
  physics.sources(step.patches, step.state, step.patches.field(law.components));
  law.step = step.tally;

  DryPatches rest(law, geometry);
  if (law.derived > 0) physics.derive(rest.patches, rest.state, rest.patches.field(law.derived));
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
      components(static_cast<int>(checked(physics).components().size())),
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
