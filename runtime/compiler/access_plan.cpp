#include "compiler/access_plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/affine.hpp"

namespace hetra::detail {
namespace {

using ir::Id;
using ir::Op;
using ir::Type;
using Entry = AccessPlan::Entry;
using Term = AccessPlan::Term;

// An argument and the terms of its indices.
using ElementKey = std::pair<std::size_t, std::array<std::size_t, 3>>;

// And one of its fields.
using Number = std::pair<ElementKey, std::size_t>;

// Runs the body once with terms for values. Equal terms are shared, so that two accesses to one
// element can be recognised wherever they are.
class Planner {
 public:
  explicit Planner(const ir::Kernel& kernel) : kernel_(kernel), terms_of_(kernel.nodes.size()) {
    intern({});
    plan_.scopes.emplace_back();
  }

  AccessPlan plan() && {
    State state;
    run(kernel_.body, state);
    drop_unused_terms();
    for (const Term& term : plan_.terms) {
      if (term.op == Op::scalar) plan_.scalars.push_back(term);
    }
    return std::move(plan_);
  }

 private:
  struct State {
    std::size_t scope = 0;
    std::size_t loops = 0;
    bool guarded = false;
    std::map<Id, std::size_t> variables;
    std::set<Number> stored;  // on every path to here
  };

  bool indirect(const std::array<std::size_t, 3>& terms) const {
    return std::ranges::any_of(terms, [&](std::size_t t) { return indirect_[t]; });
  }

  std::size_t intern(const Term& term) {
    const auto [at, added] = interned_.try_emplace(term, plan_.terms.size());
    if (added) {
      indirect_.push_back(term.op == Op::load || (!is_leaf(term.op) && indirect(term.operands)));
      plan_.terms.push_back(term);
    }
    return at->second;
  }

  // Floating-point values are never indices or conditions themselves, so any term does for them.
  std::size_t unknown(Type type) {
    return is_floating(type) ? 0
                             : intern({.op = Op::load, .type = type, .bits = plan_.terms.size()});
  }

  std::size_t operand(const ir::Node& node, std::size_t position) const {
    return terms_of_[index_of(node.operands[position])];
  }

  std::size_t term_for(const ir::Node& node) {
    const Type from = node.operands.empty() ? node.type : kernel_[node.operands[0]].type;
    if (is_floating(node.type) || is_floating(from) || node.op >= Op::reinterpret)
      return unknown(node.type);
    Term term{.op = node.op,
              .type = is_comparison(node.op) ? from : node.type,
              .parameter = node.op == Op::constant ? 0 : static_cast<std::size_t>(node.parameter),
              .bits = node.bits};
    if (node.op == Op::scalar) term.part = static_cast<std::size_t>(node.part);
    if (node.op == Op::index || node.op == Op::extent) {
      const int rank =
          node.op == Op::index ? kernel_.rank : kernel_.parameters[term.parameter].rank;
      term.part = launch_symbols - static_cast<std::size_t>(rank - node.part);
    }
    for (std::size_t p = 0; p < node.operands.size(); ++p) term.operands[p] = operand(node, p);
    return intern(term);
  }

  // The lazy k::all and k::any become the operators, which a guard can be split at.
  std::size_t choice(Type type, std::size_t condition, std::size_t a, std::size_t b) {
    if (a == b) return a;
    const auto is = [&](std::size_t t, std::uint64_t value) {
      return type == Type::boolean && plan_.terms[t].op == Op::constant &&
             plan_.terms[t].bits == value;
    };
    if (is(b, 0)) return intern({.op = Op::bit_and, .type = type, .operands = {condition, a}});
    if (is(a, 1)) return intern({.op = Op::bit_or, .type = type, .operands = {condition, b}});
    return intern({.op = Op::select, .type = type, .operands = {condition, a, b}});
  }

  Number number_of(const ir::Node& node) const {
    ElementKey element{static_cast<std::size_t>(node.parameter), {}};
    const auto rank = static_cast<std::size_t>(kernel_.parameters[element.first].rank);
    for (std::size_t d = 0; d < rank; ++d) element.second[3 - rank + d] = operand(node, d);
    return {element, kernel_.parameters[element.first].is_struct() ? node.part : 0};
  }

  void touch(const Number& number, Op op, State& state) {
    if (state.stored.contains(number)) return;
    const auto& [element, field] = number;
    const auto [at, added] = accesses_.try_emplace({element, state.scope}, plan_.accesses.size());
    if (added) {
      plan_.accesses.push_back({.argument = element.first,
                                .scope = state.scope,
                                .indices = element.second,
                                .guarded = state.guarded,
                                .indirect = indirect(element.second)});
    }
    AccessPlan::Access& access = plan_.accesses[at->second];
    if (op != Op::store) access.reads = true;
    if (op != Op::load) access.writes = true;
    if (op == Op::atomic) access.atomic = true;
    if (op == Op::store) state.stored.insert(number);
    access.touched.set(field);
    if (op != Op::load) access.written.set(field);
    const ir::Parameter& view = kernel_.parameters[element.first];
    access.writes_all_fields =
        std::cmp_equal(access.written.count(), view.is_struct() ? view.components : 1);
  }

  State entered(const ir::Block& block, State state, Entry entry, std::size_t term) {
    plan_.scopes.push_back({state.scope, entry, term});
    state.scope = plan_.scopes.size() - 1;
    if (entry == Entry::counted) {
      ++state.loops;
    } else {
      state.guarded = true;
    }
    run(block, state);
    return state;
  }

  void run_branches(const ir::Node& node, State& state) {
    const std::size_t condition = operand(node, 0);
    const State taken = entered(node.blocks[0], state, Entry::if_true, condition);
    const State skipped = entered(node.blocks[1], state, Entry::if_false, condition);
    for (auto& [variable, term] : state.variables) {
      term = choice(kernel_[variable].type, condition, taken.variables.at(variable),
                    skipped.variables.at(variable));
    }
    // What both branches store is stored whatever the condition.
    for (const Number& number : taken.stored) {
      if (skipped.stored.contains(number)) touch(number, Op::store, state);
    }
  }

  void run_loop(Id id, State& state) {
    const ir::Node& node = kernel_[id];
    forget_assigned(node.blocks[0], state);
    if (node.op == Op::loop_while) {
      entered(node.blocks[0], state, Entry::repeated, 0);
    } else {
      terms_of_[index_of(id)] = intern({.op = Op::loop,
                                        .type = node.type,
                                        .part = launch_symbols + state.loops,
                                        .bits = index_of(id),
                                        .operands = {operand(node, 0), operand(node, 1)}});
      const std::size_t counter = terms_of_[index_of(id)];
      if (can_stop_early(kernel_, node)) {
        // Its counter keeps its range, but no trip is certain.
        entered(node.blocks[0], entered({}, state, Entry::counted, counter), Entry::repeated, 0);
      } else {
        entered(node.blocks[0], state, Entry::counted, counter);
      }
    }
    forget_assigned(node.blocks[0], state);
  }

  void forget_assigned(const ir::Block& block, State& state) {
    walk(kernel_, block, [&](Id id) {
      if (kernel_[id].op != Op::set && kernel_[id].op != Op::accumulate) return;
      const auto changed = state.variables.find(kernel_[id].operands[0]);
      if (changed != state.variables.end()) changed->second = unknown(kernel_[changed->first].type);
    });
  }

  void run(const ir::Block& block, State& state) {
    for (const Id id : block) {
      const ir::Node& node = kernel_[id];
      std::size_t& term = terms_of_[index_of(id)];
      if (is_access(node)) {
        touch(number_of(node), node.op, state);
        if (node.op != Op::store) term = unknown(node.type);
      } else if (node.op == Op::get) {
        term = state.variables.at(node.operands[0]);
      } else if (node.op == Op::variable) {
        state.variables[id] = operand(node, 0);
      } else if (node.op == Op::set) {
        state.variables[node.operands[0]] = operand(node, 1);
      } else if (node.op == Op::when) {
        run_branches(node, state);
      } else if (!node.blocks.empty()) {
        run_loop(id, state);
      } else if (!is_statement(node.op)) {
        term = term_for(node);
      }
    }
  }

  // Scopes without accesses go too. The order is kept, so a loop's terms still follow its counter.
  void drop_unused_terms() {
    std::vector<bool> scopes(plan_.scopes.size());
    std::vector<bool> terms(plan_.terms.size());
    scopes[0] = terms[0] = true;
    for (const AccessPlan::Access& access : plan_.accesses) {
      scopes[access.scope] = true;
      for (const std::size_t t : access.indices) terms[t] = true;
    }
    for (std::size_t s = scopes.size(); s-- > 0;) {
      if (scopes[s]) scopes[plan_.scopes[s].parent] = terms[plan_.scopes[s].term] = true;
    }
    for (std::size_t t = terms.size(); t-- > 0;) {
      if (!terms[t]) continue;
      for (const std::size_t used : plan_.terms[t].operands) terms[used] = true;
    }

    const std::vector<std::size_t> new_scope = compact(plan_.scopes, scopes);
    const std::vector<std::size_t> new_term = compact(plan_.terms, terms);
    for (Term& term : plan_.terms) {
      for (std::size_t& t : term.operands) t = new_term[t];
    }
    for (AccessPlan::Scope& scope : plan_.scopes) {
      scope = {new_scope[scope.parent], scope.entry, new_term[scope.term]};
    }
    for (AccessPlan::Access& access : plan_.accesses) {
      access.scope = new_scope[access.scope];
      for (std::size_t& t : access.indices) t = new_term[t];
    }
  }

  // Returns where each item that is kept has gone.
  template <class T>
  static std::vector<std::size_t> compact(std::vector<T>& items, const std::vector<bool>& keep) {
    std::vector<std::size_t> moved(items.size());
    std::size_t count = 0;
    for (std::size_t old = 0; old < items.size(); ++old) {
      if (keep[old]) items[moved[old] = count++] = items[old];
    }
    items.resize(count);
    return moved;
  }

  const ir::Kernel& kernel_;
  AccessPlan plan_;
  std::vector<std::size_t> terms_of_;  // for each node
  std::vector<bool> indirect_;         // for each term
  std::map<Term, std::size_t> interned_;
  std::map<std::pair<ElementKey, std::size_t>, std::size_t> accesses_;  // by element and scope
};

}  // namespace

AccessPlan plan_accesses(const ir::Kernel& kernel) { return Planner(kernel).plan(); }

}  // namespace hetra::detail
