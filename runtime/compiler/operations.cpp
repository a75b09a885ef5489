#include "compiler/operations.hpp"

#include "compiler/access_plan.hpp"

namespace hetra::detail {
namespace {

using ir::Op;

// A roofline is made of fused multiply-adds, which count as two. Anything else takes the place of
// one of those, or of about as many as given here.
double flops_for(const ir::Kernel& kernel, const ir::Node& node) {
  if (is_leaf(node.op) || node.op == Op::get || node.op == Op::variable) return 0;
  if (node.op == Op::atomic || node.op == Op::random_low || node.op == Op::random_high) return 200;
  if (node.op == Op::divide || node.op == Op::sqrt || node.op == Op::rsqrt) return 16;
  if (node.op == Op::fma) return 2;
  if (node.op == Op::remainder || (node.op >= Op::cbrt && node.op <= Op::tgamma) ||
      (node.op >= Op::pow && node.op <= Op::fmod))
    return 100;
  // The arithmetic of addresses is mostly done once for many iterations.
  const ir::Type type = node.operands.empty() ? node.type : kernel[node.operands.back()].type;
  return type == ir::Type::i64 && !is_access(node) ? 0 : 1;
}

}  // namespace

std::optional<Operations> operations_of(const ir::Kernel& kernel) {
  Operations operations;
  for (const ir::Node& node : kernel.nodes) {
    if (node.op >= Op::loop_while) return std::nullopt;
    operations.flops += flops_for(kernel, node);
  }
  for (const AccessPlan::Access& access : kernel.accesses->accesses)
    operations.scattered_accesses += access.indirect ? 1 : 0;
  return operations;
}

}  // namespace hetra::detail
