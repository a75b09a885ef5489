// An update of a reduced element that no atomic does directly is computed aside, and takes effect
// only if the element is still as it was. Otherwise it is tried again.
#include <algorithm>
#include <map>
#include <set>

#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

class Retrier {
 public:
  Retrier(const ir::Kernel& kernel, const std::vector<bool>& is_shared)
      : from_(kernel), is_shared_(is_shared), to_(kernel), cloner_(kernel, to_) {}

  std::optional<ir::Kernel> run() {
    if (!find_updates(from_.body)) return std::nullopt;
    cloner_.replace = [this](Id id) { return replace(id); };
    cloner_.block(from_.body);
    return to_.finish();
  }

 private:
  // Neighbouring nodes of a block, from the first access of an element to the last store.
  struct Update {
    ir::Block once;      // what does not depend on the element
    ir::Block repeated;  // the rest, which changes nothing else
  };

  bool is_plain_access(const ir::Node& node) const {
    return (node.op == Op::load || node.op == Op::store) && is_shared_[node.parameter];
  }

  std::span<const Id> indices_of(const ir::Node& access) const {
    return std::span(access.operands).first(from_.parameters[access.parameter].rank);
  }

  bool is_same_element(const ir::Node& node, const ir::Node& access) const {
    return is_plain_access(node) && node.parameter == access.parameter &&
           std::ranges::equal(indices_of(node), indices_of(access));
  }

  // Whether running it twice would show, or it touches another shared element. `own` collects the
  // nodes of the update.
  bool has_other_effect(Id outer, const ir::Node& access, std::set<Id>& own) const {
    bool found = from_[outer].op == Op::exit_unless;
    walk(from_, {outer}, [&](Id id) {
      const ir::Node& node = from_[id];
      own.insert(id);
      if (is_same_element(node, access)) return;

      found = found || is_plain_access(node) || node.op == Op::store || node.op == Op::atomic ||
              (is_assignment(node) && !own.contains(node.operands[0]));
    });
    return found;
  }

  // The number of nodes, or 0 if the element is never stored.
  std::size_t length_of_update(std::span<const Id> rest) const {
    const ir::Node& access = from_[rest.front()];
    const auto is_its_store = [&](const ir::Node& node) {
      return node.op == Op::store && is_same_element(node, access);
    };
    std::set<Id> own;
    std::size_t length = 0;
    for (std::size_t at = 0; at < rest.size() && !has_other_effect(rest[at], access, own); ++at) {
      if (any_node(from_, {rest[at]}, is_its_store)) length = at + 1;
    }
    return length;
  }

  Update divided(std::span<const Id> nodes) const {
    Update update;
    const auto is_repeated = [&](Id id) { return std::ranges::count(update.repeated, id) > 0; };
    for (const Id id : nodes) {
      const ir::Node& node = from_[id];
      const bool repeats = is_statement(node.op) || is_plain_access(node) ||
                           std::ranges::any_of(node.operands, is_repeated);
      (repeats ? update.repeated : update.once).push_back(id);
    }
    return update;
  }

  bool find_updates(const ir::Block& block) {
    for (std::span<const Id> rest = block; !rest.empty();) {
      const ir::Node& node = from_[rest.front()];
      if (!is_plain_access(node)) {
        if (!std::ranges::all_of(node.blocks,
                                 [&](const auto& inner) { return find_updates(inner); }))
          return false;
        rest = rest.subspan(1);
        continue;
      }
      const std::size_t length = length_of_update(rest);
      if (length == 0 || from_.parameters[node.parameter].components > 1) return false;
      const Update& update = updates_[rest.front()] = divided(rest.first(length));
      covered_.insert(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(length));
      rest = rest.subspan(length);
      // What is computed from the element would be out of date at once.
      const std::vector<Id> used_later = inputs_of(from_, {rest.begin(), rest.end()});
      if (std::ranges::find_first_of(used_later, update.repeated) != used_later.end()) return false;
    }
    return true;
  }

  Id atomic(ir::Atomic kind, const ir::Node& access, std::initializer_list<Id> values) {
    ir::Node node{.op = Op::atomic,
                  .type = kind == ir::Atomic::peek ? access.type : Type::boolean,
                  .parameter = access.parameter,
                  .bits = static_cast<std::uint64_t>(kind)};
    for (const Id index : indices_of(access)) node.operands.push_back(cloner_[index]);
    node.operands.insert(node.operands.end(), values);
    return to_.emit(std::move(node));
  }

  void emit_update(const Update& update) {
    const ir::Node& access = from_[update.repeated.front()];
    for (const Id id : update.once) cloner_.copy(id);
    to_.nest({.op = Op::loop_while}, 1, [&](std::size_t /*block*/, Id /*loop*/) {
      const Id found = atomic(ir::Atomic::peek, access, {});
      element_ = to_.variable(found);
      cloner_.block(update.repeated);
      const Id took_effect = atomic(ir::Atomic::replace, access, {found, to_.get(*element_)});
      to_.emit({.op = Op::exit_unless,
                .operands = {to_.emit({.op = Op::logical_not, .operands = {took_effect}})}});
      element_.reset();
    });
  }

  bool replace(Id id) {
    const ir::Node& node = from_[id];
    if (!element_) {
      if (updates_.contains(id)) emit_update(updates_.at(id));
      return covered_.contains(id);
    }
    if (!is_plain_access(node)) return false;
    if (node.op == Op::load) {
      cloner_[id] = to_.get(*element_);
    } else {
      to_.set(*element_, cloner_[node.operands.back()]);
    }
    return true;
  }

  const ir::Kernel& from_;
  const std::vector<bool>& is_shared_;
  Builder to_;
  Cloner cloner_;
  std::map<Id, Update> updates_;  // by their first node
  std::set<Id> covered_;
  std::optional<Id> element_;  // the variable that stands for it, while an update is emitted
};

}  // namespace

std::optional<ir::Kernel> with_retried_updates(const ir::Kernel& kernel,
                                               const std::vector<bool>& is_shared) {
  return Retrier(kernel, is_shared).run();
}

}  // namespace hetra::codegen
