#include "passes/jammer.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hetra::codegen {
namespace {

bool is_common(const Spread& value) { return !value.is_vector && value.ids.size() == 1; }

// The truth values that all hold exactly when this one does; none if it is no truth value.
std::vector<Id> conjuncts_of(const ir::Kernel& kernel, Id id) {
  const ir::Node& node = kernel[id];
  std::vector<Id> all;
  if (node.op == Op::convert || node.op == Op::bit_and) {
    for (const Id operand : node.operands) {
      const std::vector<Id> some = conjuncts_of(kernel, operand);
      all.insert(all.end(), some.begin(), some.end());
      if (!some.empty()) continue;
      all.clear();
      break;
    }
  }
  if (all.empty() && node.type == Type::boolean) all = {id};
  return all;
}

}  // namespace

Jammer::Jammer(Cloner& cloner, const ir::Block& block, Shapes::IsSource is_source, Index stride,
               Jam how)
    : cloner_(cloner),
      from_(cloner.from),
      to_(cloner.to),
      block_(block),
      stride_(stride),
      how_(how),
      shapes_(from_, block, std::move(is_source)),
      lanes_(to_, how.lanes),
      values_(from_.nodes.size()) {
  find_scalars(block);
  std::vector<Id> order;
  walk(from_, block, [&](Id id) { order.push_back(id); });
  for (const Id id : order | std::views::reverse) {
    const ir::Node& node = from_[id];
    // Real arithmetic repays a vector even if it ends as an index.
    if (node.op == Op::convert && is_floating(from_[node.operands[0]].type)) data_.insert(id);
    if (!is_statement(node.op) && !data_.contains(id)) continue;
    const int indices = is_access(node) ? from_.parameters[node.parameter].rank
                        : node.op == Op::get_at || node.op == Op::set_at ? 2
                                                                         : 0;
    data_.insert(node.operands.begin() + indices, node.operands.end());
  }
}

// A variable that is used lane by lane has to be separate scalars.
void Jammer::find_scalars(const ir::Block& block) {
  for (const Id id : block) {
    if (shapes_.is_uniform(id)) {
      for (const ir::Block& inner : from_[id].blocks) find_scalars(inner);
    } else if (!from_[id].blocks.empty() && !can_be_masked(id)) {
      for (const Id input : inputs_of(from_, {id})) scalar_variables_.insert(input);
    }
  }
}

bool Jammer::can_be_masked(Id id) const {
  return !any_node(from_, {id}, [](const ir::Node& node) {
    const bool may_trap =
        (node.op == Op::divide || node.op == Op::remainder) && !is_floating(node.type);
    return may_trap || is_access(node) || node.op == Op::get_at || node.op == Op::set_at ||
           is_counted_loop(node.op);
  });
}

Spread Jammer::value(Id id) {
  return shapes_.is_uniform(id) ? Spread{{cloner_[id]}} : values_[index_of(id)];
}

Spread Jammer::logic(Op op, const std::vector<Spread>& operands) {
  return lanes_.apply({.op = op}, operands, how_.vector_arithmetic);
}

void Jammer::spread_source(Id id) {
  Spread& source = values_[index_of(id)] = {.is_consecutive = how_.vector_arithmetic};
  for (int lane = 0; lane < how_.lanes; ++lane) {
    source.ids.push_back(to_.apply(Op::add, cloner_[id], lane * stride_));
  }
}

void Jammer::declare(Id variable, const Spread& initial) {
  values_[index_of(variable)] =
      lanes_.apply(from_[variable], {initial},
                   how_.vector_arithmetic && LaneBuilder::fits_vector(from_[variable].type) &&
                       !scalar_variables_.contains(variable));
}

void Jammer::assign(Op op, const Spread& variable, const Spread& given, const Spread* mask) {
  const ir::Node declared = to_[variable.ids.front()];
  const auto apply = [&](Op what, const std::vector<Spread>& operands) {
    return lanes_.apply({.op = what, .type = declared.type, .lanes = declared.lanes}, operands,
                        variable.is_vector);
  };
  apply(op,
        {variable,
         mask == nullptr ? given : apply(Op::select, {*mask, given, apply(Op::get, {variable})})});
}

void Jammer::start_partial_sums(Id variable) {
  declare(variable, {{to_.zero(from_[variable].type, from_[variable].lanes)}});
}

void Jammer::add_partial_sums(Id variable, Id total) {
  const Spread& partial = values_[index_of(variable)];
  Spread sums{.is_vector = partial.is_vector};
  for (const Id id : partial.ids) sums.ids.push_back(to_.get(id));
  Id sum = to_.get(total);
  for (int lane = 0; lane < how_.lanes; ++lane)
    sum = to_.apply(Op::add, sum, lanes_.lane(sums, lane));
  to_.set(total, sum);
}

void Jammer::run(const ir::Block& block, const Spread* mask) {
  for (const Id id : block) run_node(id, mask);
}

void Jammer::run_node(Id id, const Spread* mask) {
  const ir::Node& node = from_[id];
  if (!node.blocks.empty()) {
    if (shapes_.is_uniform(id) && mask == nullptr) return run_together(id);
    if (!can_be_masked(id)) return run_lane_by_lane(id);
    return node.op == Op::when ? run_masked_branches(node, mask) : run_masked_loop(id, mask);
  }
  if (shapes_.is_uniform(id) || shapes_.is_source(id)) {
    cloner_.copy(id);
    if (shapes_.is_source(id)) spread_source(id);
    return;
  }
  if (how_.vector_memory && node.lanes == 1 && shapes_.is_contiguous(id) &&
      size_of(node.type) >= 4 && from_.parameters[node.parameter].is_number()) {
    return run_access(id);
  }
  std::vector<Spread> operands(node.operands.size());
  std::ranges::transform(node.operands, operands.begin(),
                         [&](Id operand) { return value(operand); });
  if (run_on_counters(id, operands)) return;
  if (node.op == Op::variable) return declare(id, operands[0]);
  if (node.op == Op::set || node.op == Op::accumulate) {
    return assign(node.op, operands[0], operands[1], mask);
  }
  const bool is_consecutive = how_.vector_arithmetic && shapes_.is_consecutive(id);
  const bool as_vector = node.op == Op::get
                             ? operands[0].is_vector
                             : how_.vector_arithmetic && !is_consecutive && data_.contains(id) &&
                                   LaneBuilder::has_vector_form(from_, node);
  values_[index_of(id)] = lanes_.apply(node, operands, as_vector);
  values_[index_of(id)].is_consecutive = is_consecutive;
}

void Jammer::run_access(Id id) {
  ir::Node node = from_[id];
  const auto rank = static_cast<std::size_t>(from_.parameters[node.parameter].rank);
  for (std::size_t at = 0; at < node.operands.size(); ++at) {
    const Spread operand = value(node.operands[at]);
    node.operands[at] = at < rank ? lanes_.lane(operand, 0) : lanes_.vector(operand);
  }
  node.lanes = how_.lanes;
  values_[index_of(id)] = {{to_.emit(std::move(node))}, true};
}

void Jammer::run_together(Id id) {
  ir::Node node = from_[id];
  for (Id& operand : node.operands) operand = cloner_[operand];
  to_.nest(std::move(node), from_[id].blocks.size(), [&](std::size_t block, Id made) {
    cloner_[id] = made;
    run(from_[id].blocks[block], nullptr);
  });
}

void Jammer::run_masked_branches(const ir::Node& node, const Spread* mask) {
  Spread condition = value(node.operands[0]);
  for (const ir::Block& block : node.blocks) {
    const Spread taken = mask == nullptr ? condition : logic(Op::bit_and, {*mask, condition});
    run(block, &taken);
    condition = logic(Op::logical_not, {condition});
  }
}

// A real variable that dies with the loop may run wild in the lanes that have left, unless that
// could reach a conversion to an integer, which would be undefined.
bool Jammer::needs_no_mask(Id statement, Id loop) const {
  if (from_[statement].op != Op::set) return false;
  const Id variable = from_[statement].operands[0];
  const auto place = std::ranges::find(block_, loop);
  return is_floating(from_[variable].type) && place != block_.end() &&
         std::ranges::count(block_, variable) > 0 &&
         std::ranges::count(inputs_of(from_, {place + 1, block_.end()}), variable) == 0 &&
         !any_node(from_, {loop}, [&](const ir::Node& node) {
           return node.op == Op::convert && !is_floating(node.type) &&
                  is_floating(from_[node.operands[0]].type);
         });
}

// An integer that starts alike in all lanes, and that only the loop's own statements change, by
// constants, stays alike in the lanes that are still going.
bool Jammer::counts_trips(Id variable, Id loop) const {
  const ir::Node& declared = from_[variable];
  if (declared.op != Op::variable || is_floating(declared.type) || declared.lanes != 1 ||
      !shapes_.is_uniform(declared.operands[0]) || shapes_.is_uniform(variable)) {
    return false;
  }
  bool only_steps = true;
  walk(from_, block_, [&](Id id) {
    const ir::Node& node = from_[id];
    if ((node.op != Op::set && node.op != Op::accumulate) || node.operands[0] != variable) return;
    const ir::Node& sum = from_[node.operands[1]];
    only_steps =
        only_steps && std::ranges::count(from_[loop].blocks[0], id) > 0 &&
        std::ranges::count(from_[loop].blocks[0], node.operands[1]) > 0 &&
        (sum.op == Op::add || sum.op == Op::subtract) && from_[sum.operands[0]].op == Op::get &&
        std::ranges::count(from_[loop].blocks[0], sum.operands[0]) > 0 &&
        from_[sum.operands[0]].operands[0] == variable && from_[sum.operands[1]].op == Op::constant;
  });
  return only_steps;
}

// Reading a count from its common copy keeps it out of the chain from one mask to the next.
// Returns whether the node needs nothing more.
bool Jammer::run_on_counters(Id id, const std::vector<Spread>& operands) {
  if (counters_.empty()) return false;
  ir::Node node = from_[id];
  if (node.op == Op::get || node.op == Op::set) {
    const auto counter = counters_.find(node.operands[0]);
    if (counter == counters_.end()) return false;
    if (node.op == Op::set) {
      to_.set(counter->second, operands[1].ids.front());
      return false;
    }
    node.operands[0] = counter->second;
  } else {
    if (node.op == Op::variable || !std::ranges::all_of(operands, is_common)) return false;
    std::ranges::transform(operands, node.operands.begin(),
                           [](const Spread& value) { return value.ids.front(); });
  }
  values_[index_of(id)] = {{to_.emit(std::move(node))}};
  return true;
}

// It goes on while any lane does. Further trips change nothing, so the test need not follow each.
void Jammer::run_masked_loop(Id loop, const Spread* mask) {
  const ir::Node& node = from_[loop];
  const bool is_outermost = std::ranges::count(block_, loop) > 0;
  if (is_outermost) {
    for (const Id id : inputs_of(from_, {loop})) {
      if (std::ranges::count(block_, id) == 0 || !counts_trips(id, loop)) continue;
      counters_[id] = to_.variable(cloner_[from_[id].operands[0]]);
    }
  }
  const Spread all{{to_.constant(Type::boolean, 1)}};
  const Spread going = logic(Op::variable, {mask == nullptr ? all : *mask});
  to_.nest(node, 1, [&](std::size_t /*block*/, Id /*loop*/) {
    Spread active = logic(Op::get, {going});
    for (int trip = 1; trip <= how_.masked_trips; ++trip) {
      for (const Id id : node.blocks[0]) {
        if (from_[id].op != Op::exit_unless) {
          run_node(id, needs_no_mask(id, loop) ? nullptr : &active);
          continue;
        }
        for (const Id condition : conjuncts_of(from_, from_[id].operands[0])) {
          const Spread holds = value(condition);
          // A branch on what all lanes share costs less than a mask made of it.
          if (is_common(holds)) {
            to_.emit({.op = Op::exit_unless, .operands = holds.ids});
          } else {
            active = logic(Op::bit_and, {active, holds});
          }
        }
        if (trip < how_.masked_trips) continue;
        assign(Op::set, going, active, nullptr);
        to_.emit({.op = Op::exit_unless, .operands = {lanes_.any(active)}});
      }
    }
  });
  if (is_outermost) counters_.clear();
}

void Jammer::run_lane_by_lane(Id id) {
  for (int lane = 0; lane < how_.lanes; ++lane) {
    Cloner single(from_, to_);
    for (const Id input : inputs_of(from_, {id})) single[input] = lanes_.lane(value(input), lane);
    single.replace = [&](Id inner) {
      if (!shapes_.is_source(inner)) return false;
      single[inner] = to_.apply(Op::add, to_.emit(from_[inner]), lane * stride_);
      return true;
    };
    single.copy(id);
  }
}

ir::Kernel jammed(const ir::Kernel& kernel, int dimension, Index stride, Jam how) {
  Builder to(kernel);
  Cloner cloner(kernel, to);
  Jammer(cloner, kernel.body, Shapes::index(kernel, dimension), stride, how).run();
  return to.finish();
}

}  // namespace hetra::codegen
