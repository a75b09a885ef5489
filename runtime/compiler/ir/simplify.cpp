#include "simplify.hpp"

#include <optional>
#include <utility>
#include <vector>

namespace hetra::detail {
namespace {

using ir::Id;
using ir::Op;

bool has_effect(Op op) { return op == Op::store || (op >= Op::atomic && op <= Op::launch); }

// For each node, the block that holds it and the node that owns that block.
struct Position {
  const ir::Block* block = nullptr;
  std::optional<Id> owner;
};

std::vector<Position> positions_in(const ir::Kernel& kernel) {
  std::vector<Position> positions(kernel.nodes.size());
  for (const Id id : kernel.body) positions[index_of(id)].block = &kernel.body;
  walk(kernel, kernel.body, [&](Id owner) {
    for (const ir::Block& block : kernel[owner].blocks) {
      for (const Id id : block) positions[index_of(id)] = {&block, owner};
    }
  });
  return positions;
}

// A variable that is assigned only in the block that declares it has a known value at each `get`.
// Using that value instead leaves the variable dead.
void forward_variables(ir::Kernel& kernel) {
  const std::vector<Position> positions = positions_in(kernel);
  std::vector<bool> needed(kernel.nodes.size());
  walk(kernel, kernel.body, [&](Id id) {
    if (!is_assignment(kernel[id])) return;
    const std::size_t variable = index_of(kernel[id].operands[0]);
    if (positions[variable].block != positions[index_of(id)].block) needed[variable] = true;
  });

  std::vector<Id> held(kernel.nodes.size());
  std::vector<Id> replacement(kernel.nodes.size());
  walk(kernel, kernel.body, [&](Id id) {
    ir::Node& node = kernel[id];
    for (Id& operand : node.operands) operand = replacement[index_of(operand)];
    replacement[index_of(id)] = id;
    if (node.op == Op::variable) {
      held[index_of(id)] = node.operands[0];
    } else if (node.op == Op::set) {
      held[index_of(node.operands[0])] = node.operands[1];
    } else if (node.op == Op::get && !needed[index_of(node.operands[0])]) {
      replacement[index_of(id)] = held[index_of(node.operands[0])];
    }
  });
}

std::vector<bool> live_nodes(const ir::Kernel& kernel) {
  const std::vector<Position> positions = positions_in(kernel);
  std::vector<std::vector<Id>> needs(kernel.nodes.size());
  std::vector<Id> pending;
  walk(kernel, kernel.body, [&](Id id) {
    const ir::Node& node = kernel[id];
    const std::optional<Id> owner = positions[index_of(id)].owner;
    needs[index_of(id)] = node.operands;
    if (owner) needs[index_of(id)].push_back(*owner);
    if (is_assignment(node)) needs[index_of(node.operands[0])].push_back(id);
    if (node.op == Op::exit_unless) needs[index_of(*owner)].push_back(id);
    if (has_effect(node.op)) pending.push_back(id);
  });

  std::vector<bool> live(kernel.nodes.size());
  while (!pending.empty()) {
    const std::size_t next = index_of(pending.back());
    pending.pop_back();
    if (live[next]) continue;
    live[next] = true;
    pending.insert(pending.end(), needs[next].begin(), needs[next].end());
  }
  return live;
}

void remove_dead_nodes(ir::Kernel& kernel) {
  const std::vector<bool> live = live_nodes(kernel);
  std::vector<Id> renamed(kernel.nodes.size());
  std::vector<ir::Node> kept;
  for (std::size_t old = 0; old < live.size(); ++old) {
    if (!live[old]) continue;
    renamed[old] = static_cast<Id>(kept.size());
    kept.push_back(std::move(kernel.nodes[old]));
  }

  const auto rename = [&](std::vector<Id>& ids) {
    std::erase_if(ids, [&](Id id) { return !live[index_of(id)]; });
    for (Id& id : ids) id = renamed[index_of(id)];
  };
  rename(kernel.body);
  for (ir::Node& node : kept) {
    rename(node.operands);
    for (ir::Block& block : node.blocks) rename(block);
  }
  kernel.nodes = std::move(kept);
}

}  // namespace

ir::Kernel simplified(ir::Kernel kernel) {
  forward_variables(kernel);
  remove_dead_nodes(kernel);
  return kernel;
}

}  // namespace hetra::detail
