#include <algorithm>

#include "passes/passes.hpp"
#include "simplify.hpp"

namespace hetra::codegen {
namespace {

// Rewrites the store at `at` if it adds to what the block loaded from the same element, with no
// other store to that argument in between.
void fold_update(ir::Kernel& kernel, const ir::Block& block, ir::Block::const_iterator at) {
  ir::Node& store = kernel[*at];
  const ir::Node& sum = kernel[store.operands.back()];
  if (sum.op != Op::add) return;
  const auto loaded = std::find(block.begin(), at, sum.operands[0]);
  const auto is_same = [&](const ir::Node& other) {
    return is_access(other) && other.parameter == store.parameter && other.part == store.part;
  };
  if (loaded == at || kernel[*loaded].op != Op::load || !is_same(kernel[*loaded]) ||
      !std::ranges::equal(kernel[*loaded].operands,
                          std::span(store.operands).first(store.operands.size() - 1)) ||
      any_node(kernel, {loaded + 1, at}, is_same)) {
    return;
  }
  store.op = Op::atomic;
  store.bits = static_cast<std::uint64_t>(ir::Atomic::add);
  store.operands.back() = sum.operands[1];
}

}  // namespace

std::optional<ir::Kernel> with_folded_updates(const ir::Kernel& kernel) {
  ir::Kernel result = kernel;
  const auto is_plain_use = [&](const ir::Node& node) {
    return (node.op == Op::load || node.op == Op::store) &&
           kernel.parameters[node.parameter].kind == ir::ParameterKind::reduced;
  };
  const auto fold_block = [&](const ir::Block& block) {
    for (auto at = block.begin(); at != block.end(); ++at) {
      if (kernel[*at].op == Op::store && is_plain_use(kernel[*at])) fold_update(result, block, at);
    }
  };
  fold_block(kernel.body);
  for (const ir::Node& node : kernel.nodes) std::ranges::for_each(node.blocks, fold_block);
  result = detail::simplified(std::move(result));
  if (std::ranges::any_of(result.nodes, is_plain_use)) return std::nullopt;
  return result;
}

}  // namespace hetra::codegen
