#include "fill.hpp"

namespace hetra::amr {
namespace {

// Copies what `from` has of an image's source.
void link_image(std::vector<Exchange::Link>& links, const Layout& from, const Image& image,
                std::size_t batch, const Window& to) {
  from.index().for_each_meeting(image.source, [&](std::size_t position, const Cells& given) {
    const Patch& patch = from.patches()[position];
    links.push_back({patch.batch,
                     batch,
                     {given.extent(), {to, given.lo + image.shift}, {patch.stored, given.lo}}});
  });
}

}  // namespace

Fill::Fill(SharedLayout layout, Target target, const Layout* own, const Layout* coarse)
    : layout_(std::move(layout)) {
  const Law& law = layout_->law();
  const Geometry& geometry = layout_->geometry();
  if (coarse != nullptr) coarse_geometry_ = coarse->geometry();
  const bool is_padded = target == Target::padded;
  const Point ghosts = geometry.along_axes(is_padded ? law.ghost_cells : 0, 0);
  std::vector<Exchange::Link> own_links;
  std::vector<Exchange::Link> coarse_links;
  for (const Batch& batch : layout_->batches()) {
    Rest& rest = rests_.emplace_back();
    std::vector<Interpolation> interpolations;
    std::vector<BoundaryList::Part> boxes;
    std::vector<BoundaryList::Part> coarse_boxes;
    const auto add_gap = [&](const Patch& patch, const Cells& gap, const Corner& to) {
      const Cells around = grown(coarsened(gap, geometry.ratio()), geometry.along_axes(1, 0));
      const Window gathered = Window::dense(rest.coarse_cells, around);
      rest.coarse_cells += around.size();
      for (const Image& under : coarse->geometry().images_of(around))
        link_image(coarse_links, *coarse, under, patch.batch, gathered);
      coarse_boxes.push_back({around, gathered});
      interpolations.push_back({gap, to, gathered});
    };
    for (const Patch& patch : batch.patches) {
      const auto& [cells, to] = boxes.emplace_back(
          BoundaryList::Part{grown(patch.cells, ghosts), is_padded ? patch.padded : patch.stored});
      for (const Image& image : geometry.images_of(cells)) {
        if (own != nullptr) link_image(own_links, *own, image, patch.batch, to);
        if (coarse == nullptr) continue;
        for (const Cells& gap :
             own != nullptr ? own->index().uncovered(image.source) : std::vector{image.source})
          add_gap(patch, gap, {to, gap.lo + image.shift});
      }
    }
    if (!batch.site.runs_bodies()) continue;
    if (coarse != nullptr) rest.coarse_boundaries = {law, coarse->geometry(), coarse_boxes};
    rest.refinement = {*layout_, batch.site, interpolations};
    rest.boundaries = {law, geometry, boxes};
  }
  if (own != nullptr) own_ = std::make_shared<Exchange>(*own, *layout_, own_links);
  if (coarse != nullptr) coarse_ = std::make_shared<Exchange>(*coarse, *layout_, coarse_links);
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
