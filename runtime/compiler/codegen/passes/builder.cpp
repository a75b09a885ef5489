#include "passes/builder.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "simplify.hpp"

namespace hetra::codegen {

Builder::Builder(const ir::Kernel& like)
    : kernel_{like.name, like.rank, like.parameters, {}, {}, like.accesses}, open_(1) {}

ir::Kernel Builder::finish() {
  kernel_.body = std::move(open_.front());
  return detail::simplified(std::move(kernel_));
}

Id Builder::emit(ir::Node node) { return open_.back().emplace_back(kernel_.add(std::move(node))); }

Id Builder::nest(ir::Node node, std::size_t blocks,
                 const std::function<void(std::size_t, Id)>& fill) {
  node.blocks.clear();
  const Id id = emit(std::move(node));
  for (std::size_t block = 0; block < blocks; ++block) {
    open_.emplace_back();
    fill(block, id);
    kernel_[id].blocks.push_back(std::move(open_.back()));
    open_.pop_back();
  }
  return id;
}

Id Builder::constant(Type type, Index value) {
  return emit({.op = Op::constant, .type = type, .bits = static_cast<std::uint64_t>(value)});
}

Id Builder::grid(Grid value, int dimension) {
  return emit({.op = Op::grid,
               .type = value == Grid::in_range ? Type::boolean : Type::i64,
               .part = dimension,
               .bits = static_cast<std::uint64_t>(value)});
}

Id Builder::convert(Type type, Id value) {
  const ir::Node node = kernel_[value];
  if (node.type == type) return value;
  if (node.op == Op::constant && node.type == Type::i32 && type == Type::i64) {
    return index(static_cast<Index>(node.bits));
  }
  return emit({.op = Op::convert, .type = type, .operands = {value}, .lanes = node.lanes});
}

Id Builder::apply(Op op, Id a, Id b) {
  const ir::Node& right = kernel_[b];
  if (right.op == Op::constant && !is_floating(right.type)) {
    if (right.bits == 0 && (op == Op::add || op == Op::subtract)) return a;
    if (right.bits == 1 && (op == Op::multiply || op == Op::divide)) return a;
  }
  return emit({.op = op,
               .type = is_comparison(op) ? Type::boolean : right.type,
               .operands = {a, b},
               .lanes = right.lanes});
}

Id Builder::select(Id condition, Id a, Id b) {
  return emit({.op = Op::select,
               .type = kernel_[a].type,
               .operands = {condition, a, b},
               .lanes = kernel_[a].lanes});
}

Id Builder::zero(Type type, int lanes) {
  const Id one_lane = constant(type, 0);
  if (lanes == 1) return one_lane;
  return emit({.op = Op::pack, .type = type, .operands = {one_lane}, .lanes = lanes});
}

Id Builder::variable(Id initial) {
  const ir::Node& node = kernel_[initial];
  return emit({.op = Op::variable, .type = node.type, .operands = {initial}, .lanes = node.lanes});
}

Id Builder::get(Id variable) {
  const ir::Node& node = kernel_[variable];
  return emit({.op = Op::get, .type = node.type, .operands = {variable}, .lanes = node.lanes});
}

void Builder::set(Id variable, Id value) {
  emit({.op = Op::set, .type = kernel_[variable].type, .operands = {variable, value}});
}

int Builder::array(ir::ParameterKind kind, Type type, Index elements) {
  kernel_.parameters.push_back({kind, type, 1, 1, static_cast<int>(elements)});
  return static_cast<int>(kernel_.parameters.size()) - 1;
}

Id Builder::load(int array, Id at) {
  const Type type = kernel_.parameters[static_cast<std::size_t>(array)].type;
  return emit({.op = Op::load, .type = type, .parameter = array, .operands = {at}});
}

void Builder::store(int array, Id at, Id value) {
  emit({.op = Op::store, .type = kernel_[value].type, .parameter = array, .operands = {at, value}});
}

Id Builder::atomic(ir::Atomic kind, int array, Id at, Id value) {
  return emit({.op = Op::atomic,
               .type = kernel_[value].type,
               .parameter = array,
               .bits = static_cast<std::uint64_t>(kind),
               .operands = {at, value}});
}

void Builder::when(Id condition, const Code& then, const Code& otherwise) {
  nest({.op = Op::when, .operands = {condition}}, 2, [&](std::size_t block, Id /*when*/) {
    if (const Code& code = block == 0 ? then : otherwise) code();
  });
}

void Builder::loop(ir::Node kind, Id begin, Id end, std::optional<Id> step,
                   const std::function<void(Id)>& body) {
  kind.type = kernel_[begin].type;
  kind.operands = {begin, end};
  if (step) kind.operands.push_back(*step);
  nest(std::move(kind), 1, [&](std::size_t /*block*/, Id counter) { body(counter); });
}

void Cloner::block(std::span<const Id> nodes) {
  for (const Id id : nodes) {
    if (!replace || !replace(id)) copy(id);
  }
}

void Cloner::copy(Id id) {
  ir::Node node = from[id];
  for (Id& operand : node.operands) operand = (*this)[operand];
  (*this)[id] = to.nest(std::move(node), from[id].blocks.size(), [&](std::size_t which, Id made) {
    (*this)[id] = made;
    block(from[id].blocks[which]);
  });
}

bool any_node(const ir::Kernel& kernel, const ir::Block& block,
              const std::function<bool(const ir::Node&)>& holds) {
  bool found = false;
  walk(kernel, block, [&](Id id) { found = found || holds(kernel[id]); });
  return found;
}

std::vector<Id> inputs_of(const ir::Kernel& kernel, const ir::Block& block) {
  std::set<Id> seen;
  std::vector<Id> inputs;
  walk(kernel, block, [&](Id id) {
    seen.insert(id);
    for (const Id operand : kernel[id].operands) {
      if (seen.insert(operand).second) inputs.push_back(operand);
    }
  });
  return inputs;
}

bool is_launch_wide(const ir::Kernel& kernel, Id id) {
  std::set<Id> seen;
  for (std::vector<Id> pending{id}; !pending.empty();) {
    const ir::Node& node = kernel[pending.back()];
    pending.pop_back();
    if (node.op == Op::index || node.op == Op::grid || node.op >= Op::load) return false;
    for (const Id operand : node.operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return true;
}

}  // namespace hetra::codegen
