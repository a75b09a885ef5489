#include "passes/lanes.hpp"

#include <algorithm>

namespace hetra::codegen {

bool LaneBuilder::has_vector_form(const ir::Kernel& kernel, const ir::Node& node) {
  const auto fits = [&](Id id) { return fits_vector(kernel[id].type); };
  if (!fits_vector(node.type) || !std::ranges::all_of(node.operands, fits)) return false;
  if (node.op == Op::divide || node.op == Op::remainder || node.op == Op::abs) {
    return is_floating(node.type);
  }
  if (node.op == Op::min || node.op == Op::max) return node.type != Type::boolean;
  return node.op >= Op::convert && node.op < Op::isnan;
}

Id LaneBuilder::lane(const Spread& value, int which) {
  const Id first = value.ids.front();
  if (!value.is_vector) return value.ids.size() == 1 ? first : value.ids[which];
  return to_.emit({.op = Op::lane, .type = to_[first].type, .part = which, .operands = {first}});
}

Id LaneBuilder::vector(const Spread& value) {
  const Id first = value.ids.front();
  if (value.is_vector) return first;
  const Type type = to_[first].type;
  const auto pack = [&](std::vector<Id> operands) {
    return to_.emit(
        {.op = Op::pack, .type = type, .operands = std::move(operands), .lanes = lanes_});
  };
  if (!value.is_consecutive) return pack(value.ids);
  std::vector<Id> offsets(static_cast<std::size_t>(lanes_));
  for (Index at = 0; Id & offset : offsets) offset = to_.constant(type, at++);
  const Id base = pack({first});
  return to_.apply(Op::add, base, pack(offsets));
}

Spread LaneBuilder::apply(ir::Node node, const std::vector<Spread>& operands, bool as_vector) {
  Spread result{.is_vector = as_vector};
  if (as_vector) node.lanes = lanes_;
  for (int which = 0; which < (as_vector ? 1 : lanes_); ++which) {
    node.operands.clear();
    for (const Spread& operand : operands) {
      node.operands.push_back(as_vector ? vector(operand) : lane(operand, which));
    }
    result.ids.push_back(to_.emit(node));
  }
  return result;
}

Id LaneBuilder::any(const Spread& mask) {
  if (mask.is_vector) return to_.emit({.op = Op::any_lane, .operands = mask.ids});
  Id some = mask.ids.front();
  for (std::size_t at = 1; at < mask.ids.size(); ++at) {
    some = to_.apply(Op::bit_or, some, mask.ids[at]);
  }
  return some;
}

}  // namespace hetra::codegen
