#include "boundaries.hpp"

#include "patches.hpp"

namespace hetra::amr {
namespace {

constexpr Kernel apply_rule{
    "boundary", [](auto z, auto y, auto x, auto /*layer*/, const auto& rule, auto field) {
      const auto ghost = detail::ghost_at(z, y, x, rule.place, 0, 0, 0);
      const auto from = k::select(rule.mirrors != 0, ghost.mirror.offset, ghost.last.offset);
      field(rule.component, ghost.offset) = rule.value + rule.weight * field(rule.component, from);
    }};

// The cells of `box` that lie more than `done` beyond a side, up to the domain's own width further.
Cells beyond(Cells box, Side side, Index done, const Geometry& geometry) {
  const Point& end = geometry.cells().hi;
  const int axis = side.axis;
  Cells allowed = box;
  allowed.lo[axis] = side.is_high ? end[axis] + done : -done - end[axis];
  allowed.hi[axis] = allowed.lo[axis] + end[axis];
  for (int later = axis + 1; later < 3; ++later) {
    if (!geometry.is_periodic(later))
      std::tie(allowed.lo[later], allowed.hi[later]) = std::pair(0, end[later]);
  }
  return common(box, allowed);
}

detail::StencilRow row_for(const Cells& ghosts, const Window& window, Side side, Index end) {
  detail::StencilRow row{table_box({{}, ghosts.extent()}), place_of(ghosts.lo, window)};
  row.place.outward[side.axis] = side.is_high ? 1 : -1;
  const Index first = ghosts.lo[side.axis];
  row.place.depth = static_cast<int>(side.is_high ? first - end + 1 : -first);
  return row;
}

RuleRow rule_for(const detail::StencilRow& row, int component, const Boundary& boundary) {
  using enum Boundary::Kind;
  const Boundary::Kind kind = boundary.kind;
  const double weight = kind == odd ? -1 : 1;
  return {row.box,
          row.place,
          component,
          kind == even || kind == odd ? 1 : 0,
          kind == fixed ? 0 : weight,
          kind == fixed ? boundary.value : 0};
}

}  // namespace

BoundaryList::BoundaryList(const Law& law, const Geometry& geometry, std::span<const Part> parts) {
  for (int axis = 0; axis < law.dimensions; ++axis) {
    const Index width = geometry.cells().hi[axis];
    for (Index done = 0; !geometry.is_periodic(axis) && done < law.ghost_cells; done += width) {
      Pass pass{axis};
      std::vector<RuleRow> rules;
      for (const Side side : {Side{axis, false}, Side{axis, true}}) {
        std::vector<detail::StencilRow> rows;
        for (const auto& [cells, window] : parts) {
          const Cells ghosts = beyond(cells, side, done, geometry);
          if (ghosts.empty()) continue;
          rows.push_back(row_for(ghosts, window, side, width));
          for (int n = 0; n < law.components; ++n)
            rules.push_back(rule_for(rows.back(), n, law.boundary(side, n)));
        }
        pass.sides[side.is_high ? 1 : 0] = detail::StencilTable(std::move(rows));
      }
      if (rules.empty()) break;
      pass.rules = BoxTable(std::move(rules));
      passes_.push_back(std::move(pass));
    }
  }
}

void BoundaryList::run(Sequence& sequence, const Law& law, const Geometry& geometry, double time,
                       const Field& field) const {
  Patches::Inside inside{law, geometry, sequence, time};
  for (const Pass& pass : passes_) {
    const auto values = static_cast<double>(pass.rules.items());
    sequence.parallel_for(pass.rules, 1, apply_rule, out(field.array),
                          cost(Cost{2 * values, 2 * values * sizeof(double)}));
    for (const bool is_high : {false, true}) {
      const detail::StencilTable& table = pass.sides[is_high ? 1 : 0];
      Ghosts ghosts(inside, {pass.axis, is_high}, table);
      if (table.items() > 0) law.physics->fill_ghosts(ghosts, field);
    }
  }
}

}  // namespace hetra::amr
