#include "offload/touches.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "graph/task.hpp"
#include "kernel/updates.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

void require_valid_range(const Work& work, const Label& label) {
  Index items = 1;
  for (int d = 0; d < 3; ++d) {
    Index size = 0;
    if (__builtin_sub_overflow(work.range.hi[d], work.range.lo[d], &size) || size < 0 ||
        __builtin_mul_overflow(items, size, &items)) {
      misuse(label, fmt::format("{} is not a valid range", describe(work.range, work.rank)));
    }
  }
}

// Chunks combine their copies as they end, so what another saw there would depend on the split.
void require_separate_reductions(const Plan& plan, const Label& label) {
  for (const AccessRecord& reduced : plan.accesses) {
    if (reduced.mode != Mode::reduce) continue;
    for (const AccessRecord& other : plan.accesses) {
      if (other.buffer == reduced.buffer && other.operation != reduced.operation &&
          overlap(other.box, reduced.box)) {
        misuse(label, "a kernel cannot also access what it reduces into");
      }
    }
  }
}

void require_matching_updates(const Plan& plan, const Label& label) {
  for (std::size_t i = 0; i < plan.operands.size(); ++i) {
    if (plan.work.arguments[i].kind != ArgumentKind::reduced) continue;
    const std::string problem = mismatch(*plan.work.portable, i, plan.operands[i].operation);
    if (!problem.empty()) misuse(label, problem);
  }
}

// Under a global offset, these would answer for the chunk and not for the launch.
bool asks_for_its_grid(std::string_view source) {
  return std::ranges::any_of(
      std::array{"get_num_groups", "get_global_size", "get_global_offset", "get_global_linear_id"},
      [&](const char* name) { return source.find(name) != std::string_view::npos; });
}

bool meet(const std::vector<Box3>& a, const Extent3& a_corner, const std::vector<Box3>& b,
          const Extent3& b_corner) {
  return std::ranges::any_of(a, [&](const Box3& one) {
    return std::ranges::any_of(b, [&](const Box3& other) {
      return overlap(shifted(one, a_corner), shifted(other, b_corner));
    });
  });
}

}  // namespace

Touches::Touches(const Plan& plan, const Label& label) : plan_(plan) {
  require_valid_range(plan.work, label);
  if (plan.form == Form::kernel) require_separate_reductions(plan, label);
  if (plan.work.portable == nullptr || plan.work.range.empty()) return;
  if (plan.work.range.size() > 1) require_matching_updates(plan, label);
  std::vector<BoundArgument> bound(plan.operands.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    if (const AccessRecord* access = access_of(i)) {
      bound[i] = {access->buffer, access->box, bool{plan.operands[i].footprint}};
    }
  }
  try {
    footprints_.emplace(plan.work, bound);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
}

Index Touches::granule(int dimension) const {
  const OpenClSource& source = plan_.work.opencl_source;
  if (source.group[dimension] != 0) return source.group[dimension];
  // Left to the driver, the work-group size has to divide the chunk's.
  return source.text.empty() ? 1 : plan_.work.rank == 1 ? 256 : 16;
}

Touch Touches::touch(std::size_t argument, const Box3& chunk) const {
  const AccessRecord& access = *access_of(argument);
  const Box3 view{{0, 0, 0}, access.box.extent()};
  Touch result;
  const auto add = [&](std::vector<Box3>& boxes, const Box3& box) {
    if (overlap(box, view)) boxes.push_back(intersection(box, view));
  };
  const auto& narrowed = plan_.operands[argument].footprint;
  if (footprints_ && !narrowed && !is_reduced(argument)) {
    const Footprint footprint = footprints_->of(argument, chunk);
    add(result.reads, footprint.read);
    add(result.writes, footprint.written);
    result.overwrites = footprint.overwrites || access.mode == Mode::overwrite;
    return result;
  }
  for (const Box3& box : narrowed ? narrowed(chunk) : std::vector{view}) {
    if (reads(access.mode)) add(result.reads, box);
    if (writes(access.mode)) add(result.writes, box);
  }
  result.overwrites = access.mode == Mode::overwrite;
  return result;
}

// The IR settles what it can see. Declared footprints are functions, which can only be sampled:
// the two halves of the range must keep out of each other's writes.
std::string_view Touches::why_inseparable(int dimension) const {
  const OpenClSource& source = plan_.work.opencl_source;
  if (asks_for_its_grid(source.text))
    return "its OpenCL source asks for the size or offset of its range";
  // Only a compiler can read that size, and chunks would have to be multiples of it.
  if (source.group[2] == 0 && (source.text.find("reqd_work_group_size") != source.text.npos ||
                               source.text.find("get_group_id") != source.text.npos)) {
    return "its OpenCL source depends on a work-group size that opencl() is not given";
  }
  if (footprints_ && !footprints_->separable(dimension)) {
    return "its chunks may write the same box, unless a footprint says otherwise";
  }
  std::array halves{plan_.work.range, plan_.work.range};
  halves[0].hi[dimension] = halves[1].lo[dimension] =
      plan_.work.range.lo[dimension] + plan_.work.range.extent()[dimension] / 2;

  const auto declared = [&](std::size_t i) { return !footprints_ || plan_.operands[i].footprint; };
  const auto shared = [&](std::size_t i) { return access_of(i) != nullptr && !is_reduced(i); };
  for (std::size_t writer = 0; writer < plan_.operands.size(); ++writer) {
    if (!shared(writer) || !writes(access_of(writer)->mode)) continue;
    for (std::size_t other = 0; other < plan_.operands.size(); ++other) {
      if (!shared(other) || access_of(other)->buffer != access_of(writer)->buffer) continue;
      if (!declared(writer) && !declared(other)) continue;
      for (const std::size_t half : {0U, 1U}) {
        const Touch one = touch(writer, halves[half]);
        const Touch two = touch(other, halves[1 - half]);
        for (const auto* boxes : {&two.reads, &two.writes}) {
          if (meet(one.writes, access_of(writer)->box.lo, *boxes, access_of(other)->box.lo)) {
            return "its chunks' footprints overlap where it writes, or it has none";
          }
        }
      }
    }
  }
  return {};
}

}  // namespace hetra::detail
