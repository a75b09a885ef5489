#include "launch/private_atomics.hpp"

#include <hetra/detail/binding.hpp>

#include "compiler/reducing_form.hpp"
#include "launch/touches.hpp"

namespace hetra::detail {
namespace {

// Each device, and each piece on the CPU, fills and combines a copy of every element.
constexpr Index fewest_iterations = 4096;
constexpr Index iterations_for_each_element = 16;

template <class T, class Operation>
void reduce_with(Submission& submission, std::size_t position, Operation operation) {
  const T identity = Operation::template identity<T>();
  Argument& argument = submission.call.arguments[position];
  argument.kind = ArgumentKind::reduced;
  std::memcpy(argument.value.data(), &identity, sizeof identity);
  Operand& operand = submission.operands[position];
  describe_reduction(operand, operation, identity);
  AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
  access.mode = Mode::reduce;
  access.operation = &type_tag<Operation>;
}

template <class Operation>
void reduce_with(Submission& submission, std::size_t position, Operation operation, ir::Type type) {
  switch (type) {
    case ir::Type::i32:
      return reduce_with<std::int32_t>(submission, position, operation);
    case ir::Type::u32:
      return reduce_with<std::uint32_t>(submission, position, operation);
    case ir::Type::i64:
      return reduce_with<std::int64_t>(submission, position, operation);
    case ir::Type::u64:
      return reduce_with<std::uint64_t>(submission, position, operation);
    case ir::Type::f32:
      return reduce_with<float>(submission, position, operation);
    default:
      return reduce_with<double>(submission, position, operation);
  }
}

bool pays_for(const Submission& submission, const Operand& operand) {
  const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
  const auto is_also_used = [&](const AccessRecord& other) {
    return &other != &access && other.buffer == access.buffer && overlap(other.box, access.box);
  };
  return (access.mode == Mode::inout || access.mode == Mode::out) && !operand.footprint &&
         !access.box.empty() &&
         access.box.size() <= submission.call.range.size() / iterations_for_each_element &&
         std::ranges::none_of(submission.accesses, is_also_used);
}

}  // namespace

void give_atomics_private_copies(Submission& submission) {
  Call& call = submission.call;
  if (call.portable == nullptr || !call.portable->reducing_form ||
      call.range.size() < fewest_iterations)
    return;
  // A variant may well use what its atomics find.
  if (!is_portable_everywhere(submission)) return;
  const ReducingForm& form = *call.portable->reducing_form;
  for (std::size_t i = 0; i < form.operations.size(); ++i) {
    if (form.operations[i] != ir::Combine::other && !pays_for(submission, submission.operands[i]))
      return;
  }
  for (std::size_t i = 0; i < form.operations.size(); ++i) {
    const ir::Type type = form.kernel.parameters[i].type;
    if (form.operations[i] == ir::Combine::add) reduce_with(submission, i, plus, type);
    if (form.operations[i] == ir::Combine::min) reduce_with(submission, i, minimum, type);
    if (form.operations[i] == ir::Combine::max) reduce_with(submission, i, maximum, type);
  }
  call.portable = &form.kernel;
}

}  // namespace hetra::detail
