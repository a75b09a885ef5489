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

// Calls each function of the physics, with patches that check its stencils and run none.
void try_out(Law& law, const Geometry& geometry, bool is_refined) {
  const Physics& physics = *law.physics;
  const auto tally_of = [&](const auto& call) {
    Sequence dry;
    StencilTally tally;
    Patches::Inside inside{law, geometry, dry, 0, nullptr, &tally};
    Patches patches(inside);
    call(inside, patches, patches.field(law.components));
    return tally;
  };
  law.step = tally_of([&](Patches::Inside&, Patches& patches, const Field& state) {
    physics.sources(patches, state, patches.field(law.components));
    physics.fluxes(patches, 0, state, patches.field(law.dimensions * law.components));
  });
  law.rates = tally_of([&](Patches::Inside&, Patches& patches, const Field& state) {
    physics.rates(patches, state, patches.field());
  });
  const StencilTally test =
      tally_of([&](Patches::Inside& inside, Patches& patches, const Field& state) {
        inside.has_ghost_cells = false;
        physics.admit(patches, state, patches.field());
      });
  law.tests_states = !test.flops.empty();
  tally_of([&](Patches::Inside& inside, Patches& patches, const Field& state) {
    physics.initialise(patches, state);
    if (is_refined) physics.tag(patches, state, patches.field());
    if (law.derived > 0) physics.derive(patches, state, patches.field(law.derived));
    const detail::StencilTable none;
    for (int side = 0; side < 2 * law.dimensions; ++side) {
      Ghosts ghosts(inside, {side / 2, side % 2 == 1}, none);
      if (!geometry.is_periodic(side / 2)) physics.fill_ghosts(ghosts, state);
    }
  });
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
