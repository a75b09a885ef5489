// A portable kernel as data: what one iteration does. Nodes are typed and assigned once, blocks
// nest as the source does, and only variables and views change.
#pragma once

#include <hetra/detail/symbolic/operation.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hetra::detail {
struct AccessPlan;
struct ReducingForm;
struct Updates;
}  // namespace hetra::detail

namespace hetra::detail::ir {

// Nodes in the order that they run. A node is in one block, and is visible to the nodes after it
// there and to those nested in them.
using Block = std::vector<Id>;

struct Node {
  Op op = Op::constant;
  Type type = Type::boolean;  // of the value, the variable, the element or the counter
  int parameter = 0;
  int part = 0;            // a dimension, or a component of a complex number or a struct
  std::uint64_t bits = 0;  // an integer extended to 64 bits, or the bits of a float or double
  std::vector<Id> operands;
  std::vector<Block> blocks;
  int lanes = 1;  // more in a vector. Its load or store has the indices of the first lane.
};

constexpr std::size_t index_of(Id id) { return static_cast<std::size_t>(id); }

struct Kernel {
  std::string name;
  int rank = 1;
  std::vector<Parameter> parameters;
  std::vector<Node> nodes;  // exactly those that `body` reaches
  Block body;
  // What footprint inference works from. It describes the body as recorded, and so stays true of
  // a rewritten one.
  std::shared_ptr<const detail::AccessPlan> accesses;
  std::shared_ptr<const std::vector<detail::Updates>> updates;  // for each parameter
  // The same kernel with reductions in place of its atomics; null unless that is possible.
  std::shared_ptr<const detail::ReducingForm> reducing_form;

  const Node& operator[](Id id) const { return nodes[index_of(id)]; }
  Node& operator[](Id id) { return nodes[index_of(id)]; }

  // The caller places the node in a block.
  Id add(Node node) {
    nodes.push_back(std::move(node));
    return static_cast<Id>(nodes.size() - 1);
  }
};

// Where a component of a scalar or of an element lies.
constexpr Field field_of(const Parameter& parameter, int component) {
  if (parameter.is_struct()) return parameter.layout->fields[component];
  return {parameter.type, component * static_cast<int>(size_of(parameter.type))};
}

constexpr bool is_leaf(Op op) { return op <= Op::extent; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }
constexpr bool is_function(Op op) { return op >= Op::sqrt && op <= Op::signbit; }
constexpr bool is_statement(Op op) { return op >= Op::variable; }
constexpr bool is_counted_loop(Op op) { return op >= Op::loop; }

// Calls visit(id) for each node of `block`, and for those nested in it, in order.
template <class Visit>
void walk(const Kernel& kernel, const Block& block, const Visit& visit) {
  for (const Id id : block) {
    visit(id);
    for (const Block& inner : kernel[id].blocks) walk(kernel, inner, visit);
  }
}

inline bool is_access(const Node& node) {
  return node.op == Op::load || node.op == Op::store || node.op == Op::atomic;
}

// Whether it changes the variable or the array that is its first operand.
inline bool is_assignment(const Node& node) {
  return node.op == Op::set || node.op == Op::accumulate || node.op == Op::set_at;
}

// Whether a counted loop can end before its counter does.
inline bool can_stop_early(const Kernel& kernel, const Node& loop) {
  return !loop.blocks[0].empty() && kernel[loop.blocks[0].back()].op == Op::exit_unless;
}

// Whether a device needs double precision to run it.
inline bool uses_double(const Kernel& kernel) {
  const auto has_double = [](const Parameter& parameter) {
    for (int c = 0; c < parameter.components; ++c) {
      if (field_of(parameter, c).type == Type::f64) return true;
    }
    return false;
  };
  return std::ranges::any_of(kernel.parameters, has_double) ||
         std::ranges::count(kernel.nodes, Type::f64, &Node::type) > 0;
}

}  // namespace hetra::detail::ir

namespace hetra {
namespace ir = detail::ir;
}
