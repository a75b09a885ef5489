#include "layout.hpp"

#include <hetra/amr/detail/stencil_code.hpp>

namespace hetra::amr {
namespace {

struct Sizes {
  Point patch;      // at most
  Index batch = 0;  // cells from which it is full
};

Sizes sizes_for(const Site& site, int dimensions, int components) {
  // A scheme's fields for a patch should fit a core's cache, and a task outweigh its own cost.
  if (site.is_cpu()) return {dimensions == 3 ? Point{32, 16, 16} : Point{128, 64, 1}, 2048};
  // A cell may take a kibibyte in all those fields, and an eighth of the budget is for one batch.
  const Index most = Index{1} << 21;
  const Index batch = std::min(most, static_cast<Index>(site.budget >> 13)) / components;
  Index side = dimensions == 3 ? 128 : 1024;
  while (side > 8 && side * side * (dimensions == 3 ? side : 1) > batch) side /= 2;
  return {{side, side, dimensions == 3 ? side : 1}, batch};
}

// Tiny patches are mostly ghost cells, and beside a large one they leave most of a launch idle.
bool is_full(const Batch& batch, Index most, Index largest_patch) {
  return batch.cells >= most || batch.padded_cells >= 4 * most ||
         static_cast<Index>(batch.count) * largest_patch >= 8 * most;
}

}  // namespace

Layout::Layout(const Geometry& geometry, Shape shape, std::vector<Cells> grids,
               std::span<const Site* const> sites)
    : geometry_(geometry), shape_(shape), grids_(std::move(grids)) {
  Index largest = 0;
  for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
    const Site& site = *sites[grid];
    const Sizes sizes = sizes_for(site, geometry.dimensions(), shape.components);
    for (const Cells& cells : chopped(grids_[grid], sizes.patch, geometry.ratio())) {
      largest = std::max(largest, cells.size());
      if (batches_.empty() || batches_.back().site.place() != site.place() ||
          is_full(batches_.back(), sizes.batch, largest)) {
        largest = cells.size();
        batches_.push_back(
            {.site = site, .first = patches_.size(), .padded_cells = detail::vector_length});
      }
      add_patch(cells, grid);
    }
  }
  for (Batch& batch : batches_) describe(batch);
  std::vector<Cells> boxes(patches_.size());
  std::ranges::transform(patches_, boxes.begin(), &Patch::cells);
  index_ = BoxIndex(std::move(boxes));
}

void Layout::add_patch(const Cells& cells, std::size_t grid) {
  Batch& batch = batches_.back();
  const Cells padded = grown(cells, geometry_.along_axes(ghost_cells(), 0));
  const Point size = padded.extent();
  const Index plane = divided_up(size[0] * size[1], detail::vector_length) * detail::vector_length;
  patches_.push_back({cells, grid, batches_.size() - 1, Window::dense(batch.cells, cells),
                      Window::with_corner(batch.padded_cells, padded.lo, size[0], plane)});
  ++batch.count;
  batch.cells += cells.size();
  batch.padded_cells += plane * size[2];
  cells_ += cells.size();
}

void Layout::describe(Batch& batch) const {
  batch.padded_cells += detail::vector_length;
  if (!batch.site.needs_tables()) return;
  std::vector<int> rows;
  std::vector<Update> updates;
  for (const Patch& patch : patches_of(batch)) {
    const Point size = patch.cells.extent();
    const Point& lo = patch.cells.lo;
    for (const Index value : {size[0], size[1], size[2], lo[0], lo[1], lo[2], patch.padded(lo),
                              patch.padded.row, patch.padded.plane}) {
      rows.push_back(static_cast<int>(value));
    }
    updates.push_back({size, {patch.stored, lo}, {patch.padded, lo}});
  }
  batch.table = {batch.site, std::move(rows), detail::PatchColumn::count};
  batch.updates = {batch.site, updates};
}

Arrays Layout::make_arrays(const std::function<Index(std::size_t batch)>& cells_of) const {
  Arrays arrays(batches_.size());
  for (std::size_t batch = 0; batch < arrays.size(); ++batch) {
    const Extent<2> extent{components(), cells_of(batch)};
    if (extent.size() > 0) arrays[batch] = batches_[batch].site.array<double>(extent);
  }
  return arrays;
}

Arrays Layout::make_state() const {
  return make_arrays([&](std::size_t batch) { return batches_[batch].cells; });
}

}  // namespace hetra::amr
