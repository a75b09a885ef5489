#include "launch/touches.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "memory/modes.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

void require_valid_range(const Call& call, const Label& label) {
  Index items = 1;
  for (int d = 0; d < 3; ++d) {
    Index size = 0;
    if (__builtin_sub_overflow(call.range.hi[d], call.range.lo[d], &size) || size < 0 ||
        __builtin_mul_overflow(items, size, &items)) {
      misuse(label, fmt::format("{} is not a valid range", describe(call.range, call.rank)));
    }
  }
}

// Chunks combine their copies as they end, so what another saw there would depend on the split.
void require_separate_reductions(const Submission& submission, const Label& label) {
  for (const AccessRecord& reduced : submission.accesses) {
    if (reduced.mode != Mode::reduce) continue;
    for (const AccessRecord& other : submission.accesses) {
      if (other.buffer == reduced.buffer && other.operation != reduced.operation &&
          overlap(other.box, reduced.box)) {
        misuse(label, "a kernel cannot also access what it reduces into");
      }
    }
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

Touch touch_of_boxes(const BoxList& list, std::size_t argument, const Box3& chunk) {
  Touch all{.overwrites = true};
  for (const BoxList::Use& use : list.uses[argument]) {
    if (use.member < chunk.lo[2] || use.member >= chunk.hi[2]) continue;
    if (all.reads != use.reads)
      all.reads.insert(all.reads.end(), use.reads.begin(), use.reads.end());
    all.writes.insert(all.writes.end(), use.writes.begin(), use.writes.end());
    all.overwrites = all.overwrites && use.overwrites;
  }
  return all;
}

}  // namespace

Touches::Touches(const Submission& submission, const Label& label, Analyses& analyses)
    : submission_(submission) {
  require_valid_range(submission.call, label);
  if (submission.form == Form::kernel) require_separate_reductions(submission, label);
  if (submission.call.portable == nullptr || submission.call.range.empty() || submission.call.boxes)
    return;
  try {
    analysis_ = analyses.of(submission);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
}

Index Touches::granule(int dimension) const {
  const OpenClSource& source = submission_.call.opencl_source;
  if (source.group[dimension] != 0) return source.group[dimension];
  // Left to the driver, the work-group size has to divide the chunk's.
  return source.text.empty() ? 1 : submission_.call.rank == 1 ? 256 : 16;
}

Touch Touches::touch(std::size_t argument, const Box3& chunk) const {
  if (submission_.call.boxes && !is_reduced(argument))
    return touch_of_boxes(*submission_.call.boxes, argument, chunk);
  const AccessRecord& access = *access_of(argument);
  const Box3 view{{0, 0, 0}, access.box.extent()};
  Touch result;
  const auto add = [&](std::vector<Box3>& boxes, const Box3& box) {
    if (overlap(box, view)) boxes.push_back(intersection(box, view));
  };
  const auto& narrowed = submission_.operands[argument].footprint;
  if (analysis_ && !narrowed && !is_reduced(argument)) {
    result = analysis_->footprint(argument, chunk);
    result.overwrites = result.overwrites || access.mode == Mode::overwrite;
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
  if (submission_.call.boxes) return {};
  const OpenClSource& source = submission_.call.opencl_source;
  if (asks_for_its_grid(source.text))
    return "its OpenCL source asks for the size or offset of its range";
  // Only a compiler can read that size, and chunks would have to be multiples of it.
  if (source.group[2] == 0 && (source.text.find("reqd_work_group_size") != source.text.npos ||
                               source.text.find("get_group_id") != source.text.npos)) {
    return "its OpenCL source depends on a work-group size that opencl() is not given";
  }
  if (analysis_ && !analysis_->separable(dimension)) {
    return "its chunks may write the same box, unless a footprint says otherwise";
  }
  std::array halves{submission_.call.range, submission_.call.range};
  halves[0].hi[dimension] = halves[1].lo[dimension] =
      submission_.call.range.lo[dimension] + submission_.call.range.extent()[dimension] / 2;

  const auto declared = [&](std::size_t i) {
    return !analysis_ || submission_.operands[i].footprint;
  };
  const auto shared = [&](std::size_t i) { return access_of(i) != nullptr && !is_reduced(i); };
  for (std::size_t writer = 0; writer < submission_.operands.size(); ++writer) {
    if (!shared(writer) || !writes(access_of(writer)->mode)) continue;
    for (std::size_t other = 0; other < submission_.operands.size(); ++other) {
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

std::vector<AccessRecord> accesses_of_chunk(const Submission& submission, const Touches& touches,
                                            const Box3& chunk) {
  std::vector<AccessRecord> accesses;
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access == nullptr) continue;
    const Touch touch = touches.touch(i, chunk);
    for (const Box3& box : writes(access->mode) ? touch.writes : touch.reads)
      accesses.emplace_back(*access).box = shifted(box, access->box.lo);
  }
  return accesses;
}

bool is_portable_everywhere(const Submission& submission) {
  const Call& call = submission.call;
  return submission.cpu_is_portable && !call.cuda && !call.opencl &&
         call.opencl_source.text.empty();
}

bool is_repeatable(const Submission& submission) {
  // A declared footprint of an output is taken on trust only for chunks that do not overlap.
  const auto is_plain = [&](const Operand& operand) {
    if (operand.access < 0) return operand.scratch_extent.size() == 0;
    const Mode mode = submission.accesses[static_cast<std::size_t>(operand.access)].mode;
    return mode == Mode::in ||
           (mode != Mode::reduce && mode != Mode::commute && !operand.footprint);
  };
  return is_portable_everywhere(submission) && std::ranges::all_of(submission.operands, is_plain);
}

}  // namespace hetra::detail
