#include "mesh/boxes.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace hetra::amr {
namespace {

// The union along the axes up to this one; the others are left at 0. Each slab between two ends of
// boxes has a cross-section, and a box of that grows for as long as the next slab has it too.
std::vector<Cells> swept(std::vector<Cells> boxes, int axis) {
  if (axis < 0) return {Cells{}};
  std::ranges::sort(boxes, {}, [&](const Cells& box) { return box.lo[axis]; });
  const auto across = [&](Cells box) {
    box.lo[axis] = box.hi[axis] = 0;
    return box;
  };
  const auto order = [](const Cells& box) { return std::pair(box.lo[1], box.lo[0]); };
  std::vector<Cells> result;
  std::vector<Cells> active;
  std::vector<std::size_t> growing;
  Index begin = 0;
  for (auto next = boxes.begin(); next != boxes.end() || !active.empty();) {
    if (active.empty() && next->lo[axis] != begin) {
      begin = next->lo[axis];
      growing.clear();
    }
    for (; next != boxes.end() && next->lo[axis] == begin; ++next) active.push_back(*next);
    Index end = next != boxes.end() ? next->lo[axis] : active[0].hi[axis];
    for (const Cells& box : active) end = std::min(end, box.hi[axis]);

    const std::vector<std::size_t> earlier = std::exchange(growing, {});
    auto match = earlier.begin();
    for (const Cells& section : swept(active, axis - 1)) {
      while (match != earlier.end() && order(across(result[*match])) < order(section)) ++match;
      const bool goes_on = match != earlier.end() && across(result[*match]) == section;
      growing.push_back(goes_on ? *match : result.size());
      if (!goes_on) result.emplace_back(section).lo[axis] = begin;
      result[growing.back()].hi[axis] = end;
    }
    std::erase_if(active, [&](const Cells& box) { return box.hi[axis] == end; });
    begin = end;
  }
  return result;
}

}  // namespace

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

Point parts_of(const Cells& box, const Cutting& cutting) {
  const Point units = coarsened(box, cutting.unit).extent();
  return each_axis([&](int d) { return divided_up(units[d], cutting.most[d] / cutting.unit[d]); });
}

std::vector<Cells> chopped(const Cells& box, const Cutting& cutting, const Point& together) {
  const Point units = coarsened(box, cutting.unit).extent();
  const Point count = parts_of(box, cutting);
  const auto corner = [&](const Point& part) {
    return box.lo + cutting.unit * each_axis([&](int d) {
                      return units[d] * std::min(part[d] * together[d], count[d]) / count[d];
                    });
  };
  std::vector<Cells> parts;
  for_each_point(coarsened({{}, count}, together),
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

std::vector<Cells> disjoint_union(std::vector<Cells> boxes) {
  std::erase_if(boxes, [](const Cells& box) { return box.empty(); });
  return boxes.size() > 1 ? swept(std::move(boxes), 2) : boxes;
}

// The axis with the highest bit that differs decides.
bool comes_before(const Point& a, const Point& b) {
  const auto height = [&](int d) {
    return std::bit_width(static_cast<std::uint64_t>(a[d] ^ b[d]));
  };
  int axis = 0;
  for (int d = 1; d < 3; ++d) axis = height(d) > height(axis) ? d : axis;
  return a[axis] < b[axis];
}

void sort_along_curve(std::vector<Cells>& boxes) {
  std::ranges::sort(boxes, comes_before, &Cells::lo);
}

}  // namespace hetra::amr
