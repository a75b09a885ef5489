#include <algorithm>

#include "passes/jammer.hpp"

namespace hetra::codegen {
namespace {

bool can_be_unrolled(const ir::Kernel& kernel, const ir::Node& loop, bool as_vectors) {
  if (!is_counted_loop(loop.op) || loop.bits != 0 || can_stop_early(kernel, loop)) return false;
  if (loop.operands.size() > 2 && (as_vectors || kernel[loop.operands[2]].op != Op::constant)) {
    return false;
  }
  return (!as_vectors || loop.op != Op::loop) &&
         !any_node(kernel, loop.blocks[0], [](const ir::Node& node) {
           return node.op == Op::loop_while || is_counted_loop(node.op);
         });
}

// The trips from `begin` to `stop`, whose number is a multiple of the lanes.
void emit_whole_rounds(Cloner& cloner, Id id, Id stop, Index step, Jam how) {
  const ir::Node& loop = cloner.from[id];
  const ir::Block& body = loop.blocks[0];
  Builder& to = cloner.to;
  const Id begin = cloner[loop.operands[0]];
  const Id stride = to.constant(loop.type, step * how.lanes);
  if (loop.op == Op::loop) {
    return to.loop(loop, begin, stop, stride, [&](Id counter) {
      for (int trip = 0; trip < how.lanes; ++trip) {
        cloner[id] = to.apply(Op::add, counter, trip * step);
        cloner.block(body);
      }
    });
  }
  std::vector<Id> totals;
  for (const Id inner : body) {
    if (cloner.from[inner].op == Op::accumulate) totals.push_back(cloner.from[inner].operands[0]);
  }
  Jammer jammer(cloner, body, [id](Id other) { return other == id; }, step, how);
  for (const Id total : totals) jammer.start_partial_sums(total);
  to.loop(loop, begin, stop, stride, [&](Id counter) {
    cloner[id] = counter;
    jammer.spread_source(id);
    jammer.run();
  });
  for (const Id total : totals) jammer.add_partial_sums(total, cloner[total]);
}

void unroll_loop(Cloner& cloner, Id id, Jam how) {
  const ir::Node& loop = cloner.from[id];
  Builder& to = cloner.to;
  const bool has_step = loop.operands.size() > 2;
  const auto step = static_cast<Index>(has_step ? cloner.from[loop.operands[2]].bits : 1);
  const Id begin = cloner[loop.operands[0]];
  const Id end = cloner[loop.operands[1]];
  const Id last = to.apply(Op::max, begin, end);
  const Id length = to.apply(Op::subtract, last, begin);
  const Id stop = to.apply(Op::subtract, last, to.apply(Op::remainder, length, step * how.lanes));
  emit_whole_rounds(cloner, id, stop, step, how);
  to.loop({.op = loop.op, .bits = stays_rolled}, stop, end,
          has_step ? std::optional(cloner[loop.operands[2]]) : std::nullopt, [&](Id counter) {
            cloner[id] = counter;
            cloner.block(loop.blocks[0]);
          });
}

}  // namespace

std::optional<ir::Kernel> unrolled(const ir::Kernel& kernel, Jam how) {
  Builder to(kernel);
  Cloner cloner(kernel, to);
  bool found = false;
  cloner.replace = [&](Id id) {
    if (!can_be_unrolled(kernel, kernel[id], how.vector_memory)) return false;
    unroll_loop(cloner, id, how);
    return found = true;
  };
  cloner.block(kernel.body);
  return found ? std::optional(to.finish()) : std::nullopt;
}

bool prefers_inner_vectors(const ir::Kernel& kernel) {
  const Shapes across(kernel, kernel.body, Shapes::index(kernel, kernel.rank - 1));
  Index lead = 0;
  walk(kernel, kernel.body, [&](Id loop) {
    if (!can_be_unrolled(kernel, kernel[loop], true)) return;
    const ir::Block& body = kernel[loop].blocks[0];
    const Shapes along(kernel, body, [loop](Id other) { return other == loop; });
    lead += std::ranges::count_if(body, [&](Id id) { return along.is_contiguous(id); }) -
            std::ranges::count_if(body, [&](Id id) { return across.is_contiguous(id); });
  });
  return lead > 0;
}

}  // namespace hetra::codegen
