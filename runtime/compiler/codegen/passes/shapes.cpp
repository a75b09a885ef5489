#include "passes/shapes.hpp"

#include <algorithm>
#include <utility>

namespace hetra::codegen {

Shapes::Shapes(const ir::Kernel& kernel, const ir::Block& block, IsSource is_source)
    : kernel_(kernel), is_source_(std::move(is_source)), shapes_(kernel.nodes.size()) {
  for (std::size_t at = 0; at < shapes_.size(); ++at) {
    if (is_source_(static_cast<Id>(at))) shapes_[at] = Shape::consecutive;
  }
  while (std::exchange(changed_, false)) infer(block, std::nullopt, false);
}

Shapes::IsSource Shapes::index(const ir::Kernel& kernel, int dimension) {
  return [&kernel, dimension](Id id) {
    return kernel[id].op == Op::index && kernel[id].part == dimension;
  };
}

bool Shapes::is_contiguous(Id id) const {
  const ir::Node& node = kernel_[id];
  if (node.op != Op::load && node.op != Op::store) return false;
  const ir::Parameter& view = kernel_.parameters[static_cast<std::size_t>(node.parameter)];
  const auto last = node.operands.begin() + view.rank - 1;
  return is_consecutive(*last) &&
         std::all_of(node.operands.begin(), last, [&](Id index) { return is_uniform(index); });
}

void Shapes::raise(Id id, Shape shape) {
  if (shape <= shapes_[index_of(id)]) return;
  shapes_[index_of(id)] = shape;
  changed_ = true;
}

// Only signed arithmetic is known not to wrap between two lanes.
Shapes::Shape Shapes::shape_of(const ir::Node& node) const {
  if (node.op == Op::atomic) return Shape::varying;
  if (std::ranges::all_of(node.operands, [&](Id id) { return is_uniform(id); })) {
    return Shape::uniform;
  }
  const Id a = node.operands.front();
  const Id b = node.operands.back();
  const bool follows_first = is_consecutive(a) && is_uniform(b);
  const bool follows =
      (node.op == Op::convert && node.type == Type::i64 && is_consecutive(a)) ||
      (node.op == Op::subtract && follows_first) ||
      (node.op == Op::add && (follows_first || (is_uniform(a) && is_consecutive(b))));
  return follows && is_signed_integer(node.type) ? Shape::consecutive : Shape::varying;
}

void Shapes::infer(const ir::Block& block, std::optional<Id> owner, bool is_divergent) {
  for (const Id id : block) {
    const ir::Node& node = kernel_[id];
    if (is_assignment(node)) {
      // Each lane of a sum has a total of its own.
      const bool is_summed = node.op == Op::accumulate && !owner;
      if (is_divergent || is_summed || !is_uniform(node.operands[1]) ||
          !is_uniform(node.operands.back())) {
        raise(node.operands[0], Shape::varying);
      }
    }
    raise(id, shape_of(node));
    if (node.op == Op::exit_unless && !is_uniform(id)) raise(*owner, Shape::varying);
    for (const ir::Block& inner : node.blocks) infer(inner, id, is_divergent || !is_uniform(id));
  }
}

}  // namespace hetra::codegen
