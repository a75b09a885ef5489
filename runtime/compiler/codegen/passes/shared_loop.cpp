#include "passes/shared_loop.hpp"

#include <algorithm>
#include <utility>

namespace hetra::codegen {

SharedLoop::SharedLoop(const ir::Kernel& kernel, Cut cut)
    : cut_(std::move(cut)), loop_(kernel[cut_.loop()]), to_(kernel), cloner_(kernel, to_) {
  for (const Id id : loop_.blocks[0]) {
    if (kernel[id].op == Op::accumulate) totals_.push_back(kernel[id].operands[0]);
  }
}

SharedLoop::Arrival SharedLoop::run_first_part() {
  std::vector<Id> saved;
  for (const Id id : cut_.context()) saved.push_back(to_.variable(to_.zero(cloner_.from[id].type)));
  const Id is_waiting = to_.variable(to_.zero(Type::boolean));
  const Id length = to_.variable(to_.index(0));
  to_.when(to_.grid(Grid::in_range), [&] {
    cut_.begin(cloner_, [&](const std::vector<Id>& values) {
      for (std::size_t at = 0; at < saved.size(); ++at) to_.set(saved[at], values[at]);
      to_.set(is_waiting, to_.constant(Type::boolean, 1));
      to_.set(length, trips());
    });
  });
  for (Id& value : saved) value = to_.get(value);
  return {std::move(saved), is_waiting, to_.get(length)};
}

Id SharedLoop::trips() {
  const Id begin = cloner_[loop_.operands[0]];
  const Id end = wide(to_.apply(Op::max, begin, cloner_[loop_.operands[1]]));
  return to_.apply(Op::subtract, end, wide(begin));
}

void SharedLoop::run_as_team(Id first, Id end, Index team) {
  const Id begin = wide(cloner_[loop_.operands[0]]);
  const Id own_first = to_.apply(Op::add, lane_in(team), first);
  to_.loop(loop_, own_first, end, to_.index(team), [&](Id trip) {
    cloner_[cut_.loop()] = to_.convert(loop_.type, to_.apply(Op::add, begin, trip));
    cloner_.block(loop_.blocks[0]);
  });
  for (const Id original : totals_) {
    const Id total = cloner_[original];
    to_.set(total, to_.emit({.op = Op::combine,
                             .type = to_[total].type,
                             .part = static_cast<int>(ir::Combine::add),
                             .bits = static_cast<std::uint64_t>(team),
                             .operands = {to_.get(total)}}));
  }
}

std::vector<int> SharedLoop::arrays_for(const std::vector<Id>& nodes, ir::ParameterKind kind,
                                        Index size) {
  std::vector<int> arrays(nodes.size());
  std::ranges::transform(nodes, arrays.begin(),
                         [&](Id id) { return to_.array(kind, cloner_.from[id].type, size); });
  return arrays;
}

void SharedLoop::store_all(const std::vector<int>& arrays, Id at, const std::vector<Id>& values) {
  for (std::size_t which = 0; which < arrays.size(); ++which)
    to_.store(arrays[which], at, values[which]);
}

std::vector<Id> SharedLoop::load_all(const std::vector<int>& arrays, Id at) {
  std::vector<Id> values(arrays.size());
  std::ranges::transform(arrays, values.begin(), [&](int array) { return to_.load(array, at); });
  return values;
}

Id SharedLoop::is_phase(Phase phase) {
  return to_.apply(Op::equal, to_.grid(Grid::phase), static_cast<Index>(phase));
}

Id SharedLoop::lane_in(Index team) {
  return to_.apply(Op::remainder, to_.grid(Grid::local_id), team);
}

}  // namespace hetra::codegen
