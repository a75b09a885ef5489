#include "launch/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "launch/host_call.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

constexpr Index small_limit = Index{1} << 29;

bool has_small_range(const Call& call) {
  if (call.boxes)
    return std::ranges::all_of(call.boxes->members, has_small_range, &BoxList::Member::call);
  constexpr Index limit = small_limit;
  return call.range.size() < limit &&
         contains({{-limit, -limit, -limit}, {limit, limit, limit}}, call.range);
}

void skip_bodies(Submission& submission) {
  submission.call.cpu = [](const Box3& /*chunk*/, std::span<const RawView> /*views*/) {};
  for (Operand& operand : submission.operands) {
    if (!operand.combine) continue;
    operand.fill = [](void* /*elements*/, Index /*count*/) {};
    operand.combine = [](void* /*elements*/, const void* /*terms*/, Index /*count*/) {};
    operand.number = NumberKind::integer;  // so that nothing treats it as a sum that rounds
  }
}

}  // namespace

Workload::Workload(Submission&& submission, TaskId task, const Label& label,
                   const DeviceTable& devices, Analyses& analyses, const Core* core,
                   const RunMode& mode)
    : submission_(std::move(submission)),
      task_(task),
      label_(label),
      touches_(submission_, label, analyses) {
  submission_.call.name = label.name;
  for (const Operand& operand : submission_.operands) {
    const Extent3& extent = operand.scratch_extent;
    if (extent[0] < 0 || extent[1] < 0 || extent[2] < 0) {
      misuse(label, "scratch memory cannot have a negative size");
    }
  }
  try {
    recipe_ = call().passes.empty() ? mode.passes : Recipe::parse(call().passes).over(mode.passes);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
  shares_loops_ = recipe_.nested() != Nested::in_place &&
                  std::ranges::count(submission_.accesses, Mode::reduce, &AccessRecord::mode) == 0;
  eligible_ = devices.eligible(submission_, label, mode.checking);
  if (mode.dry_run && submission_.form != Form::task) skip_bodies(submission_);
  rounds_reductions_ = std::ranges::any_of(submission_.operands, [](const Operand& operand) {
    return operand.combine && operand.number != NumberKind::integer &&
           operand.operation != ir::Combine::min && operand.operation != ir::Combine::max;
  });
  forbid_runtime_calls(submission_, core);
  if (call().range.empty()) return;
  if (!mode.checking && !mode.dry_run) {
    if (submission_.cpu_is_portable) {
      timing_ = analysis();
    } else if (DeclaredKind::fits(submission_)) {
      declared_ = analyses.declared_by(submission_);
      timing_ = declared_.get();
    }
  }
  const bool cpu_only = eligible_ == DeviceSet(devices.cpu());
  stays_with_workers_ =
      cpu_only && (!mode.times_everything || mode.checking || submission_.form == Form::task);
  if (submission_.form == Form::kernel && !cpu_only) choose_dimension(eligible_.size());
}

Specialisation Workload::specialisation() const {
  const Box3& range = call().range;
  Specialisation result{.aliased = touches_.aliased(),
                        .small = has_small_range(call()),
                        .is_broad = call().rank == 1
                                        ? range.size() >= 4096
                                        : std::min(range.extent()[1], range.extent()[2]) >= 64,
                        .recipe = recipe_,
                        .is_for_boxes = call().boxes != nullptr};
  for (std::size_t i = 0; i < submission_.operands.size(); ++i) {
    const AccessRecord* access = access_of(i);
    if (access == nullptr) continue;
    result.small = result.small && state_of(*access).extent.size() < small_limit;
    if (!is_reduced(i)) continue;
    // An empty array has no element that a register could stand for.
    const auto size = static_cast<std::size_t>(access->box.empty() ? 2 : access->box.size());
    result.reductions.push_back(
        {submission_.operands[i].operation, static_cast<Index>(std::bit_ceil(size))});
  }
  return result;
}

// The slowest dimension keeps a chunk's data contiguous, so it wins unless it is too short to
// balance the devices.
void Workload::choose_dimension(int devices) {
  const Extent3 extent = call().range.extent();
  for (int d = 3 - call().rank; d < 3 && length_ < Index{16} * devices; ++d) {
    const Index granule = touches_.granule(d);
    const Index length = (extent[d] + granule - 1) / granule;
    if (length <= length_ || !touches_.separable(d)) continue;
    dimension_ = d;
    granule_ = granule;
    length_ = length;
  }
}

Box3 Workload::chunk(Segment segment) const {
  Box3 box = call().range;
  const Index first = box.lo[dimension_];
  const auto index_at = [&](Index position) {
    return position == length_ ? call().range.hi[dimension_] : first + position * granule_;
  };
  box.lo[dimension_] = index_at(segment.begin);
  box.hi[dimension_] = index_at(segment.end);
  return box;
}

double Workload::cost(const Box3& chunk) const {
  if (chunk.empty()) return 0;
  if (!submission_.cost) return static_cast<double>(items(chunk));
  const Cost declared = submission_.cost(chunk);
  if (!std::isfinite(declared.flops + declared.bytes)) misuse(label_, "its cost is not finite");
  // The last term keeps the cost rising where the declared one is nothing.
  return std::max(declared.flops + declared.bytes, 0.0) + 1e-6 * static_cast<double>(chunk.size());
}

}  // namespace hetra::detail
