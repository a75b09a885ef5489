#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "arrays.hpp"
#include "kernels/moves.hpp"
#include "kernels/update.hpp"
#include "law.hpp"
#include "mesh/level_grids.hpp"

namespace hetra::amr {

// A box of a level's cells, of the size that suits its device. It may span several grids.
struct Patch {
  Cells cells;
  std::size_t batch = 0;
  Window stored;  // in its batch's state, which has no ghost cells
  Window padded;  // in the fields that stencils get
};

BoxIndex index_of(std::span<const Patch> patches);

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

// Where this rank's grids of one level live, if it has any. It does not change, so tasks share it.
class Layout {
 public:
  // The placement has a site for each of `own`, which are the rank's among `grids`.
  Layout(Runtime& runtime, SharedLaw law, const Geometry& geometry, SharedGrids grids,
         std::span<const Cells> own, Placement placement);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const Law& law() const { return *law_; }
  const Geometry& geometry() const { return geometry_; }
  const Placement& placement() const { return placement_; }
  Runtime& runtime() const { return runtime_; }
  const SharedGrids& grids() const { return grids_; }
  // The rank's cells, in few boxes.
  const std::vector<Cells>& territory() const { return territory_; }
  const std::vector<Patch>& patches() const { return patches_; }
  const std::vector<Batch>& batches() const { return batches_; }
  const BoxIndex& index() const { return index_; }  // of the patches
  // The parts of `box` that no rank has.
  std::vector<Cells> gaps_in(const Cells& box) const;

  // For each batch, an array of as many cells as `cells_of` says, or none for 0.
  Arrays make_arrays(int components, const std::function<Index(std::size_t batch)>& cells_of) const;
  Arrays make_stored(int components) const;

 private:
  void add_batch(const Site& site, std::span<const Cells> boxes);

  Runtime& runtime_;
  SharedLaw law_;
  Geometry geometry_;
  SharedGrids grids_;
  Placement placement_;
  std::vector<Cells> territory_;
  std::vector<Patch> patches_;
  std::vector<Batch> batches_;
  BoxIndex index_;
};

using SharedLayout = std::shared_ptr<const Layout>;

}  // namespace hetra::amr
