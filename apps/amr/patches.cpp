#include "patches.hpp"

#include <fmt/core.h>

namespace hetra::amr {

int Patches::level() const { return inside_.layout.geometry().level(); }

double Patches::time() const { return inside_.time; }

double Patches::spacing(int axis) const { return inside_.layout.geometry().spacing(axis); }

Field Patches::field(int components) {
  if (components < 1) throw UsageError("a field needs a component");
  return inside_.workspace.take(components, inside_.batch.padded_cells);
}

Patches::Launch Patches::prepare(Region region, double flops, Index components) {
  const Layout& layout = inside_.layout;
  const Batch& batch = inside_.batch;
  const auto [least, most] = std::minmax(region.below, region.above);
  if (least < 0 || most > layout.ghost_cells()) {
    throw UsageError(fmt::format("a stencil's region {{{}, {}}} goes past the {} ghost cells",
                                 region.below, region.above, layout.ghost_cells()));
  }
  const bool is_flat = region.one_plane || layout.geometry().dimensions() == 2;
  Index largest = 0;
  double cells = 0;
  for (const Patch& patch : layout.patches_of(batch)) {
    Point size = patch.cells.extent() + each_axis([&](int) { return region.below + region.above; });
    if (is_flat) size[2] = 1;
    largest = std::max(largest, size.size());
    cells += static_cast<double>(size.size());
  }
  inside_.flops_for_each_cell += flops * cells / static_cast<double>(batch.cells);
  return {&batch.site,
          &batch.table,
          {batch.count, largest},
          {cells * flops, cells * static_cast<double>(components) * sizeof(double)},
          is_flat,
          layout.geometry().origin()};
}

}  // namespace hetra::amr
