// The order in which the iterations of a chain run, so that each launch finds in the cache what the
// one before it has left there.
//
// Each axis is cut into bands, which narrow with every launch so that no band needs another. Then
// come the seams between the bands, and last whatever is left, such as the rows beside two walls
// that one kernel sets. Each band is swept in slabs, which lean by what the stencils reach.
#pragma once

#include <array>
#include <vector>

#include "function_ref.hpp"
#include "tiling/axis.hpp"

namespace hetra::detail {

// Along each axis.
struct TileShape {
  Extent3 size;  // of a slab; 0 leaves it uncut
  Extent3 bands{1, 1, 1};
};

class Tiling {
 public:
  // Of the first `count` launches. `axes` are those of the chain.
  Tiling(const Chain& chain, const std::array<Axis, 3>& axes, std::size_t count,
         const TileShape& shape);

  std::size_t launches() const { return launches_.size(); }
  const TileShape& shape() const { return shape_; }

  // Phases run one after another, and the blocks of one phase in any order, or side by side.
  std::size_t phases() const { return phases_.size(); }
  std::size_t blocks(std::size_t phase) const { return phases_[phase].size(); }
  using Visit = FunctionRef<void(std::size_t launch, const Box3& iterations)>;
  void run(std::size_t phase, std::size_t block, Visit visit) const;

 private:
  // The spans of all launches lie in one array, since a chain has thousands of slabs.
  struct Slab {
    explicit Slab(const Iterations& iterations);
    std::span<const Span> of(std::size_t launch) const {
      return {spans.data() + firsts[launch], spans.data() + firsts[launch + 1]};
    }

    std::vector<Span> spans;
    std::vector<std::size_t> firsts{0};
  };
  // A band, a seam, or what is left.
  struct Strip {
    std::size_t phase = 0;
    std::vector<Slab> slabs;
  };
  struct Launch {
    Box3 range;
    std::array<std::optional<int>, 3> dimensions;  // along each axis
  };
  using Block = std::array<std::size_t, 3>;  // a strip of each axis

  static std::vector<Strip> cut(const Axis& axis, std::size_t count, Index size, Index bands);
  void run_tile(const std::array<const Slab*, 3>& slabs, Visit visit) const;

  TileShape shape_;
  std::vector<Launch> launches_;
  std::array<std::vector<Strip>, 3> strips_;
  std::vector<std::vector<Block>> phases_;
};

}  // namespace hetra::detail
