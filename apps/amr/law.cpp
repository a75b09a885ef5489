#include "law.hpp"

#include <fmt/core.h>

#include "patches.hpp"

namespace hetra::amr {

Law::Law(std::shared_ptr<const Physics> given, const Settings& settings)
    : physics(std::move(given)), refluxes(settings.do_reflux) {
  if (!physics) throw UsageError("a simulation needs physics");
  shape = {static_cast<int>(physics->components().size()), physics->ghost_cells()};
  if (shape.components < 1 || shape.ghost_cells < 1 || shape.ghost_cells > 8) {
    throw UsageError(fmt::format("physics needs a component and 1 to 8 ghost cells, not {} and {}",
                                 shape.components, shape.ghost_cells));
  }
  // A task's cost is declared before it runs, so the stencils are counted on a sample.
  const Geometry sample(
      {.dimensions = settings.domain.dimensions == 3 ? 3 : 2, .n_cell{16, 16, 16}});
  const Site cpu;
  const Layout layout(sample, shape, {sample.cells()}, std::array{&cpu});
  const auto flops_of = [&](const auto& call) {
    Patches::Inside inside(layout, layout.batches()[0], 0);
    Patches patches(inside);
    const Field state = patches.field(shape.components);
    call(patches, state, patches.field(3 * shape.components));
    return inside.flops_for_each_cell;
  };
  step_flops = flops_of([&](Patches& patches, const Field& state, const Field& flux) {
    physics->fluxes(patches, 0, state, flux);
  });
  rate_flops = flops_of([&](Patches& patches, const Field& state, const Field& rate) {
    physics->rates(patches, state, rate);
  });
}

}  // namespace hetra::amr
