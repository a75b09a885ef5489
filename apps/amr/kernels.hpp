// The library's own kernels. Each works on many boxes at once, described by the rows of a table.
#pragma once

#include <hetra/amr/detail/launcher.hpp>

#include <array>
#include <vector>

#include "mesh/boxes.hpp"

namespace hetra::amr {

using detail::Site;

// Where cells lie in one component of a field.
struct Window {
  Index origin = 0;  // the offset that cell (0, 0, 0) would have
  Index row = 0;
  Index plane = 0;

  // With the cells of `box` one after another from `offset` on.
  static Window dense(Index offset, const Cells& box);
  static Window with_corner(Index offset, const Point& corner, Index row, Index plane) {
    return {offset - corner[0] - corner[1] * row - corner[2] * plane, row, plane};
  }
  Index operator()(const Point& cell) const {
    return origin + cell[0] + cell[1] * row + cell[2] * plane;
  }
};

// The cells of a window from `corner` on.
struct Corner {
  Window window;
  Point corner;
};

// Each target cell gets the sum of `span` source cells along each axis. 0 repeats the first one.
struct Move {
  Point size;
  Corner to;
  Corner from;
  Point span = ones;
  int axis = 0;  // selects the weight, and in a flux the components
  int sign = 1;

  Index source_cells() const { return size.size() * std::max<Index>(span.size(), 1); }
};

// `step` is as in an Image, and `fine` the first source cell at the target's resolution.
struct Interpolation {
  Point size;
  Corner to;
  Window coarse;
  Point fine;
  Point step;
};

struct Update {
  Point size;
  Corner to;
  Corner from;  // in the state and in the fluxes
};

// The largest value among the cells of `valid` in or near each of `blocks`.
struct Maxima {
  Cells blocks;
  Index first_result = 0;
  Cells valid;
  Window from;
};

class MoveList {
 public:
  MoveList(const Site& site, const std::vector<Move>& moves);

  void run(const Site& site, const Field& to, const Field& from, std::array<double, 3> weights,
           bool adds) const;

 private:
  detail::Table table_;
  Index source_cells_ = 0;
};

class InterpolationList {
 public:
  InterpolationList(const Site& site, const std::vector<Interpolation>& parts, const Point& ratio);

  // Conservative, linear and limited, so that it makes no new extremes.
  void run(const Site& site, const Field& to, const Field& coarse) const;

 private:
  detail::Table table_;
  Point ratio_;
};

class UpdateList {
 public:
  UpdateList() = default;
  UpdateList(const Site& site, const std::vector<Update>& updates);

  // to = state - the differences of the fluxes along each axis, times that axis's weight.
  // The weight of z is 0 in two dimensions.
  void run(const Site& site, const Field& to, const Field& state, const Field& flux,
           std::array<double, 3> weights) const;

 private:
  detail::Table table_;
};

class MaximaList {
 public:
  MaximaList(const Site& site, const std::vector<Maxima>& parts, const Point& block,
             const Point& margin);

  // No result is below 0, and a NaN counts as infinite.
  void run(const Site& site, const Field& to, const Field& from) const;

 private:
  detail::Table table_;
  Point span_;
};

}  // namespace hetra::amr
