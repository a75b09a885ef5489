#pragma once

#include <memory>
#include <span>
#include <vector>

#include "job.hpp"
#include "kernels.hpp"
#include "mesh/geometry.hpp"

namespace hetra::amr {

// A grid, or the part of one that suits its device.
struct Patch {
  Cells cells;
  std::size_t grid = 0;
  std::size_t batch = 0;
  Window stored;  // in its batch's state, which has no ghost cells
  Window padded;  // in the fields that stencils get
};

// Patches that share their arrays, and so their tasks and launches.
struct Batch {
  Site site;
  std::size_t first = 0;
  std::size_t count = 0;
  Index cells = 0;
  Index padded_cells = 0;
  detail::Table table;  // for stencils
  UpdateList updates;
  mutable Arrays temporaries;  // only the submitting thread uses an accelerator's
};

// Where the grids of one level live. It does not change, so tasks share it.
class Layout {
 public:
  struct Shape {
    int components = 1;
    int ghost_cells = 1;
  };

  // `sites` has one for each grid, and neighbours in `grids` should be close.
  Layout(const Geometry& geometry, Shape shape, std::vector<Cells> grids,
         std::span<const Site* const> sites);

  const Geometry& geometry() const { return geometry_; }
  int components() const { return shape_.components; }
  int ghost_cells() const { return shape_.ghost_cells; }
  const std::vector<Cells>& grids() const { return grids_; }
  const std::vector<Patch>& patches() const { return patches_; }
  const std::vector<Batch>& batches() const { return batches_; }
  std::span<const Patch> patches_of(const Batch& batch) const {
    return std::span(patches_).subspan(batch.first, batch.count);
  }
  const BoxIndex& index() const { return index_; }  // of the patches
  Index cells() const { return cells_; }

  // For each batch, an array of as many cells as `cells_of` says, or none for 0.
  Arrays make_arrays(const std::function<Index(std::size_t batch)>& cells_of) const;
  Arrays make_state() const;

 private:
  void add_patch(const Cells& cells, std::size_t grid);
  void describe(Batch& batch) const;

  Geometry geometry_;
  Shape shape_;
  std::vector<Cells> grids_;
  std::vector<Patch> patches_;
  std::vector<Batch> batches_;
  BoxIndex index_;
  Index cells_ = 0;
};

using SharedLayout = std::shared_ptr<const Layout>;

}  // namespace hetra::amr
