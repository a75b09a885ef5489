// Arithmetic on points and boxes of cells.
#pragma once

#include <hetra/amr/settings.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace hetra::amr {

template <class Function>
constexpr Point each_axis(const Function& value_for) {
  return {value_for(0), value_for(1), value_for(2)};
}

inline Point operator+(const Point& a, const Point& b) {
  return each_axis([&](int d) { return a[d] + b[d]; });
}
inline Point operator-(const Point& a, const Point& b) {
  return each_axis([&](int d) { return a[d] - b[d]; });
}
inline Point operator*(const Point& a, const Point& b) {
  return each_axis([&](int d) { return a[d] * b[d]; });
}

inline constexpr Point ones{1, 1, 1};

inline Index divided_down(Index a, Index b) { return (a >= 0 ? a : a - b + 1) / b; }
inline Index divided_up(Index a, Index b) { return divided_down(a + b - 1, b); }

inline Cells grown(const Cells& box, const Point& by) { return {box.lo - by, box.hi + by}; }
inline Cells shifted(const Cells& box, const Point& by) { return {box.lo + by, box.hi + by}; }
inline Cells refined(const Cells& box, const Point& by) { return {box.lo * by, box.hi * by}; }

// The coarse cells that hold any of it.
inline Cells coarsened(const Cells& box, const Point& by) {
  return {each_axis([&](int d) { return divided_down(box.lo[d], by[d]); }),
          each_axis([&](int d) { return divided_up(box.hi[d], by[d]); })};
}

inline Cells common(const Cells& a, const Cells& b) {
  return {each_axis([&](int d) { return std::max(a.lo[d], b.lo[d]); }),
          each_axis([&](int d) { return std::min(a.hi[d], b.hi[d]); })};
}

// The smallest box that holds both.
inline Cells hull(const Cells& a, const Cells& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {each_axis([&](int d) { return std::min(a.lo[d], b.lo[d]); }),
          each_axis([&](int d) { return std::max(a.hi[d], b.hi[d]); })};
}

// With x fastest.
template <class Visit>
void for_each_point(const Cells& box, const Visit& visit) {
  for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y) {
      for (Index x = box.lo[0]; x < box.hi[0]; ++x) visit(Point{x, y, z});
    }
  }
}

// Where `point` comes in that order.
inline Index position_in(const Cells& box, const Point& point) {
  const Point size = box.hi - box.lo;
  const Point at = point - box.lo;
  return (at[2] * size[1] + at[1]) * size[0] + at[0];
}

// A double, so that an absurd request cannot overflow.
double cells_in(std::span<const Cells> boxes);

void subtract(std::vector<Cells>& boxes, const Cells& hole);

// Nearly equal parts of at most `most` cells, cut at multiples of `unit`, as the box's edges are.
struct Cutting {
  Point most;
  Point unit;
};
Point parts_of(const Cells& box, const Cutting& cutting);  // along each axis
// Up to `together` neighbouring parts stay one box.
std::vector<Cells> chopped(const Cells& box, const Cutting& cutting, const Point& together = ones);

// The same cells in fewer boxes: neighbours that together make a box become one.
std::vector<Cells> joined(std::vector<Cells> boxes);

// Disjoint boxes with the cells of these. Any boxes that have the same cells give the same list.
std::vector<Cells> disjoint_union(std::vector<Cells> boxes);

// Along a Morton curve, which is the same for every level of a domain.
bool comes_before(const Point& a, const Point& b);
void sort_along_curve(std::vector<Cells>& boxes);

}  // namespace hetra::amr
