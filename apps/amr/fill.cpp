#include "fill.hpp"

namespace hetra::amr {
namespace {

// Copies what `from` has of an image's source.
void link_image(std::vector<Exchange::Link>& links, const Layout& from, const Image& image,
                std::size_t batch, const Window& to) {
  from.index().for_each_meeting(image.source, [&](std::size_t position, const Cells& given) {
    const Patch& patch = from.patches()[position];
    const Cells part = image.part_from(given);
    links.push_back(
        {patch.batch, batch, {part.extent(), {to, part.lo}, {patch.stored, given.lo}, image.step}});
  });
}

}  // namespace

Fill::Fill(const Layout& layout, Target target, const Layout* own, const Layout* coarse)
    : components_(layout.components()) {
  const Geometry& geometry = layout.geometry();
  const bool is_padded = target == Target::padded;
  const Point ghosts = geometry.along_axes(is_padded ? layout.ghost_cells() : 0, 0);
  std::vector<Exchange::Link> own_links;
  std::vector<Exchange::Link> coarse_links;
  for (const Batch& batch : layout.batches()) {
    Index coarse_cells = 0;
    std::vector<Interpolation> interpolations;
    for (const Patch& patch : layout.patches_of(batch)) {
      const Window& to = is_padded ? patch.padded : patch.stored;
      for (const Image& image : geometry.images_of(grown(patch.cells, ghosts))) {
        if (own != nullptr) link_image(own_links, *own, image, patch.batch, to);
        if (coarse == nullptr) continue;
        for (const Cells& gap :
             own != nullptr ? own->index().uncovered(image.source) : std::vector{image.source}) {
          const Cells around = grown(coarsened(gap, geometry.ratio()), geometry.along_axes(1, 0));
          const Window gathered = Window::dense(coarse_cells, around);
          coarse_cells += around.size();
          for (const Image& under : coarse->geometry().images_of(around)) {
            link_image(coarse_links, *coarse, under, patch.batch, gathered);
          }
          const Cells part = image.part_from(gap);
          interpolations.push_back({part.extent(), {to, part.lo}, gathered, gap.lo, image.step});
        }
      }
    }
    gaps_.push_back({batch.site, coarse_cells, {batch.site, interpolations, geometry.ratio()}});
  }
  if (own != nullptr) own_ = std::make_shared<Exchange>(*own, layout, own_links);
  if (coarse != nullptr) coarse_ = std::make_shared<Exchange>(*coarse, layout, coarse_links);
}

// At either end of the coarse step, the other end is not waited for.
Fill::Sources Fill::send(Sources sources) const {
  if (own_) sources.own = own_->send(std::move(sources.own));
  if (!coarse_) return sources;
  if (sources.fraction < 1) sources.coarse_before = coarse_->send(std::move(sources.coarse_before));
  if (sources.fraction > 0) sources.coarse_after = coarse_->send(std::move(sources.coarse_after));
  return sources;
}

Fill::Delivery Fill::receive(Job& job, std::size_t batch, const Sources& sent) const {
  Delivery delivery{.fill = shared_from_this(), .batch = batch, .fraction = sent.fraction};
  if (own_) delivery.own = own_->receive(job, batch, sent.own);
  if (!coarse_) return delivery;
  if (sent.fraction < 1) delivery.coarse_before = coarse_->receive(job, batch, sent.coarse_before);
  if (sent.fraction > 0) delivery.coarse_after = coarse_->receive(job, batch, sent.coarse_after);
  return delivery;
}

void Fill::Delivery::into(const Field& target, Job::Fields fields, Workspace& workspace) const {
  own.into(target, fields, 1, false);
  const Gaps& gaps = fill->gaps_[batch];
  if (gaps.coarse_cells == 0) return;
  const Field gathered = workspace.take(fill->components_, gaps.coarse_cells);
  coarse_before.into(gathered, fields, 1 - fraction, false);
  coarse_after.into(gathered, fields, fraction, fraction < 1);
  gaps.interpolations.run(gaps.site, target, gathered);
}

}  // namespace hetra::amr
