#include <algorithm>
#include <utility>

#include "passes/passes.hpp"
#include "simplify.hpp"

namespace hetra::codegen {
namespace {

std::optional<ir::Atomic> update_for(Op op) {
  switch (op) {
    case Op::add:
      return ir::Atomic::add;
    case Op::multiply:
      return ir::Atomic::multiply;
    case Op::min:
      return ir::Atomic::min;
    case Op::max:
      return ir::Atomic::max;
    default:
      return std::nullopt;
  }
}

// Rewrites the store at `at` if it combines a value with what the block loaded from the same
// element, with no other access to that argument in between.
void fold_update(ir::Kernel& kernel, const ir::Block& block, ir::Block::const_iterator at) {
  ir::Node& store = kernel[*at];
  const ir::Node& result = kernel[store.operands.back()];
  const auto kind = update_for(result.op);
  if (!kind || size_of(result.type) < 4) return;
  const auto is_same = [&](const ir::Node& other) {
    return is_access(other) && other.parameter == store.parameter && other.part == store.part;
  };
  const auto is_old_value = [&](Id id) {
    const auto loaded = std::find(block.begin(), at, id);
    return loaded != at && kernel[id].op == Op::load && is_same(kernel[id]) &&
           std::ranges::equal(kernel[id].operands,
                              std::span(store.operands).first(store.operands.size() - 1)) &&
           !any_node(kernel, {loaded + 1, at}, is_same);
  };
  // With a NaN, the order matters to a minimum or a maximum.
  const bool commutes =
      result.op == Op::add || result.op == Op::multiply || !is_floating(result.type);
  const bool comes_first = is_old_value(result.operands[0]);
  if (!comes_first && !(commutes && is_old_value(result.operands[1]))) return;
  store.op = Op::atomic;
  store.bits = static_cast<std::uint64_t>(*kind);
  store.operands.back() = result.operands[comes_first ? 1 : 0];
}

// The old value in `old + a - b`, `fma(a, b, old)` and the like, if nothing else uses any step of
// it.
std::optional<Id> added_load(const ir::Kernel& kernel, const ir::Node& store, Id value,
                             const std::vector<int>& uses) {
  const ir::Node& node = kernel[value];
  if (uses[index_of(value)] != 1 || !is_floating(node.type)) return std::nullopt;
  if (node.op == Op::load) {
    const bool is_old =
        node.parameter == store.parameter && node.part == store.part &&
        std::equal(node.operands.begin(), node.operands.end(), store.operands.begin());
    return is_old ? std::optional(value) : std::nullopt;
  }
  if (node.op == Op::fma) return added_load(kernel, store, node.operands[2], uses);
  if (node.op != Op::add && node.op != Op::subtract && node.op != Op::convert) return std::nullopt;
  const auto first = added_load(kernel, store, node.operands[0], uses);
  return first || node.op != Op::add ? first : added_load(kernel, store, node.operands[1], uses);
}

// With zero in place of its old value, such an expression is the term to add.
void fold_sum(ir::Kernel& kernel, const ir::Block& block, ir::Block::const_iterator at,
              const std::vector<int>& uses) {
  ir::Node& store = kernel[*at];
  const auto old = added_load(kernel, store, store.operands.back(), uses);
  const auto loaded = old ? std::find(block.begin(), at, *old) : at;
  if (loaded == at || any_node(kernel, {loaded + 1, at}, [&](const ir::Node& other) {
        return is_access(other) && other.parameter == store.parameter && other.part == store.part;
      }))
    return;
  kernel[*old] = {.op = Op::constant, .type = store.type};
  store.op = Op::atomic;
  store.bits = static_cast<std::uint64_t>(ir::Atomic::add);
}

bool is_plain_reduction(const ir::Kernel& kernel, const ir::Node& node) {
  return (node.op == Op::load || node.op == Op::store) &&
         kernel.parameters[node.parameter].kind == ir::ParameterKind::reduced;
}

}  // namespace

ir::Kernel with_folded_updates(const ir::Kernel& kernel) {
  ir::Kernel result = kernel;
  unify_reduced_subscripts(result);
  std::vector<int> uses(result.nodes.size());
  for (const ir::Node& node : result.nodes) {
    for (const Id operand : node.operands) ++uses[index_of(operand)];
  }
  const auto fold_block = [&](const ir::Block& block) {
    for (auto at = block.begin(); at != block.end(); ++at) {
      if (kernel[*at].op != Op::store || !is_plain_reduction(kernel, kernel[*at])) continue;
      fold_update(result, block, at);
      if (result[*at].op == Op::store) fold_sum(result, block, at, uses);
    }
  };
  fold_block(kernel.body);
  for (const ir::Node& node : kernel.nodes) std::ranges::for_each(node.blocks, fold_block);
  return detail::simplified(std::move(result));
}

bool has_unfolded_updates(const ir::Kernel& kernel) {
  return std::ranges::any_of(
      kernel.nodes, [&](const ir::Node& node) { return is_plain_reduction(kernel, node); });
}

}  // namespace hetra::codegen
