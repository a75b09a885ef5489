#include "launch/demand.hpp"

#include <algorithm>

#include "ir.hpp"

namespace hetra::detail {
namespace {

// For want of a declaration: a flop for each item, and each byte once for reading and for writing.
Cost guessed_cost(const Workload& workload, const Box3& chunk) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < workload.call().arguments.size(); ++i) {
    const AccessRecord* access = workload.access_of(i);
    if (access == nullptr) continue;
    const Touch touch = workload.touch(i, chunk);
    for (const Box3& box : touch.reads) bytes += state_of(*access).bytes(box);
    for (const Box3& box : touch.writes) bytes += state_of(*access).bytes(box);
  }
  return {static_cast<double>(workload.items(chunk)), static_cast<double>(bytes)};
}

}  // namespace

bool is_single_precision(const Submission& submission) {
  if (submission.accesses.empty()) return false;
  if (submission.call.portable != nullptr) return !ir::uses_double(*submission.call.portable);
  return std::ranges::none_of(submission.call.arguments, [](const Argument& argument) {
    return argument.kind != ArgumentKind::scalar && argument.size > sizeof(float);
  });
}

Cost counted_cost(const Workload& workload, const Box3& chunk) {
  const auto operations =
      workload.analysis() != nullptr ? workload.analysis()->operations() : std::nullopt;
  if (!operations) return {};
  constexpr double cache_line = 64;
  const auto items = static_cast<double>(chunk.size());
  return {items * operations->flops, guessed_cost(workload, chunk).bytes +
                                         items * operations->scattered_accesses * cache_line};
}

Demand demand_of(const Workload& workload, const Box3& chunk) {
  const Submission& submission = workload.submission();
  Demand demand{{}, static_cast<double>(workload.items(chunk)), is_single_precision(submission)};
  if (submission.simulated_cost || submission.cost) {
    demand.cost = (submission.simulated_cost ? submission.simulated_cost : submission.cost)(chunk);
  } else if (submission.form != Form::task) {
    demand.cost = guessed_cost(workload, chunk);
  }
  if (submission.form == Form::kernel) return demand;
  // A task has no range. A library would give each element of its largest buffer a work item.
  for (const AccessRecord& access : submission.accesses) {
    demand.items = std::max(demand.items, static_cast<double>(access.box.size()));
  }
  return demand;
}

}  // namespace hetra::detail
