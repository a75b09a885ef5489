#include "compiler/footprints.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "compiler/coverage.hpp"
#include "compiler/dependence.hpp"
#include "compiler/misuse.hpp"

namespace hetra::detail {
namespace {

using ir::ParameterKind;

// Each box is a copy of its own between devices, and a message between ranks.
constexpr std::size_t most_boxes = 8;

// The elements of the hull that are in neither.
Index waste_of_joining(const Box3& a, const Box3& b) {
  return hull(a, b).size() - a.size() - (b.size() - intersection(a, b).size());
}

// Boxes are joined where that adds little, as it does for the arms of a stencil.
void add_box(std::vector<Box3>& boxes, const Box3& box) {
  const auto nearest = std::ranges::min_element(
      boxes, {}, [&](const Box3& own) { return waste_of_joining(own, box); });
  if (nearest == boxes.end()) return boxes.push_back(box);
  const bool is_close = waste_of_joining(*nearest, box) <= nearest->size() / 4 + box.size() / 4 + 4;
  if (!is_close && boxes.size() < most_boxes) return boxes.push_back(box);
  const Box3 both = hull(*nearest, box);
  boxes.erase(nearest);
  add_box(boxes, both);
}

Box3 hull_of(const std::vector<Box3>& boxes) {
  Box3 all;
  for (const Box3& box : boxes) all = hull(all, box);
  return all;
}

Box3 box_of(const Actual& view) { return shifted({{}, view.extent}, view.origin); }

// A read such as (i + 1) % n seems to reach everywhere from a chunk in which it wraps around.
// Halving the chunk again and again closes in on that place, and the rest reads only near itself.
void add_reads_around_seam(const Instance& instance, std::size_t access, Box3 iterations, Box3 box,
                           std::vector<Box3>& reads) {
  const Extent3& extent = instance.view_of(access).extent;
  for (int d = 0; d < 3; ++d) {
    while (iterations.extent()[d] > 1 && iterations.extent()[d] < instance.range.extent()[d]) {
      std::array halves{iterations, iterations};
      halves[0].hi[d] = halves[1].lo[d] = std::midpoint(iterations.lo[d], iterations.hi[d]);
      const auto box_for = [&](const Box3& half) {
        return intersection(box, instance.evaluate(half)[access].box(extent));
      };
      const std::array boxes{box_for(halves[0]), box_for(halves[1])};
      const std::size_t wide = boxes[1].size() > boxes[0].size() ? 1 : 0;
      // If both reach far, there is more than one seam.
      if (4 * boxes[1 - wide].size() > 3 * box.size()) break;
      if (!boxes[1 - wide].empty()) add_box(reads, boxes[1 - wide]);
      const bool has_seam = boxes[wide] == box;
      iterations = halves[wide];
      box = boxes[wide];
      if (!has_seam) break;
    }
  }
  if (!box.empty()) add_box(reads, box);
}

}  // namespace

Index integer_in(const Call& call, const AccessPlan::Term& scalar) {
  const ir::Field field =
      field_of(call.portable->parameters[scalar.parameter], static_cast<int>(scalar.part));
  return static_cast<Index>(extended_bits(field, call.arguments[scalar.parameter].bytes()));
}

Box3 Footprint::read() const { return hull_of(reads); }
Box3 Footprint::written() const { return hull_of(writes); }

Footprints::Footprints(const Call& call, std::span<const BoundArgument> arguments)
    : instance_{.kernel = call.portable, .range = call.range} {
  instance_.arguments.reserve(arguments.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const ir::Parameter& parameter = call.portable->parameters[position];
    const BoundArgument& bound = arguments[position];

    instance_.arguments.push_back(
        {.buffer = parameter.kind == ParameterKind::reduced ? nullptr : bound.buffer,
         .origin = bound.box.lo,
         .extent = bound.box.extent(),

         .narrowed = bound.narrowed});
  }
  for (const AccessPlan::Term& scalar : call.portable->accesses->scalars) {
    std::vector<Index>& values = instance_.arguments[scalar.parameter].values;
    values.resize(std::max(values.size(), scalar.part + 1));
    values[scalar.part] = integer_in(call, scalar);
  }
  find_aliases();
  if (call.range.empty()) return;
  instance_.whole = instance_.evaluate(call.range);
  check_accesses();
}

void Footprints::find_aliases() {
  const std::vector<Actual>& views = instance_.arguments;
  for (std::size_t w = 0; w < views.size(); ++w) {
    if (instance_.kernel->parameters[w].kind != ParameterKind::writable) continue;
    for (std::size_t x = 0; x < views.size(); ++x) {
      if (x != w && views[x].buffer == views[w].buffer &&
          overlap(box_of(views[w]), box_of(views[x]))) {
        aliased_ = true;
      }
    }
  }
}

void Footprints::check_accesses() {
  MisuseSearch search(instance_);
  const std::size_t count = instance_.whole.size();
  for (std::size_t a = 0; a < count; ++a) search.check_bounds(a);
  for (std::size_t a = 0; a < count; ++a) {
    const void* buffer = instance_.view_of(a).buffer;
    if (!instance_.access(a).writes || buffer == nullptr) continue;
    for (std::size_t b = 0; b < count; ++b) {
      if (instance_.view_of(b).buffer != buffer || (b < a && instance_.access(b).writes)) continue;
      if (!instance_.access(a).may_conflict_with(instance_.access(b)) ||
          never_collide(instance_, a, b))
        continue;
      independent_ = false;
      if (!instance_.access(a).atomic || !instance_.access(b).atomic) search.check_conflict(a, b);
    }
  }
}

Footprint Footprints::of(std::size_t argument, const Box3& chunk) const {
  const Box3 iterations = intersection(chunk, instance_.range);
  const Extent3& extent = instance_.arguments[argument].extent;
  Footprint footprint;
  std::vector<Reach> again;
  std::vector<Reach> exact_stores;
  for (std::size_t a = 0; a < instance_.whole.size(); ++a) {
    const AccessPlan::Access& access = instance_.access(a);
    if (access.argument != argument) continue;
    Reach reach = instance_.whole[a].restricted(iterations);
    Box3 box = reach.box(extent);
    if (box.empty()) continue;
    if (!reach.exact() && iterations != instance_.range) {
      // i / 2 or (i + 1) % n is tighter when evaluated over the chunk alone. The box never grows
      // beyond the first, which is what `separable` reasons about.
      if (again.empty()) again = instance_.evaluate(iterations);
      reach = again[a];
      box = intersection(box, reach.box(extent));
      if (box.empty()) continue;
    }
    const bool may_wrap = !reach.exact() && !access.indirect && box.size() > iterations.size() &&
                          std::ranges::count(instance_.kernel->accesses->terms, ir::Op::remainder,
                                             &AccessPlan::Term::op) > 0;
    if (access.reads && may_wrap) {
      add_reads_around_seam(instance_, a, iterations, box, footprint.reads);
    } else if (access.reads) {
      add_box(footprint.reads, box);
    }
    if (access.writes) add_box(footprint.writes, box);
    if (access.writes_all_fields && reach.exact()) exact_stores.push_back(reach);
  }
  footprint.overwrites =
      !footprint.writes.empty() && std::ranges::all_of(footprint.writes, [&](const Box3& box) {
        return cover(exact_stores, extent, box);
      });
  return footprint;
}

bool Footprints::separable(int dimension3) const {
  return boxes_separate(instance_, static_cast<std::size_t>(dimension3));
}

}  // namespace hetra::detail
