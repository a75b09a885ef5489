// A chain as it looks along one axis of its grid, and which iterations may run before which.
//
// A set of iterations may run early if it holds everything that its members have to follow. The
// common part of two such sets is one too, so each axis is cut by itself, and a tile is where the
// cuts of all axes cross.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tiling/chain.hpp"
#include "tiling/spans.hpp"

namespace hetra::detail {

// For each launch of a chain, some of its iterations along an axis.
using Iterations = std::vector<Spans>;

class Axis {
 public:
  static constexpr Span everywhere{-(Index{1} << 62), Index{1} << 62};

  // `axis` is a padded dimension of the chain's largest launch.
  Axis(const Chain& chain, int axis);

  // Where the largest launch lies. Windows are in these coordinates.
  Span extent() const { return extent_; }
  // The dimension of that launch which runs along the axis. A wall across the axis has none, and
  // counts as the single iteration 0.
  std::optional<int> dimension_of(std::size_t launch) const { return launches_[launch].dimension; }
  // All iterations of the first `count` launches.
  Iterations all(std::size_t count) const;

  // Takes from `waiting` all that lies in the window and follows nothing that stays waiting. What
  // two windows that do not overlap take from the same `waiting` is independent.
  Iterations take(Iterations& waiting, Span window) const;

  // `waiting` with the gaps on either side of the window filled, which makes take() quicker. The
  // window is narrowed to what waits in it.
  Iterations seen_from(Span& window, const Iterations& waiting) const;

  // For each launch, how many iterations have to wait if the axis is cut in the middle and neither
  // half may wait for the other. That is about the width of a seam.
  std::vector<Index> lags() const;

 private:
  // A StencilAccess whose other dimensions have been taken over all of their iterations.
  struct Access {
    std::size_t buffer = 0;
    bool writes = false;
    Span iterations;
    Box3 box;
    Extent3 factors;
    Box3 offsets;

    Box3 touched_by(Span span) const;
    Span touching(const Box3& elements) const;
  };
  struct Launch {
    std::optional<int> dimension;
    Span range{0, 1};
    Index shift = 0;  // from its iterations to the coordinates of windows
    std::vector<Access> accesses;
    std::vector<Index> piece_starts;
    bool is_uncut = false;  // it runs along the axis, but must not be cut there

    Span within(Span window) const;
  };

  static Access project(const StencilAccess& access, std::optional<int> dimension);

  std::vector<Launch> launches_;
  std::size_t buffers_;
  Span extent_;
};

}  // namespace hetra::detail
