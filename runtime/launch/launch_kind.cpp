#include "launch/launch_kind.hpp"

#include <algorithm>

#include "memory/modes.hpp"

namespace hetra::detail {
namespace {

std::atomic<Index> kinds_made{0};

StencilAccess access_within(const Neighbourhood& near, const Box3& range, const Extent3& view) {
  StencilAccess access{.iterations = range, .box = intersection(near.of(range, view), {{}, view})};
  access.offsets = access.box;
  for (std::size_t own = 0; own < 3; ++own) {
    if (near.follows[own] < 0) continue;
    const auto d = static_cast<int>(own);
    access.factors[own][near.follows[own]] = 1;
    access.offsets.lo[d] = near.offsets.lo[d];
    access.offsets.hi[d] = near.offsets.hi[d];
  }
  return access;
}

}  // namespace

LaunchKind::LaunchKind(bool is_trivial)
    : is_trivial_(is_trivial), serial_(++kinds_made), cpu_seconds_(is_trivial ? 0 : -1) {}

// A longer time may only mean that the thread lost its core, so it is believed a step at a time.
void LaunchKind::note_cpu_seconds(double seconds) const {
  const double before = cpu_seconds();
  if (seconds > 0.8 * before && seconds < 1.25 * before) return;  // other cores keep the cache line
  cpu_seconds_.store(before > 0 ? std::min(seconds, 4 * before) : seconds,
                     std::memory_order_relaxed);
}

// Without any neighbourhood, the program has not said that its code suits small chunks.
bool DeclaredKind::fits(const Submission& submission) {
  const auto has_one = [](const Operand& operand) { return operand.neighbourhood.has_value(); };
  const auto is_known = [&](const Operand& operand) {
    return has_one(operand) || operand.access < 0 || operand.combine;
  };
  return submission.call.cpu && std::ranges::any_of(submission.operands, has_one) &&
         std::ranges::all_of(submission.operands, is_known);
}

DeclaredKind::DeclaredKind(const Submission& submission) : LaunchKind(false) {
  if (!can_have_stencil(submission.call.range)) return;
  Stencil& accesses = stencil_.emplace();
  for (std::size_t argument = 0; argument < submission.operands.size(); ++argument) {
    const Operand& operand = submission.operands[argument];
    if (!operand.neighbourhood) continue;
    const AccessRecord& record = submission.accesses[static_cast<std::size_t>(operand.access)];
    StencilAccess access =
        access_within(*operand.neighbourhood, submission.call.range, record.box.extent());
    if (access.box.empty()) continue;
    access.array = argument;
    if (reads(record.mode)) accesses.push_back(access);
    access.writes = true;
    if (writes(record.mode)) accesses.push_back(access);
  }
}

}  // namespace hetra::detail
