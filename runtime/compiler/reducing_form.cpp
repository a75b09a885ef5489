#include "compiler/reducing_form.hpp"

#include "compiler/updates.hpp"

namespace hetra::detail {
namespace {

ir::Combine operation_of(const ir::Node& access) {
  if (access.op != ir::Op::atomic) return ir::Combine::other;
  const auto kind = static_cast<ir::Atomic>(access.bits);
  return kind == ir::Atomic::add   ? ir::Combine::add
         : kind == ir::Atomic::min ? ir::Combine::min
         : kind == ir::Atomic::max ? ir::Combine::max
                                   : ir::Combine::other;
}

}  // namespace

std::shared_ptr<const ReducingForm> reducing_form_of(const ir::Kernel& kernel) {
  const auto is_atomic = [](const ir::Node& node) { return node.op == ir::Op::atomic; };
  if (std::ranges::none_of(kernel.nodes, is_atomic)) return nullptr;
  ReducingForm form{kernel, std::vector(kernel.parameters.size(), ir::Combine::other)};
  for (const ir::Node& node : kernel.nodes) {
    if (std::ranges::any_of(node.operands, [&](ir::Id id) { return is_atomic(kernel[id]); }))
      return nullptr;
    if (!is_atomic(node)) continue;
    ir::Parameter& view = form.kernel.parameters[static_cast<std::size_t>(node.parameter)];
    if (operation_of(node) == ir::Combine::other || !view.is_number()) return nullptr;
    view.kind = ir::ParameterKind::reduced;
    form.operations[static_cast<std::size_t>(node.parameter)] = operation_of(node);
  }
  const auto does_something_else = [&](const ir::Node& node) {
    return is_access(node) &&
           operation_of(node) != form.operations[static_cast<std::size_t>(node.parameter)];
  };
  if (std::ranges::any_of(kernel.nodes, does_something_else)) return nullptr;
  form.kernel.updates = std::make_shared<const std::vector<Updates>>(updates_in(form.kernel));
  return std::make_shared<const ReducingForm>(std::move(form));
}

}  // namespace hetra::detail
