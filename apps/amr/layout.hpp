#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "arrays.hpp"
#include "kernels/moves.hpp"
#include "kernels/update.hpp"
#include "law.hpp"

namespace hetra::amr {

// A box of a level's cells, of the size that suits its device. It may span several grids.
struct Patch {
  Cells cells;
  std::size_t batch = 0;
  Window stored;  // in its batch's state, which has no ghost cells
  Window padded;  // in the fields that stencils get
};

// Patches that share their arrays, and so their sequences.
struct Batch {
  // The moves that take a padded field's own cells to a stored one.
  MoveList unpadding() const;

  Site site;
  std::span<const Patch> patches;
  Index cells = 0;
  Index padded_cells = 0;
  UpdateList updates;
  mutable std::map<Region, detail::StencilTable> stencil_tables;  // only on an accelerator
};

// Where the grids of one level live. It does not change, so tasks share it.
class Layout {
 public:
  // The placement has a site for each grid.
  Layout(SharedLaw law, const Geometry& geometry, std::vector<Cells> grids, Placement placement);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const Law& law() const { return *law_; }
  const Geometry& geometry() const { return geometry_; }
  const Placement& placement() const { return placement_; }
  Runtime& runtime() const { return placement_[0].runtime(); }
  const std::vector<Cells>& grids() const { return grids_; }
  const std::vector<Patch>& patches() const { return patches_; }
  const std::vector<Batch>& batches() const { return batches_; }
  const BoxIndex& index() const { return index_; }  // of the patches
  Index cells() const { return cells_; }

  // For each batch, an array of as many cells as `cells_of` says, or none for 0.
  Arrays make_arrays(int components, const std::function<Index(std::size_t batch)>& cells_of) const;
  Arrays make_stored(int components) const;

 private:
  void add_batch(const Site& site, std::span<const Cells> boxes);

  SharedLaw law_;
  Geometry geometry_;
  std::vector<Cells> grids_;
  Placement placement_;
  std::vector<Patch> patches_;
  std::vector<Batch> batches_;
  BoxIndex index_;
  Index cells_ = 0;
};

using SharedLayout = std::shared_ptr<const Layout>;

}  // namespace hetra::amr
