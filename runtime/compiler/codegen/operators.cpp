#include "operators.hpp"

#include <utility>

namespace hetra::codegen {
namespace {

using ir::Op;
using ir::Type;

std::pair<std::string_view, Precedence> infix(Op op) {
  switch (op) {
    case Op::add:
      return {"+", Precedence::sum};
    case Op::subtract:
      return {"-", Precedence::sum};
    case Op::multiply:
      return {"*", Precedence::product};
    case Op::divide:
      return {"/", Precedence::product};
    case Op::remainder:
      return {"%", Precedence::product};
    case Op::bit_and:
      return {"&", Precedence::loose};
    case Op::bit_or:
      return {"|", Precedence::loose};
    case Op::bit_xor:
      return {"^", Precedence::loose};
    case Op::equal:
      return {"==", Precedence::loose};
    case Op::not_equal:
      return {"!=", Precedence::loose};
    case Op::less:
      return {"<", Precedence::loose};
    default:
      return {"<=", Precedence::loose};
  }
}

// In a vector, true is -1, and a mask is kept as ints whatever was compared.
class OperatorWriter {
 public:
  OperatorWriter(const ir::Kernel& kernel, const ir::Node& node,
                 std::span<const Expression> operands, const Spelling& spelling)
      : kernel_(kernel), node_(node), operands_(operands), spelling_(spelling) {}

  Expression write() const {
    if (is_function(node_.op)) return called();
    const Expression& a = operands_.front();
    const Expression& b = operands_.back();
    switch (node_.op) {
      case Op::convert:
        return converted();
      case Op::select:
        if (operand(0).lanes == 1) return conditional(a, operands_[1], b);
        return conditional(size_of(node_.type) == 8 ? cast(Type::i64, a) : a, operands_[1], b);
      case Op::negate:
        return prefixed("-", a);
      case Op::logical_not:
        return prefixed(is_vector() ? "~" : "!", a);
      case Op::bit_not:
        return prefixed("~", a);
      case Op::shift_left:
      case Op::shift_right:
        return shifted();
      case Op::min:
        return conditional(binary(b, "<", a, Precedence::loose), b, a);
      case Op::max:
        return conditional(binary(a, "<", b, Precedence::loose), b, a);
      case Op::abs:
        if (is_floating(node_.type)) return called();
        return conditional(binary(a, "<", {"0"}, Precedence::loose), prefixed("-", a), a);
      case Op::reinterpret:
        return cast(node_.type, {spelling_.bit_cast(node_.type, operand(0).type, a.text)});
      case Op::multiply_high:
        return on_bits(is_signed_integer(node_.type) ? "__mul64hi" : "__umul64hi", "mul_hi");
      case Op::popcount:
        return on_bits("__popcll", "popcount");
      case Op::leading_zeros:
        return on_bits("__clzll", "clz");
      case Op::pack:
        return packed();
      case Op::lane:
        return lane();
      case Op::any_lane:
        return nonzero({"any(" + a.text + ')'});
      default: {
        const auto [symbol, precedence] = infix(node_.op);
        const Expression result = binary(a, symbol, b, precedence);
        return is_comparison(node_.op) ? as_mask(result) : result;
      }
    }
  }

 private:
  const ir::Node& operand(std::size_t position) const { return kernel_[node_.operands[position]]; }
  bool is_vector() const { return node_.lanes > 1; }

  std::string list() const {
    std::string text;
    for (const Expression& each : operands_) text += (text.empty() ? "" : ", ") + each.text;
    return text;
  }

  Expression cast(Type type, const Expression& a) const {
    if (!is_vector()) return prefixed(fmt::format("({})", spelling_.type(type)), a);
    return {fmt::format("convert_{}({})", spelling_.type(type, node_.lanes), a.text)};
  }

  Expression as_mask(const Expression& comparison) const {
    return is_vector() && size_of(operand(0).type) == 8 ? cast(Type::i32, comparison) : comparison;
  }

  Expression converted() const {
    const Expression& a = operands_.front();
    if (node_.type == Type::boolean) return as_mask(nonzero(a));
    return cast(node_.type, is_vector() && operand(0).type == Type::boolean ? prefixed("-", a) : a);
  }

  // OpenCL takes the count modulo the width, and CUDA saturates it; the mask makes them agree.
  // A signed value is shifted left as unsigned, which is what C++20 defines and C does not.
  Expression shifted() const {
    const std::size_t width = 8 * size_of(node_.type);
    Expression count = operands_[1];
    if (!is_vector() && (operand(1).op != Op::constant || operand(1).bits >= width)) {
      count = binary(count, "&", {std::to_string(width - 1)}, Precedence::loose);
    }
    const auto shift = [&](const Expression& a, std::string_view symbol) {
      return Expression{fmt::format("{} {} {}", a.within(Precedence::unary), symbol,
                                    count.within(Precedence::unary)),
                        Precedence::loose};
    };
    if (node_.op == Op::shift_right) return shift(operands_[0], ">>");
    if (is_vector() || !is_signed_integer(node_.type)) return shift(operands_[0], "<<");
    const Type bits = node_.type == Type::i32 ? Type::u32 : Type::u64;
    return cast(node_.type, shift(cast(bits, operands_[0]), "<<"));
  }

  Expression called() const {
    const Expression call{
        fmt::format("{}({})", spelling_.function(node_.op, operand(0).type), list())};
    return node_.type == Type::boolean ? nonzero(call) : call;
  }

  Expression on_bits(std::string_view cuda, std::string_view opencl) const {
    return cast(node_.type, {fmt::format("{}({})", spelling_.is_cuda() ? cuda : opencl, list())});
  }

  Expression packed() const {
    const std::string type = spelling_.type(node_.type, node_.lanes);
    if (spelling_.is_cuda()) {
      if (operands_.size() > 1) return {fmt::format("{}{{{{{}}}}}", type, list())};
      return {
          fmt::format("all_lanes<{}, {}>({})", node_.lanes, spelling_.type(node_.type), list())};
    }
    if (node_.type != Type::boolean)
      return {fmt::format("({})({})", type, list()), Precedence::unary};
    std::string masks;
    for (const Expression& each : operands_) {
      masks += (masks.empty() ? "" : ", ") + conditional(each, {"-1"}, {"0"}).text;
    }
    return {fmt::format("({})({})", type, masks), Precedence::unary};
  }

  Expression lane() const {
    const std::string vector = operands_[0].within(Precedence::primary);
    if (spelling_.is_cuda()) return {fmt::format("{}.s[{}]", vector, node_.part)};
    const Expression value{fmt::format("{}.s{:x}", vector, node_.part)};
    return node_.type == Type::boolean ? nonzero(value) : value;
  }

  const ir::Kernel& kernel_;
  const ir::Node& node_;
  std::span<const Expression> operands_;
  const Spelling& spelling_;
};

}  // namespace

Expression operation(const ir::Kernel& kernel, const ir::Node& node,
                     std::span<const Expression> operands, const Spelling& spelling) {
  return OperatorWriter(kernel, node, operands, spelling).write();
}

}  // namespace hetra::codegen
