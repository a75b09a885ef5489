#include "patches.hpp"

#include "layout.hpp"

namespace hetra::amr {
namespace {

detail::StencilTable table_of(const Batch& batch, Region region, int dimensions) {
  std::vector<detail::StencilRow> rows;
  rows.reserve(batch.patches.size());
  for (const Patch& patch : batch.patches) {
    rows.push_back({table_box(cells_of(region, patch.cells.extent(), dimensions)),
                    place_of(patch.cells.lo, patch.padded)});
  }
  return detail::StencilTable(std::move(rows));
}

constexpr Kernel clear_component{"clear",
                                 [](auto i, auto component, auto to) { to(component, i) = 0; }};

// A field's memory has been used before. Clearing all of it would cost a pass, so only those
// components are cleared that a stencil might leave unwritten, or reads first.
void clear_what_may_be_missed(Patches::Inside& inside, const detail::StencilCall& call) {
  for (const Touch& touch : inside.law.reaches.of(call)) {
    auto& [field, components] =
        inside.fresh.at(static_cast<std::size_t>(call.arguments[touch.argument].field));
    auto is_fresh = components.at(static_cast<std::size_t>(touch.component));
    if (is_fresh && (touch.reads || touch.may_be_skipped)) {
      inside.sequence.parallel_for(Box<1>{0, field.array.extent(1)}, clear_component,
                                   Index{touch.component}, out(field.array));
    }
    is_fresh = false;
  }
}

void launch_stencil(Patches::Inside& inside, const detail::StencilCall& call,
                    const detail::StencilTable& table) {
  if (inside.before_next_stencil) std::exchange(inside.before_next_stencil, nullptr)();
  detail::Coordinates mesh{};
  for (int axis = 0; axis < 3; ++axis) {
    mesh.origin[axis] = inside.geometry.origin()[static_cast<std::size_t>(axis)];
    mesh.spacing[axis] = inside.geometry.spacing(axis);
  }
  const auto cells = static_cast<double>(table.items());
  double values = 0;
  for (const auto& argument : call.arguments) values += static_cast<double>(argument.components);
  call.launch(inside.sequence, table, mesh, {cells * call.flops, cells * values * sizeof(double)});
}

}  // namespace

Cells cells_of(Region region, const Point& patch, int dimensions) {
  Cells cells{each_axis([&](int) { return -region.below; }),
              each_axis([&](int d) { return patch[d] + region.above; })};
  if (region.one_plane || dimensions == 2) std::tie(cells.lo[2], cells.hi[2]) = std::pair(0, 1);
  return cells;
}

detail::BoxPlace place_of(const Point& corner, const Window& window) {
  const Strided own = Corner{window, corner}.strided();
  return {own.first,
          own.row,
          own.plane,
          {static_cast<int>(corner[0]), static_cast<int>(corner[1]), static_cast<int>(corner[2])}};
}

int Patches::level() const { return inside_.geometry.level(); }

double Patches::time() const { return inside_.time; }

double Patches::spacing(int axis) const { return inside_.geometry.spacing(axis); }

Field Patches::field(int components) {
  if (components < 1) throw UsageError("a field needs a component");
  if (inside_.tally != nullptr) inside_.tally->temporaries += components;
  const Index cells = inside_.batch != nullptr ? inside_.batch->padded_cells : 0;
  const auto number = static_cast<int>(inside_.fresh.size());
  const Field made{inside_.sequence.temporary<double>(Extent{components, cells}), number};
  inside_.fresh.push_back({made, std::vector(static_cast<std::size_t>(components),
                                             number > 0 || !inside_.state_is_given)});
  return made;
}

void Patches::run_call(Region region, const detail::StencilCall& call) {
  inside_.law.reaches.require_within(call, region,
                                     inside_.has_ghost_cells ? inside_.law.ghost_cells : 0);
  if (inside_.tally != nullptr) {
    inside_.tally->flops.emplace_back(region, call.flops);
    return inside_.flow->add(call, region, inside_.law.reaches.of(call));
  }
  clear_what_may_be_missed(inside_, call);
  const Batch& batch = *inside_.batch;
  const int dimensions = inside_.law.dimensions;
  // Several of the CPU's tasks may work on a batch at once. Only the submitting thread launches on
  // an accelerator, where a table that is kept need not be sent again.
  if (batch.site.is_cpu())
    return launch_stencil(inside_, call, table_of(batch, region, dimensions));
  const auto [entry, is_new] = batch.stencil_tables.try_emplace(region);
  if (is_new) entry->second = table_of(batch, region, dimensions);
  launch_stencil(inside_, call, entry->second);
}

void Ghosts::run_call(const detail::StencilCall& call) {
  inside_.law.reaches.require_within(call, std::nullopt, 0);
  if (inside_.tally == nullptr) launch_stencil(inside_, call, table_);
}

}  // namespace hetra::amr
