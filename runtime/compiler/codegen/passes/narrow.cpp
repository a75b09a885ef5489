#include <algorithm>
#include <cmath>
#include <limits>

#include "passes/passes.hpp"

namespace hetra::codegen {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double largest_int = std::numeric_limits<std::int32_t>::max();
constexpr double largest_index = 0x1p29;

class Narrower {
 public:
  explicit Narrower(const ir::Kernel& kernel)
      : from_(kernel), to_(kernel), made_(kernel.nodes.size()), bounds_(kernel.nodes.size()) {}

  ir::Kernel run() {
    rewrite(from_.body);
    return to_.finish();
  }

 private:
  // Of the magnitude of a 64-bit value. Unbounded unless its operands fit too.
  double bound_of(const ir::Node& node) const {
    if (node.type != Type::i64 || node.lanes > 1) return unbounded;
    if (node.op == Op::constant)
      return std::abs(static_cast<double>(static_cast<Index>(node.bits)));
    if (is_leaf(node.op)) return node.op == Op::scalar ? unbounded : largest_index;
    if (node.op == Op::convert) {
      const Type source = from_[node.operands[0]].type;
      return size_of(source) <= 2 ? 0x1p16 : unbounded;
    }
    std::array<double, 3> of{0, 0, 1};
    for (std::size_t at = 0; at < std::min(of.size(), node.operands.size()); ++at) {
      of[at] = bounds_[index_of(node.operands[at])];
      if (of[at] > largest_int) return unbounded;
    }
    if (node.op == Op::add || node.op == Op::subtract) return of[0] + of[1];
    if (node.op == Op::multiply) return of[0] * of[1];
    if (node.op == Op::divide || node.op == Op::negate) return of[0];
    if (node.op == Op::remainder) return std::min(of[0], of[1]);
    if (node.op == Op::min || node.op == Op::max) return std::max(of[0], of[1]);
    return is_counted_loop(node.op) ? std::max(of[0], of[1]) + of[2] : unbounded;
  }

  bool fits(Id id) const { return bounds_[index_of(id)] <= largest_int; }

  // What was widened only to be an index is taken as it was.
  Id as_int(Id id) {
    const Id value = made_[index_of(id)];
    const bool was_int = to_[value].op == Op::convert && to_[value].type == Type::i64 &&
                         to_[to_[value].operands[0]].type == Type::i32;
    return was_int ? to_[value].operands[0] : to_.convert(Type::i32, value);
  }

  void rewrite(const ir::Block& block) {
    for (const Id id : block) {
      ir::Node node = from_[id];
      bounds_[index_of(id)] = bound_of(node);
      const bool compares_ints =
          is_comparison(node.op) && fits(node.operands[0]) && fits(node.operands[1]);
      const bool takes_ints = compares_ints || (fits(id) && node.op != Op::convert);
      const int indices = is_access(node) ? from_.parameters[node.parameter].rank : 0;
      for (int at = 0; Id & operand : node.operands) {
        const Id made = made_[index_of(operand)];
        if (at++ < indices || takes_ints) {
          operand = as_int(operand);
        } else {
          operand = fits(operand) && node.op != Op::convert ? to_.convert(Type::i64, made) : made;
        }
      }
      if (fits(id)) node.type = Type::i32;
      made_[index_of(id)] =
          to_.nest(std::move(node), from_[id].blocks.size(), [&](std::size_t which, Id made) {
            made_[index_of(id)] = made;
            rewrite(from_[id].blocks[which]);
          });
    }
  }

  const ir::Kernel& from_;
  Builder to_;
  std::vector<Id> made_;
  std::vector<double> bounds_;
};

}  // namespace

ir::Kernel narrowed(const ir::Kernel& kernel) { return Narrower(kernel).run(); }

}  // namespace hetra::codegen
