// `bins[f(i)] = max(bins[f(i)], x)` records f(i) twice. To see that this is an update of one
// element, equal values get one number, and a reduced argument is subscripted with the first.
#include <map>
#include <tuple>

#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

class ValueNumbering {
 public:
  explicit ValueNumbering(ir::Kernel& kernel) : kernel_(kernel) {}

  void visit(const ir::Block& block) {
    std::vector<std::map<Key, Id>::iterator> own;
    for (const Id id : block) {
      ir::Node& node = kernel_[id];
      const bool is_reduced =
          is_access(node) && kernel_.parameters[node.parameter].kind == ir::ParameterKind::reduced;
      for (int d = 0; is_reduced && d < kernel_.parameters[node.parameter].rank; ++d)
        node.operands[d] = first_of(node.operands[d]);

      if (!node.blocks.empty()) {
        // A later trip sees what an earlier one has changed.
        if (node.op != Op::when) ++changes_;
        for (const ir::Block& inner : node.blocks) visit(inner);
      } else if (is_reduced) {
        continue;
      } else if (is_statement(node.op)) {
        ++changes_;
      } else {
        const auto [entry, is_new] = known_.try_emplace(key_of(node), id);
        if (is_new) own.push_back(entry);
        firsts_[id] = entry->second;
      }
    }
    // What a block computes is not visible after it.
    for (const auto entry : own) known_.erase(entry);
  }

 private:
  using Key = std::tuple<Op, Type, int, int, std::uint64_t, std::vector<Id>, int>;

  Id first_of(Id id) const { return firsts_.contains(id) ? firsts_.at(id) : id; }

  Key key_of(const ir::Node& node) const {
    std::vector<Id> operands = node.operands;
    for (Id& operand : operands) operand = first_of(operand);
    const bool can_change = node.op == Op::load || node.op == Op::get || node.op == Op::get_at;
    return {node.op,   node.type,           node.parameter,           node.part,
            node.bits, std::move(operands), can_change ? changes_ : 0};
  }

  ir::Kernel& kernel_;
  std::map<Key, Id> known_;
  std::map<Id, Id> firsts_;
  int changes_ = 0;  // statements so far that may have changed a variable or a view
};

}  // namespace

void unify_reduced_subscripts(ir::Kernel& kernel) { ValueNumbering(kernel).visit(kernel.body); }

}  // namespace hetra::codegen
