#include "copies.hpp"

#include <algorithm>
#include <utility>

#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

// Whether generated code can apply the reduction's operation itself.
bool can_combine(const ir::Parameter& view, ir::Combine operation) {
  return size_of(view.type) >= 4 && operation != ir::Combine::other &&
         (view.components == 1 || operation == ir::Combine::add);
}

// A body may look at a minimum or a maximum before it updates that with an atomic. Any value that
// the element has had serves for this, so the look need not be part of the update.
void make_looks_atomic(ir::Kernel& kernel, int parameter) {
  const auto is = [&](const ir::Node& node, Op op) {
    return node.op == op && node.parameter == parameter;
  };
  if (std::ranges::any_of(kernel.nodes, [&](const auto& node) { return is(node, Op::store); }))
    return;
  for (ir::Node& node : kernel.nodes) {
    if (!is(node, Op::load)) continue;
    node.op = Op::atomic;
    node.bits = static_cast<std::uint64_t>(ir::Atomic::peek);
  }
}

}  // namespace

ReducedArguments kept_by_items(const ir::Kernel& kernel,
                               const detail::Specialisation& specialisation) {
  ReducedArguments arguments(kernel.parameters.size());
  for (std::size_t position = 0, at = 0; position < arguments.size(); ++position) {
    if (kernel.parameters[position].kind != ir::ParameterKind::reduced) continue;
    if (at == specialisation.reductions.size()) break;
    const auto [combine, elements] = specialisation.reductions[at++];
    arguments[position] = {
        elements == 1 ? Kept::in_register : Kept::in_own_copy, combine, elements,
        combine == ir::Combine::add && is_floating(kernel.parameters[position].type)};
  }
  return arguments;
}

std::optional<SharedCopies> kept_by_groups(const ir::Kernel& kernel, const Target& target,
                                           const detail::Specialisation& specialisation) {
  // No atomic updates a whole struct.
  const auto is_reduced_struct = [](const ir::Parameter& view) {
    return view.kind == ir::ParameterKind::reduced && view.is_struct();
  };
  if (specialisation.reductions.empty() ||
      std::ranges::any_of(kernel.parameters, is_reduced_struct))
    return std::nullopt;
  const bool has_arrays = specialisation.most_reduced_elements() > 1;
  SharedCopies shared{kept_by_items(kernel, specialisation), kernel};
  std::vector<bool> needs_atomics(kernel.parameters.size());
  for (std::size_t position = 0; position < kernel.parameters.size(); ++position) {
    const ir::Parameter& view = kernel.parameters[position];
    if (view.kind != ir::ParameterKind::reduced) continue;
    ReducedArgument& argument = shared.arguments[position];
    const bool combines = can_combine(view, argument.combine);
    if (has_arrays ? size_of(view.type) == 8 && !target.has_wide_atomics : !combines)
      return std::nullopt;
    if (combines && argument.kept == Kept::in_register) continue;

    needs_atomics[position] = true;
    if (combines && (argument.combine == ir::Combine::min || argument.combine == ir::Combine::max))
      make_looks_atomic(shared.body, static_cast<int>(position));
    // With more than half, too few groups would fit on a compute unit at once.
    const std::size_t bytes = shared.local_bytes + argument.most_elements * size_of(view.type) *
                                                       (argument.is_compensated ? 2 : 1);
    const bool is_local = combines && view.components == 1 && bytes <= target.local_bytes / 2;
    argument.kept = is_local ? Kept::in_local_memory : Kept::in_shared_copy;
    if (is_local) shared.local_bytes = bytes;
  }
  auto body = with_retried_updates(shared.body, needs_atomics);
  if (!body) return std::nullopt;
  shared.body = std::move(*body);
  return shared;
}

}  // namespace hetra::codegen
