#include "offload/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "offload/host_call.hpp"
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

// Under a global offset, these would answer for the chunk and not for the launch.
bool asks_for_its_grid(std::string_view source) {
  return std::ranges::any_of(
      std::array{"get_group_id", "get_num_groups", "get_global_size", "get_global_offset",
                 "get_global_linear_id"},
      [&](const char* name) { return source.find(name) != std::string_view::npos; });
}

void skip_bodies(Plan& plan) {
  plan.work.cpu = [](const Box3& /*chunk*/, std::span<const RawView> /*views*/) {};
  for (Operand& operand : plan.operands) {
    if (!operand.combine) continue;
    operand.fill = [](void* /*elements*/, Index /*count*/) {};
    operand.combine = [](const RawView& /*target*/, const void* /*copies*/, Index /*count*/) {};
  }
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

Workload::Workload(Plan&& plan, TaskId task, const Label& label, const DeviceTable& devices,
                   const Core* core, const RunMode& mode)
    : plan_(std::move(plan)), task_(task), label_(label) {
  plan_.work.name = label.name;
  require_valid_range(work(), label);
  for (const Operand& operand : plan_.operands) {
    const Extent3& extent = operand.scratch_extent;
    if (extent[0] < 0 || extent[1] < 0 || extent[2] < 0) {
      misuse(label, "scratch memory cannot have a negative size");
    }
  }
  if (plan_.form == Form::kernel) require_separate_reductions(plan_, label);
  try {
    recipe_ = work().passes.empty() ? mode.passes : Recipe::parse(work().passes).over(mode.passes);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
  shares_loops_ = recipe_.nested() != Nested::in_place &&
                  std::ranges::count(plan_.accesses, Mode::reduce, &AccessRecord::mode) == 0;
  eligible_ = devices.eligible(plan_, label, mode.checking);
  if (mode.dry_run && plan_.form != Form::task) skip_bodies(plan_);
  make_self_contained(plan_, core);
  if (work().range.empty()) return;
  const bool cpu_only = eligible_ == DeviceSet().set(static_cast<std::size_t>(devices.cpu()));
  stays_with_workers_ =
      cpu_only && (!mode.times_everything || mode.checking || plan_.form == Form::task);
  if (work().portable != nullptr) analyse_portable_body();
  if (plan_.form == Form::kernel && !cpu_only)
    choose_dimension(static_cast<int>(eligible_.count()));
}

void Workload::analyse_portable_body() {
  std::vector<BoundArgument> bound(plan_.operands.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    if (const AccessRecord* access = access_of(i)) {
      bound[i] = {access->buffer, access->box, bool{plan_.operands[i].footprint}};
    }
  }
  try {
    footprints_.emplace(work(), bound);
  } catch (const UsageError& error) {
    misuse(label_, error.what());
  }
}

Specialisation Workload::specialisation() const {
  constexpr Index limit = Index{1} << 29;
  const Box3& range = work().range;
  Specialisation result{.aliased = footprints_ && footprints_->aliased(),
                        .small = range.size() < limit &&
                                 contains({{-limit, -limit, -limit}, {limit, limit, limit}}, range),
                        .recipe = recipe_};
  for (std::size_t i = 0; i < plan_.operands.size(); ++i) {
    const AccessRecord* access = access_of(i);
    if (access == nullptr) continue;
    result.small = result.small && state_of(*access).extent.size() < limit;
    if (!is_reduced(i)) continue;
    const Index size = access->box.size();
    result.scalar_reductions = size == 1 && (result.scalar_reductions || result.combines.empty());
    result.reduced_elements = std::max(
        result.reduced_elements, static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(size))));
    result.combines.push_back(plan_.operands[i].operation);
  }
  return result;
}

const AccessRecord* Workload::access_of(std::size_t argument) const {
  const int access = plan_.operands[argument].access;
  return access < 0 ? nullptr : &plan_.accesses[static_cast<std::size_t>(access)];
}

Touch Workload::touch(std::size_t argument, const Box3& chunk) const {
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
    result.overwrites = footprint.overwrites;
    return result;
  }
  for (const Box3& box : narrowed ? narrowed(chunk) : std::vector{view}) {
    if (reads(access.mode)) add(result.reads, box);
    if (writes(access.mode)) add(result.writes, box);
  }
  // Nothing proves that a hand-written kernel fills its output; a task promises to.
  result.overwrites = plan_.form != Form::kernel && access.mode == Mode::out;
  return result;
}

// The IR settles what it can see. Declared footprints are functions, which can only be sampled:
// the two halves of the range must keep out of each other's writes.
bool Workload::separable(int dimension) const {
  if (footprints_ && !footprints_->separable(dimension)) return false;
  std::array halves{work().range, work().range};
  halves[0].hi[dimension] = halves[1].lo[dimension] =
      work().range.lo[dimension] + work().range.extent()[dimension] / 2;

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
            return false;
          }
        }
      }
    }
  }
  return true;
}

// The slowest dimension keeps a chunk's data contiguous, so it wins unless it is too short to
// balance the devices.
void Workload::choose_dimension(int devices) {
  const OpenClSource& source = work().opencl_source;
  if (asks_for_its_grid(source.text)) return;
  // Only a compiler can read that size, and chunks would have to be multiples of it.
  if (source.group[2] == 0 && source.text.find("reqd_work_group_size") != source.text.npos) return;
  const Extent3 extent = work().range.extent();
  for (int d = 3 - work().rank; d < 3 && length_ < Index{16} * devices; ++d) {
    Index granule = source.group[d];
    // Left to the driver, the work-group size has to divide the chunk's.
    if (granule == 0) granule = source.text.empty() ? 1 : work().rank == 1 ? 256 : 16;
    const Index length = (extent[d] + granule - 1) / granule;
    if (length <= length_ || !separable(d)) continue;
    dimension_ = d;
    granule_ = granule;
    length_ = length;
  }
}

Box3 Workload::chunk(Segment segment) const {
  Box3 box = work().range;
  const Index first = box.lo[dimension_];
  const auto index_at = [&](Index position) {
    return position == length_ ? work().range.hi[dimension_] : first + position * granule_;
  };
  box.lo[dimension_] = index_at(segment.begin);
  box.hi[dimension_] = index_at(segment.end);
  return box;
}

double Workload::cost(const Box3& chunk) const {
  if (chunk.empty()) return 0;
  if (!plan_.cost) return static_cast<double>(chunk.size());
  const Cost declared = plan_.cost(chunk);
  if (!std::isfinite(declared.flops + declared.bytes)) misuse(label_, "its cost is not finite");
  // The last term keeps the cost rising where the declared one is nothing.
  return std::max(declared.flops + declared.bytes, 0.0) + 1e-6 * static_cast<double>(chunk.size());
}

}  // namespace hetra::detail
