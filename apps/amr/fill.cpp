#include "fill.hpp"

namespace hetra::amr {
namespace {

// The coarse cells that those of `gap` are interpolated from.
Cells around(const Cells& gap, const Geometry& fine) {
  return grown(coarsened(gap, fine.ratio()), fine.along_axes(1, 0));
}

std::vector<Cells> gaps_of(const Layout* own, const Cells& box) {
  return own != nullptr ? own->gaps_in(box) : std::vector{box};
}

void add_sources(std::vector<Image>& sources, const Geometry& geometry, const Cells& box) {
  for (const Image& image : geometry.images_of(box)) sources.push_back({image.source});
}

std::optional<Routes> routes_from_own(const Layout& own, const Layout& to, const Point& ghosts) {
  // Grids that only move between devices are their rank's own affair.
  if (own.grids() == to.grids() && ghosts == Point{}) return std::nullopt;
  const auto padded = [&](const Cells& box) { return grown(box, ghosts); };
  const auto sources_of = [&](const Cells& box) {
    std::vector<Image> sources;
    add_sources(sources, to.geometry(), padded(box));
    return sources;
  };
  return routes_between(own, to, {sources_of, padded});
}

std::optional<Routes> routes_from_coarse(const Layout& coarse, const Layout* own, const Layout& to,
                                         const Point& ghosts) {
  const Geometry& geometry = to.geometry();
  const auto sources_of = [&](const Cells& box) {
    std::vector<Image> sources;
    for (const Image& image : geometry.images_of(grown(box, ghosts))) {
      for (const Cells& gap : gaps_of(own, image.source))
        add_sources(sources, coarse.geometry(), around(gap, geometry));
    }
    return sources;
  };
  const auto users_of = [&](const Cells& box) {
    return grown(refined(grown(box, geometry.along_axes(1, 0)), geometry.ratio()), ghosts);
  };
  return routes_between(coarse, to, {sources_of, users_of});
}

}  // namespace

Fill::Fill(SharedLayout layout, Target target, const Layout* own, const Layout* coarse)
    : layout_(std::move(layout)) {
  const Law& law = layout_->law();
  const Geometry& geometry = layout_->geometry();
  if (coarse != nullptr) coarse_geometry_ = coarse->geometry();
  const bool is_padded = target == Target::padded;
  const Point ghosts = geometry.along_axes(is_padded ? law.ghost_cells : 0, 0);
  std::vector<Exchange::Demand> from_own;
  std::vector<Exchange::Demand> from_coarse;
  for (const Batch& batch : layout_->batches()) {
    Rest& rest = rests_.emplace_back();
    std::vector<Interpolation> interpolations;
    std::vector<BoundaryList::Part> boxes;
    std::vector<BoundaryList::Part> coarse_boxes;
    const auto add_gap = [&](const Patch& patch, const Cells& gap, const Corner& to) {
      const Cells needed = around(gap, geometry);
      const Window gathered = Window::dense(rest.coarse_cells, needed);
      rest.coarse_cells += needed.size();
      for (const Image& under : coarse->geometry().images_of(needed))
        from_coarse.push_back({under.source, patch.batch, gathered.looking_ahead(under.shift)});
      coarse_boxes.push_back({needed, gathered});
      interpolations.push_back({gap, to, gathered});
    };
    for (const Patch& patch : batch.patches) {
      const auto& [cells, to] = boxes.emplace_back(
          BoundaryList::Part{grown(patch.cells, ghosts), is_padded ? patch.padded : patch.stored});
      for (const Image& image : geometry.images_of(cells)) {
        from_own.push_back({image.source, patch.batch, to.looking_ahead(image.shift)});
        if (coarse == nullptr) continue;
        for (const Cells& gap : gaps_of(own, image.source))
          add_gap(patch, gap, {to, gap.lo + image.shift});
      }
    }
    if (coarse != nullptr) rest.coarse_boundaries = {law, coarse->geometry(), coarse_boxes};
    rest.refinement = {*layout_, batch.site, interpolations};
    rest.boundaries = {law, geometry, boxes};
  }
  if (own != nullptr) {
    own_.emplace(Exchange::state_of(*own), *layout_, from_own,
                 routes_from_own(*own, *layout_, ghosts));
  }
  if (coarse != nullptr) {
    coarse_.emplace(Exchange::state_of(*coarse), *layout_, from_coarse,
                    routes_from_coarse(*coarse, own, *layout_, ghosts));
  }
}

Fill::Delivery Fill::receive(Accesses& accesses, std::size_t batch, const Sources& sent) const {
  Delivery delivery{
      .fill = shared_from_this(), .batch = batch, .fraction = sent.fraction, .time = sent.time};
  if (own_) delivery.own = own_->receive(accesses, batch, sent.own);
  if (!coarse_) return delivery;
  if (sent.fraction < 1)
    delivery.coarse_before = coarse_->receive(accesses, batch, sent.coarse_before);
  if (sent.fraction > 0)
    delivery.coarse_after = coarse_->receive(accesses, batch, sent.coarse_after);
  return delivery;
}

void Fill::Delivery::into(Sequence& sequence, const Field& target, const Locals& locals) const {
  const Law& law = fill->layout_->law();
  const Rest& rest = fill->rests_[batch];
  if (rest.coarse_cells > 0) {
    const Field gathered{sequence.temporary<double>(Extent{law.components, rest.coarse_cells})};
    coarse_before.into(sequence, gathered, locals, 1 - fraction, false);
    coarse_after.into(sequence, gathered, locals, fraction, fraction < 1);
    rest.coarse_boundaries.run(sequence, law, fill->coarse_geometry_.value(), time, gathered);
    rest.refinement.run(sequence, *fill->layout_, time, target, gathered);
  }
  // These come last, since the neighbours on other devices take longest to arrive.
  own.into(sequence, target, locals, 1, false);
  rest.boundaries.run(sequence, law, fill->layout_->geometry(), time, target);
}

}  // namespace hetra::amr
