#include "models/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "box_list.hpp"
#include "hash.hpp"
#include "ir.hpp"

namespace hetra::detail {
namespace {

// Stored models are found by digest, so an operation keeps the number that it had when the models'
// format was fixed. Later operations, which stand among those in ir::Op, are numbered after them.
int stored_number(ir::Op op) {
  using enum ir::Op;
  constexpr std::array later{reinterpret, multiply_high, popcount, leading_zeros, random_low,
                             random_high, get_at,        array,    set_at};
  if (const auto* const found = std::ranges::find(later, op); found != later.end())
    return 256 + static_cast<int>(found - later.begin());
  return static_cast<int>(op) -
         static_cast<int>(std::ranges::count_if(later, [op](ir::Op other) { return other < op; }));
}

void spell_out(const ir::Kernel& kernel, std::string& text) {
  const auto out = std::back_inserter(text);
  ir::walk(kernel, kernel.body, [&](ir::Id id) {
    const ir::Node& node = kernel[id];
    fmt::format_to(out, ";{} {} {} {} {}", stored_number(node.op), static_cast<int>(node.type),
                   node.parameter, node.part, node.bits);
    for (const ir::Id operand : node.operands) fmt::format_to(out, ",{}", ir::index_of(operand));
    for (const ir::Block& block : node.blocks) fmt::format_to(out, "/{}", block.size());
  });
}

}  // namespace

std::string_view kernel_name(const Submission& submission) {
  const std::string_view name = submission.call.name;
  if (submission.form == Form::kernel) return name;
  const std::size_t last = name.find_last_not_of("0123456789 ,()[]#_:");
  // Digits that follow a letter, as in "stage2", belong to the name.
  return last == name.npos ? name : name.substr(0, name.find_first_not_of("0123456789", last + 1));
}

std::string kernel_digest(const Submission& submission) {
  const Call& call = submission.call;
  std::string text = fmt::format("{}\n{} {} {} {}\n{}\n{}\n", kernel_name(submission), call.rank,
                                 submission.cpu_is_portable, bool{call.cuda}, bool{call.opencl},
                                 call.opencl_source.entry, call.opencl_source.text);
  text += call.opencl_source.options;
  for (const Argument& argument :
       call.boxes ? call.boxes->members.front().call.arguments : call.arguments) {
    text += fmt::format("{}:{} ", static_cast<int>(argument.kind), argument.size);
  }
  if (call.portable != nullptr) spell_out(*call.portable, text);
  return fmt::format("{:016x}", fnv1a(text));
}

std::string hardware_name(const DeviceInfo& device) {
  return fmt::format("{} ({}, x{})", device.id(), device.name, device.compute_units);
}

std::string_view variant_name(const Submission& submission, const DeviceInfo& device) {
  const Call& call = submission.call;
  if (device.kind == DeviceKind::cpu) return submission.cpu_is_portable ? "portable" : "cpu";
  if (device.kind == DeviceKind::cuda) return call.cuda ? "cuda" : "portable";
  return call.opencl ? "opencl" : call.opencl_source.text.empty() ? "portable" : "opencl source";
}

}  // namespace hetra::detail
