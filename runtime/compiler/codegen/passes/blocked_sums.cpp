// One running total of n terms can be wrong by n roundings, and stops growing at 2^24 for floats.
// So a sum that turns out to be long takes a second form of its loop.
#include "passes/builder.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

constexpr Index trips_in_block = 64;

// The floating-point variables that the loop adds its terms to.
std::vector<Id> rounded_totals(const ir::Kernel& kernel, const ir::Node& loop) {
  std::vector<Id> totals;
  for (const Id id : loop.blocks[0]) {
    const ir::Node& node = kernel[id];
    if (node.op == Op::accumulate && is_floating(node.type) &&
        std::ranges::count(totals, node.operands[0]) == 0)
      totals.push_back(node.operands[0]);
  }
  return totals;
}

// Kahan's step: moves `part` into `total`, and leaves in it what rounding has dropped.
void move_part(Builder& to, Id total, Id part) {
  const Id before = to.get(total);
  const Id sum = to.apply(Op::add, before, to.get(part));
  const Id lost = to.apply(Op::subtract, to.get(part), to.apply(Op::subtract, sum, before));
  const int lanes = to[sum].lanes;
  const Id zero = to.zero(to[sum].type, lanes);
  // Once the total is infinite, what is lost would turn it into a NaN.
  const auto if_finite = [&](Id value, Id nothing) {
    return to.select(to.emit({.op = Op::isfinite, .operands = {value}}), value, nothing);
  };
  to.set(total, sum);
  if (lanes == 1) return to.set(part, if_finite(lost, zero));
  ir::Node kept{.op = Op::pack, .type = to[sum].type, .lanes = lanes};
  for (int lane = 0; lane < lanes; ++lane) {
    const Id one = to.emit({.op = Op::lane, .type = kept.type, .part = lane, .operands = {lost}});
    kept.operands.push_back(if_finite(one, to.zero(kept.type)));
  }
  to.set(part, to.emit(std::move(kept)));
}

void emit_in_blocks(Cloner& cloner, Id id, const std::vector<Id>& totals, Id length, Index stride) {
  const ir::Node& loop = cloner.from[id];
  Builder& to = cloner.to;
  const Id begin = cloner[loop.operands[0]];
  const std::optional<Id> step =
      loop.operands.size() > 2 ? std::optional(cloner[loop.operands[2]]) : std::nullopt;
  std::vector<Id> moved;
  moved.reserve(totals.size());
  for (const Id total : totals)
    moved.push_back(to.variable(to.zero(cloner.from[total].type, cloner.from[total].lanes)));
  // Counting blocks cannot overflow, as stepping past the end could.
  const Id blocks =
      to.apply(Op::add, to.apply(Op::divide, to.apply(Op::subtract, length, 1), stride), 1);
  to.loop({.op = Op::loop, .bits = runs_about_once}, to.zero(loop.type), blocks, std::nullopt,
          [&](Id block) {
            const Id done = to.apply(Op::multiply, block, stride);
            const Id first = to.apply(Op::add, begin, done);
            const Id last = to.apply(
                Op::add, first, to.apply(Op::min, to.apply(Op::subtract, length, done), stride));
            to.loop(loop, first, last, step, [&](Id counter) {
              cloner[id] = counter;
              cloner.block(loop.blocks[0]);
            });
            for (std::size_t at = 0; at < totals.size(); ++at)
              move_part(to, moved[at], cloner[totals[at]]);
          });
  for (std::size_t at = 0; at < totals.size(); ++at) {
    const Id total = cloner[totals[at]];
    to.set(total, to.apply(Op::add, to.get(moved[at]), to.get(total)));
  }
}

bool emit_both_forms(Cloner& cloner, Id id) {
  const ir::Kernel& kernel = cloner.from;
  const ir::Node& loop = kernel[id];
  if (!is_counted_loop(loop.op) || loop.bits != 0) return false;
  const auto is_constant = [&](std::size_t operand) {
    return kernel[loop.operands[operand]].op == Op::constant;
  };
  const bool has_step = loop.operands.size() > 2;
  const std::vector<Id> totals = rounded_totals(kernel, loop);
  if (totals.empty() || (has_step && !is_constant(2))) return false;
  const Index stride =
      trips_in_block * static_cast<Index>(has_step ? kernel[loop.operands[2]].bits : 1);
  if (is_constant(0) && is_constant(1) &&
      static_cast<Index>(kernel[loop.operands[1]].bits - kernel[loop.operands[0]].bits) <= stride)
    return false;
  // Items that meet at a barrier have to take the same form.
  if (any_node(kernel, loop.blocks[0], [](const ir::Node& node) {
        return node.op == Op::barrier || node.op == Op::combine;
      }))
    return false;

  Builder& to = cloner.to;
  const Id begin = cloner[loop.operands[0]];
  const Id length =
      to.apply(Op::subtract, to.apply(Op::max, begin, cloner[loop.operands[1]]), begin);
  to.when(
      to.apply(Op::less_equal, length, stride), [&] { cloner.copy(id); },
      [&] { emit_in_blocks(cloner, id, totals, length, stride); });
  return true;
}

}  // namespace

ir::Kernel with_blocked_sums(const ir::Kernel& kernel) {
  Builder to(kernel);
  Cloner cloner(kernel, to);
  bool found = false;
  cloner.replace = [&](Id id) {
    const bool is_replaced = emit_both_forms(cloner, id);
    found = found || is_replaced;
    return is_replaced;
  };
  cloner.block(kernel.body);
  return found ? to.finish() : kernel;
}

}  // namespace hetra::codegen
