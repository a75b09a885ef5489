#include "compiler/table_accesses.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// Every such kernel begins with the same loop, which searches for the iteration's row.
std::vector<ir::Id> variables_of_search(const ir::Kernel& kernel) {
  std::vector<ir::Id> variables;
  const auto search =
      std::ranges::find(kernel.body, ir::Op::loop_while, [&](ir::Id id) { return kernel[id].op; });
  if (search == kernel.body.end()) return variables;
  walk(kernel, {*search}, [&](ir::Id id) {
    if (kernel[id].op == ir::Op::set) variables.push_back(kernel[id].operands[0]);
  });
  return variables;
}

bool is_function_of_operands(const ir::Node& node) {
  const auto parameter = static_cast<std::size_t>(node.parameter);
  if (node.op == ir::Op::scalar) return parameter < table_parameter;
  if (node.op == ir::Op::extent || node.op == ir::Op::load) return parameter == table_parameter;
  return node.op < ir::Op::load;
}

bool are_apart(const TableAccess& a, const TableAccess& b) {
  return !std::ranges::equal(a.subscripts, b.subscripts, [](const auto& one, const auto& other) {
    return !one.constant || !other.constant || one.constant == other.constant;
  });
}

}  // namespace

int TableFormulas::number_of(Formula formula) {
  return numbers_.try_emplace(std::move(formula), static_cast<int>(numbers_.size())).first->second;
}

// For each node.
std::vector<std::optional<int>> TableFormulas::formulas_of(const ir::Kernel& kernel) {
  const std::vector<ir::Id> searched = variables_of_search(kernel);
  std::vector<std::optional<int>> formulas(kernel.nodes.size());
  walk(kernel, kernel.body, [&](ir::Id id) {
    const ir::Node& node = kernel[id];
    if (node.op == ir::Op::get) {
      const auto place = std::ranges::find(searched, node.operands[0]) - searched.begin();
      if (place < std::ssize(searched))
        formulas[index_of(id)] = number_of({node.op, node.type, static_cast<int>(place), 0, {}});
    }
    if (!is_function_of_operands(node)) return;
    std::vector<int> operands;
    for (const ir::Id operand : node.operands) {
      const std::optional<int> formula = formulas[index_of(operand)];
      if (!formula) return;
      operands.push_back(*formula);
    }
    formulas[index_of(id)] = number_of({node.op, node.type, node.part, node.bits, operands});
  });
  return formulas;
}

std::vector<TableAccesses> TableFormulas::accesses_of(const ir::Kernel& kernel) {
  const std::vector<std::optional<int>> formulas = formulas_of(kernel);
  std::vector<TableAccesses> all(kernel.parameters.size());
  walk(kernel, kernel.body, [&](ir::Id id) {
    const ir::Node& node = kernel[id];
    if (!is_access(node)) return;
    const auto parameter = static_cast<std::size_t>(node.parameter);
    TableAccess& access = all[parameter].emplace_back();
    access.writes = node.op != ir::Op::load;
    access.is_own = node.op == ir::Op::store && std::ranges::count(kernel.body, id) > 0;
    for (int d = 0; d < kernel.parameters[parameter].rank; ++d) {
      const ir::Id subscript = node.operands[static_cast<std::size_t>(d)];
      auto& [formula, constant] = access.subscripts.emplace_back();
      formula = formulas[index_of(subscript)];
      if (kernel[subscript].op == ir::Op::constant) constant = kernel[subscript].bits;
      access.is_own = access.is_own && formula;
    }
  });
  return all;
}

bool are_pointwise(const TableAccesses& one, const TableAccesses& other) {
  const auto is_own = [&](const TableAccess& access) {
    const auto shows_it = [&](const TableAccess& store) {
      return store.is_own && store.subscripts == access.subscripts;
    };
    return std::ranges::any_of(one, shows_it) || std::ranges::any_of(other, shows_it);
  };
  return std::ranges::all_of(one, [&](const TableAccess& a) {
    return std::ranges::all_of(other, [&](const TableAccess& b) {
      return (!a.writes && !b.writes) || are_apart(a, b) ||
             (a.subscripts == b.subscripts && is_own(a));
    });
  });
}

}  // namespace hetra::detail
