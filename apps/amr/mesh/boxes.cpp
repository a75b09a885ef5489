#include "mesh/boxes.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace hetra::amr {

double cells_in(std::span<const Cells> boxes) {
  double cells = 0;
  for (const Cells& box : boxes) cells += static_cast<double>(box.size());
  return cells;
}

void subtract(std::vector<Cells>& boxes, const Cells& hole) {
  std::vector<Cells> rest;
  for (Cells box : boxes) {
    if (common(box, hole).empty()) {
      rest.push_back(box);
      continue;
    }
    // From z down, which keeps the rows long.
    for (int d = 2; d >= 0; --d) {
      if (box.lo[d] < hole.lo[d]) box.lo[d] = rest.emplace_back(box).hi[d] = hole.lo[d];
      if (box.hi[d] > hole.hi[d]) box.hi[d] = rest.emplace_back(box).lo[d] = hole.hi[d];
    }
  }
  boxes = std::move(rest);
}

std::vector<Cells> chopped(const Cells& box, const Point& most, const Point& unit) {
  const Point units = coarsened(box, unit).extent();
  const Point count = each_axis([&](int d) { return divided_up(units[d], most[d] / unit[d]); });
  const auto corner = [&](const Point& part) {
    return box.lo + unit * each_axis([&](int d) { return units[d] * part[d] / count[d]; });
  };
  std::vector<Cells> parts;
  for_each_point({{}, count},
                 [&](const Point& part) { parts.push_back({corner(part), corner(part + ones)}); });
  return parts;
}

std::vector<Cells> joined(std::vector<Cells> boxes) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto across = [axis](const Cells& box) {
      const int one = (axis + 1) % 3;
      const int other = (axis + 2) % 3;
      return std::array{box.lo[one], box.hi[one], box.lo[other], box.hi[other]};
    };
    std::ranges::sort(boxes, {},
                      [&](const Cells& box) { return std::pair(across(box), box.lo[axis]); });
    std::vector<Cells> longer;
    for (const Cells& box : boxes) {
      if (!longer.empty() && across(longer.back()) == across(box) &&
          longer.back().hi[axis] == box.lo[axis]) {
        longer.back().hi[axis] = box.hi[axis];
      } else {
        longer.push_back(box);
      }
    }
    boxes = std::move(longer);
  }
  return boxes;
}

void sort_along_curve(std::vector<Cells>& boxes) {
  std::ranges::sort(boxes, [](const Cells& a, const Cells& b) {
    // The axis with the highest bit that differs decides.
    const auto height = [&](int d) {
      return std::bit_width(static_cast<std::uint64_t>(a.lo[d] ^ b.lo[d]));
    };
    int axis = 0;
    for (int d = 1; d < 3; ++d) axis = height(d) > height(axis) ? d : axis;
    return a.lo[axis] < b.lo[axis];
  });
}

}  // namespace hetra::amr
