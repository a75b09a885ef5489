#include "layout.hpp"

#include <cmath>

namespace hetra::amr {
namespace {

constexpr Index vector_length = 4;

// It lies after `offset`, and in each row the cell at `x` begins a vector. Loads and stores that
// straddle two vectors cost more.
Window aligned_window(Index offset, const Cells& box, Index x) {
  const Index row = divided_up(box.extent()[0], vector_length) * vector_length;
  const Window at_zero{0, row, row * box.extent()[1]};
  const Index before = x - box.lo[0];
  const Index first = offset + divided_up(before, vector_length) * vector_length - before;
  return {first - at_zero(box.lo), row, at_zero.plane};
}

// Rows that are longer than the other sides vectorise better.
std::vector<Cells> patches_in(const Cells& box, Index most_cells, const Geometry& geometry) {
  const Point size = box.extent();
  const Point& unit = geometry.ratio();
  Point most = unit;
  auto left = static_cast<double>(most_cells);
  const auto cut = [&](int axis, double longest) {
    most[axis] = std::max(unit[axis], static_cast<Index>(longest) / unit[axis] * unit[axis]);
    left /= static_cast<double>(divided_up(size[axis], divided_up(size[axis], most[axis])));
  };
  cut(0, geometry.dimensions() == 3 ? 4 * std::cbrt(left) : 2 * std::sqrt(left));
  cut(2, 1.2 * std::sqrt(left));
  cut(1, left);
  return chopped(box, {most, unit});
}

std::vector<Cells> patches_for(const Site& site, std::span<const Cells> territory, const Law& law,
                               const Geometry& geometry) {
  std::vector<Cells> boxes;
  for (const Cells& box : territory) {
    std::ranges::copy(patches_in(box, site.most_items(law.bytes_for_each_cell()), geometry),
                      std::back_inserter(boxes));
  }
  sort_along_curve(boxes);
  return boxes;
}

}  // namespace

BoxIndex index_of(std::span<const Patch> patches) {
  std::vector<Cells> boxes(patches.size());
  std::ranges::transform(patches, boxes.begin(), &Patch::cells);
  return BoxIndex(std::move(boxes));
}

MoveList Batch::unpadding() const {
  std::vector<Move> moves;
  moves.reserve(patches.size());
  for (const Patch& patch : patches) {
    moves.push_back(
        {patch.cells.extent(), {patch.stored, patch.cells.lo}, {patch.padded, patch.cells.lo}});
  }
  return MoveList(moves);
}

Layout::Layout(Runtime& runtime, SharedLaw law, const Geometry& geometry, SharedGrids grids,
               std::span<const Cells> own, Placement placement)
    : runtime_(runtime),
      law_(std::move(law)),
      geometry_(geometry),
      grids_(std::move(grids)),
      placement_(std::move(placement)) {
  std::map<int, std::pair<const Site*, std::vector<Cells>>> by_site;
  for (std::size_t grid = 0; grid < own.size(); ++grid) {
    const Site& site = placement_[grid];
    auto& entry = by_site[site.device()];
    entry.first = &site;
    entry.second.push_back(own[grid]);
  }
  std::vector<Cells> all;
  for (auto& [key, entry] : by_site) {
    // Neighbouring grids are joined first, since each patch repeats work in its ghost cells.
    const std::vector<Cells> boxes = joined(std::move(entry.second));
    std::ranges::copy(boxes, std::back_inserter(territory_));
    entry.second = patches_for(*entry.first, boxes, *law_, geometry);
    std::ranges::copy(entry.second, std::back_inserter(all));
  }
  patches_.reserve(all.size());  // batches point into it
  for (const auto& [key, entry] : by_site) {
    const auto& [site, boxes] = entry;
    std::vector<Index> sizes(boxes.size());
    std::ranges::transform(boxes, sizes.begin(), &Cells::size);
    for (const Segment& run : site->batches(sizes, law_->bytes_for_each_cell()))
      add_batch(*site, {boxes.begin() + run.begin, boxes.begin() + run.end});
  }
  index_ = BoxIndex(std::move(all));
}

void Layout::add_batch(const Site& site, std::span<const Cells> boxes) {
  Batch batch{site};
  std::vector<UpdateRow> rows;
  const int margin = law_->step.busiest_region().below;
  for (const Cells& cells : boxes) {
    const Cells padded = grown(cells, geometry_.along_axes(law_->ghost_cells, 0));
    const Window window = aligned_window(batch.padded_cells, padded, cells.lo[0] - margin);
    const Patch& patch = patches_.emplace_back(
        Patch{cells, batches_.size(), Window::dense(batch.cells, cells), window});
    rows.push_back({table_box({{}, cells.extent()}), Corner{patch.stored, cells.lo}.strided(),
                    Corner{patch.padded, cells.lo}.strided()});
    batch.cells += cells.size();
    batch.padded_cells += window.plane * padded.extent()[2] + vector_length;
  }
  batch.patches = std::span(patches_).last(boxes.size());
  batch.updates = UpdateList(std::move(rows));
  batches_.push_back(std::move(batch));
}

std::vector<Cells> Layout::gaps_in(const Cells& box) const {
  if (runtime_.ranks() == 1) return index_.uncovered(box);
  return index_.covers(box) ? std::vector<Cells>{} : grids_->uncovered(box);
}

Arrays Layout::make_arrays(int components,
                           const std::function<Index(std::size_t batch)>& cells_of) const {
  Arrays arrays(batches_.size());
  for (std::size_t batch = 0; batch < arrays.size(); ++batch) {
    const Extent<2> extent{components, cells_of(batch)};
    if (extent.size() > 0) arrays[batch] = runtime_.private_buffer<double>(extent);
  }
  return arrays;
}

Arrays Layout::make_stored(int components) const {
  return make_arrays(components, [&](std::size_t batch) { return batches_[batch].cells; });
}

}  // namespace hetra::amr
