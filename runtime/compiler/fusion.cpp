#include "compiler/fusion.hpp"

#include <algorithm>
#include <map>

#include "simplify.hpp"

namespace hetra::detail {
namespace {

ArgumentUse::Subscript subscript_of(const ir::Kernel& kernel, ir::Id id) {
  const ir::Node& node = kernel[id];
  if (node.op == ir::Op::index) return {node.part};
  if ((node.op != ir::Op::add && node.op != ir::Op::subtract) || node.type != ir::Type::i64)
    return {};
  const bool is_swapped = node.op == ir::Op::add && kernel[node.operands[0]].op == ir::Op::constant;
  const ir::Node& term = kernel[node.operands[is_swapped ? 0 : 1]];
  const ArgumentUse::Subscript rest = subscript_of(kernel, node.operands[is_swapped ? 1 : 0]);
  if (term.op != ir::Op::constant || !rest.index) return {};
  const auto offset = static_cast<std::uint64_t>(rest.offset);
  return {rest.index,
          static_cast<Index>(node.op == ir::Op::add ? offset + term.bits : offset - term.bits)};
}

std::optional<ArgumentUse::Subscripts> own_subscripts(const ir::Kernel& kernel,
                                                      const ir::Node& access) {
  const ir::Parameter& view = kernel.parameters[static_cast<std::size_t>(access.parameter)];
  if (access.op == ir::Op::atomic || view.kind == ir::ParameterKind::reduced) return std::nullopt;
  ArgumentUse::Subscripts subscripts(static_cast<std::size_t>(view.rank));
  for (std::size_t d = 0; d < subscripts.size(); ++d)
    subscripts[d] = subscript_of(kernel, access.operands[d]);
  for (int index = 0; index < kernel.rank; ++index) {
    if (std::ranges::count(subscripts, index, &ArgumentUse::Subscript::index) == 0)
      return std::nullopt;
  }
  return subscripts;
}

class BodyJoiner {
 public:
  explicit BodyJoiner(const Fusion& fusion) : kernel_{.rank = fusion.parts.front().kernel->rank} {
    for (const Fusion::Part& part : fusion.parts) add_parameters(part);
    for (const int parameter : fusion.unstored) {
      const ir::Type type = kernel_.parameters[static_cast<std::size_t>(parameter)].type;
      variables_[parameter] =
          append({.op = ir::Op::variable, .type = type, .operands = {append({.type = type})}});
    }
    for (const Fusion::Part& part : fusion.parts) add_body(part);
  }

  ir::Kernel take() { return simplified(std::move(kernel_)); }

 private:
  ir::Id append(ir::Node node) { return kernel_.body.emplace_back(kernel_.add(std::move(node))); }

  void add_parameters(const Fusion::Part& part) {
    kernel_.name += (kernel_.name.empty() ? "" : " + ") + part.kernel->name;
    for (std::size_t own = 0; own < part.parameters.size(); ++own) {
      const ir::Parameter& parameter = part.kernel->parameters[own];
      const auto joint = static_cast<std::size_t>(part.parameters[own]);
      if (joint == kernel_.parameters.size()) kernel_.parameters.push_back(parameter);
      if (parameter.kind == ir::ParameterKind::writable) kernel_.parameters[joint] = parameter;
    }
  }

  ir::Id add_bound() {
    kernel_.parameters.push_back({.type = ir::Type::i64});
    return append({.op = ir::Op::scalar,
                   .type = ir::Type::i64,
                   .parameter = static_cast<int>(kernel_.parameters.size()) - 1});
  }

  ir::Id is_in_range() {
    ir::Id all = append({.bits = 1});
    const ir::Id no = append({});
    for (int d = 0; d < kernel_.rank; ++d) {
      const ir::Id index = append({.op = ir::Op::index, .type = ir::Type::i64, .part = d});
      const ir::Id has_begun = append({.op = ir::Op::less_equal, .operands = {add_bound(), index}});
      const ir::Id has_not_ended = append({.op = ir::Op::less, .operands = {index, add_bound()}});
      for (const ir::Id test : {has_begun, has_not_ended})
        all = append({.op = ir::Op::select, .operands = {all, test, no}});
    }
    return all;
  }

  void add_body(const Fusion::Part& part) {
    copies_.assign(part.kernel->nodes.size(), {});
    if (!part.is_guarded) {
      const ir::Block block = copy(part, part.kernel->body);
      kernel_.body.insert(kernel_.body.end(), block.begin(), block.end());
      return;
    }
    const ir::Id guard = append({.op = ir::Op::when, .operands = {is_in_range()}});
    ir::Block block = copy(part, part.kernel->body);
    kernel_[guard].blocks = {std::move(block), {}};
  }

  ir::Block copy(const Fusion::Part& part, const ir::Block& block) {
    ir::Block result;
    for (const ir::Id id : block) {
      const ir::Node& original = (*part.kernel)[id];
      const ir::Id made = copies_[index_of(id)] =
          result.emplace_back(kernel_.add(translated(part, original)));
      for (std::size_t b = 0; b < original.blocks.size(); ++b) {
        ir::Block inner = copy(part, original.blocks[b]);
        kernel_[made].blocks[b] = std::move(inner);
      }
    }
    return result;
  }

  ir::Node translated(const Fusion::Part& part, ir::Node node) const {
    for (ir::Id& operand : node.operands) operand = copies_[index_of(operand)];
    if (!is_access(node) && node.op != ir::Op::scalar && node.op != ir::Op::extent) return node;
    node.parameter = part.parameters[static_cast<std::size_t>(node.parameter)];
    const auto variable = variables_.find(node.parameter);
    if (!is_access(node) || variable == variables_.end()) return node;
    if (node.op == ir::Op::load)
      return {.op = ir::Op::get, .type = node.type, .operands = {variable->second}};
    return {
        .op = ir::Op::set, .type = node.type, .operands = {variable->second, node.operands.back()}};
  }

  ir::Kernel kernel_;
  std::map<int, ir::Id> variables_;  // by the parameter that each stands for
  std::vector<ir::Id> copies_;       // of the present part's nodes
};

}  // namespace

std::vector<ArgumentUse> argument_uses(const ir::Kernel& kernel) {
  std::vector<ArgumentUse> uses(kernel.parameters.size());
  walk(kernel, kernel.body, [&](ir::Id id) {
    const ir::Node& node = kernel[id];
    if (!is_access(node)) return;
    const auto parameter = static_cast<std::size_t>(node.parameter);
    ArgumentUse& use = uses[parameter];
    const auto own = own_subscripts(kernel, node);
    if (!use.reads && !use.writes) {
      use.own = own;
      use.stores_first = own && node.op == ir::Op::store && std::ssize(*own) == kernel.rank &&
                         kernel.parameters[parameter].is_number() &&
                         std::ranges::count(kernel.body, id) > 0;
    } else if (use.own != own) {
      use.own.reset();
      use.stores_first = false;
    }
    use.reads = use.reads || node.op != ir::Op::store;
    use.writes = use.writes || node.op != ir::Op::load;
  });
  // Generated code sets a reduction's private copies even if the body never touches them.
  for (std::size_t i = 0; i < uses.size(); ++i)
    uses[i].writes = uses[i].writes || kernel.parameters[i].kind == ir::ParameterKind::reduced;
  return uses;
}

ir::Kernel fused(const Fusion& fusion) { return BodyJoiner(fusion).take(); }

}  // namespace hetra::detail
