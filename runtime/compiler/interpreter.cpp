#include "compiler/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace hetra::detail {

using ir::Id;
using ir::Op;

Interpreter::Interpreter(const symbolic::Recording& recording, std::span<const Argument> arguments,
                         std::span<const RawView> views, Index steps)
    : kernel_(recording.kernel),
      arguments_(arguments),
      views_(views),
      steps_(steps),
      values_(kernel_.nodes.size()),
      largest_allowed_(kernel_.nodes.size(), ~NumberBits{0}),
      arrays_(kernel_.nodes.size()) {
  for (const auto& [node, size] : recording.array_indices)
    largest_allowed_[index_of(node)] = std::min(largest_allowed_[index_of(node)], size - 1);
}

bool Interpreter::run(const Extent3& iteration, Locate locate) {
  iteration_ = iteration;
  locate_ = &locate;
  largest_product_ = 0;
  const Flow flow = run(kernel_.body);
  locate_ = nullptr;
  return flow == Flow::go_on;
}

Interpreter::Flow Interpreter::run(const ir::Block& block) {
  steps_ -= std::ssize(block) + 1;
  if (steps_ < 0) return Flow::give_up;
  for (const Id id : block) {
    if (const Flow flow = step(id); flow != Flow::go_on) return flow;
    if (value(id) > largest_allowed_[index_of(id)]) return Flow::give_up;
  }
  return Flow::go_on;
}

Interpreter::Flow Interpreter::step(Id id) {
  const ir::Node& node = kernel_[id];
  const auto operand = [&](std::size_t at) -> NumberBits& { return value(node.operands[at]); };
  const auto array = [&]() -> auto& { return arrays_[index_of(node.operands[0])]; };
  const auto parameter = static_cast<std::size_t>(node.parameter);
  switch (node.op) {
    case Op::constant:
      value(id) = node.bits;
      break;
    case Op::index:
      value(id) = static_cast<NumberBits>(iteration_[3 - kernel_.rank + node.part]);
      break;
    case Op::scalar:
      value(id) = extended_bits(field_of(kernel_.parameters[parameter], node.part),
                                arguments_[parameter].bytes());
      break;
    case Op::extent:
      value(id) = static_cast<NumberBits>(
          views_[parameter].extent[3 - kernel_.parameters[parameter].rank + node.part]);
      break;
    case Op::get:
    case Op::variable:
      value(id) = operand(0);
      break;
    case Op::set:
      operand(0) = operand(1);
      break;
    case Op::array:
      arrays_[index_of(id)].clear();
      for (const Id initial : node.operands) arrays_[index_of(id)].push_back(value(initial));
      break;
    case Op::get_at:
      value(id) = array().at(operand(1));
      break;
    case Op::set_at:
      array().at(operand(1)) = operand(2);
      break;
    case Op::accumulate:
      return compute(Op::add, node.type, node.type, std::array{operand(0), operand(1)}, operand(0));
    case Op::exit_unless:
      return operand(0) != 0 ? Flow::go_on : Flow::leave_loop;
    case Op::when: {
      const std::size_t branch = operand(0) != 0 ? 0 : 1;
      return branch < node.blocks.size() ? run(node.blocks[branch]) : Flow::go_on;
    }
    default: {
      if (is_access(node)) return access(id);
      if (node.op >= Op::loop_while) return repeat(id);
      std::array<NumberBits, 3> operands{};
      for (std::size_t at = 0; at < node.operands.size(); ++at) operands.at(at) = operand(at);
      return compute(node.op, node.type, kernel_[node.operands[0]].type, operands, value(id));
    }
  }
  return Flow::go_on;
}

Interpreter::Flow Interpreter::repeat(Id id) {
  const ir::Node& loop = kernel_[id];
  const auto goes_on = [&] {
    return !is_counted_loop(loop.op) ||
           evaluate(Op::less, ir::Type::boolean, loop.type,
                    std::array{value(id), value(loop.operands[1])}) == 1;
  };
  if (is_counted_loop(loop.op)) value(id) = value(loop.operands[0]);
  Flow flow = Flow::go_on;
  for (; flow == Flow::go_on && goes_on(); ++value(id)) {
    if (value(id) > largest_allowed_[index_of(id)]) return Flow::give_up;
    flow = run(loop.blocks[0]);
  }
  value(id) = 0;  // so that the counter's last value is not taken for an index
  return flow == Flow::give_up ? flow : Flow::go_on;
}

Interpreter::Flow Interpreter::access(Id id) {
  const ir::Node& node = kernel_[id];
  const ir::Parameter& view = kernel_.parameters[static_cast<std::size_t>(node.parameter)];
  auto next = node.operands.begin();
  Extent3 at{0, 0, 0};
  for (int d = 3 - view.rank; d < 3; ++d) at[d] = static_cast<Index>(value(*next++));
  const ir::Field field = field_of(view, node.part);
  void* element = (*locate_)(static_cast<std::size_t>(node.parameter), at);
  value(id) = extended_bits(field, element);
  if (node.op == Op::load) return Flow::go_on;

  NumberBits stored = value(node.operands.back());
  const auto kind = static_cast<ir::Atomic>(node.bits);
  if (node.op == Op::atomic && kind == ir::Atomic::compare_exchange) {
    if (value(id) != value(*next)) return Flow::go_on;
  } else if (node.op == Op::atomic && kind != ir::Atomic::exchange) {
    const Op op = kind == ir::Atomic::add ? Op::add : kind == ir::Atomic::min ? Op::min : Op::max;
    if (compute(op, node.type, node.type, std::array{value(id), stored}, stored) != Flow::go_on)
      return Flow::give_up;
  }
  std::memcpy(static_cast<std::byte*>(element) + field.offset, &stored, size_of(field.type));
  return Flow::go_on;
}

Interpreter::Flow Interpreter::compute(Op op, ir::Type result, ir::Type from,
                                       std::span<const NumberBits> operands, NumberBits& into) {
  const std::optional<NumberBits> bits = evaluate(op, result, from, operands);
  if (!bits) return Flow::give_up;
  into = *bits;
  if (op == Op::multiply && is_floating(result))
    largest_product_ = std::max(largest_product_, std::abs(real_value(result, into)));
  return Flow::go_on;
}

}  // namespace hetra::detail
