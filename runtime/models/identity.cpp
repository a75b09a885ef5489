#include "models/identity.hpp"

#include <fmt/format.h>

#include <iterator>

#include "hash.hpp"
#include "ir.hpp"

namespace hetra::detail {
namespace {

void spell_out(const ir::Kernel& kernel, std::string& text) {
  const auto out = std::back_inserter(text);
  ir::walk(kernel, kernel.body, [&](ir::Id id) {
    const ir::Node& node = kernel[id];
    fmt::format_to(out, ";{} {} {} {} {}", static_cast<int>(node.op), static_cast<int>(node.type),
                   node.parameter, node.part, node.bits);
    for (const ir::Id operand : node.operands) fmt::format_to(out, ",{}", ir::index_of(operand));
    for (const ir::Block& block : node.blocks) fmt::format_to(out, "/{}", block.size());
  });
}

}  // namespace

std::string_view kernel_name(const Submission& submission) {
  const std::string_view name = submission.work.name;
  if (submission.form == Form::kernel) return name;
  const std::size_t last = name.find_last_not_of("0123456789 ,()[]#_:");
  // Digits that follow a letter, as in "stage2", belong to the name.
  return last == name.npos ? name : name.substr(0, name.find_first_not_of("0123456789", last + 1));
}

std::string kernel_digest(const Submission& submission) {
  const Work& work = submission.work;
  std::string text = fmt::format("{}\n{} {} {} {}\n{}\n{}\n", kernel_name(submission), work.rank,
                                 submission.cpu_is_portable, bool{work.cuda}, bool{work.opencl},
                                 work.opencl_source.entry, work.opencl_source.text);
  text += work.opencl_source.options;
  for (const Argument& argument : work.arguments) {
    text += fmt::format("{}:{} ", static_cast<int>(argument.kind), argument.size);
  }
  if (work.portable != nullptr) spell_out(*work.portable, text);
  return fmt::format("{:016x}", fnv1a(text));
}

std::string hardware_name(const DeviceInfo& device) {
  return fmt::format("{} ({}, x{})", device.id(), device.name, device.compute_units);
}

std::string_view variant_name(const Submission& submission, const DeviceInfo& device) {
  const Work& work = submission.work;
  if (device.kind == DeviceKind::cpu) return submission.cpu_is_portable ? "portable" : "cpu";
  if (device.kind == DeviceKind::cuda) return work.cuda ? "cuda" : "portable";
  return work.opencl ? "opencl" : work.opencl_source.text.empty() ? "portable" : "opencl source";
}

}  // namespace hetra::detail
