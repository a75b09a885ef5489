#include "body.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace hetra::codegen {
namespace {

using ir::Id;
using ir::Op;
using ir::Type;

// An expression that has grown longer than this gets a name of its own.
constexpr std::size_t longest_inline = 60;

// Tightest first. C's looser operators are not told apart, so they always get parentheses.
enum class Precedence : std::uint8_t { primary, unary, product, sum, loose };

struct Expression {
  std::string text;
  Precedence precedence = Precedence::primary;

  std::string within(Precedence limit) const {
    return precedence <= limit ? text : '(' + text + ')';
  }
};

Expression binary(const Expression& a, std::string_view symbol, const Expression& b,
                  Precedence precedence) {
  const auto tighter = static_cast<Precedence>(static_cast<int>(precedence) - 1);
  const Precedence left = precedence == Precedence::loose ? tighter : precedence;
  return {fmt::format("{} {} {}", a.within(left), symbol, b.within(tighter)), precedence};
}

Expression prefixed(std::string_view symbol, const Expression& a) {
  return {fmt::format("{}{}", symbol, a.within(Precedence::primary)), Precedence::unary};
}

Expression conditional(const Expression& condition, const Expression& a, const Expression& b) {
  return {fmt::format("{} ? {} : {}", condition.within(Precedence::sum), a.within(Precedence::sum),
                      b.within(Precedence::sum)),
          Precedence::loose};
}

Expression nonzero(const Expression& a) { return binary(a, "!=", {"0"}, Precedence::loose); }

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

class BodyWriter {
 public:
  BodyWriter(Text& text, const ir::Kernel& kernel, const Spelling& spelling, bool scalar_reductions)
      : text_(text),
        kernel_(kernel),
        spelling_(spelling),
        scalar_reductions_(scalar_reductions),
        needs_name_(kernel.nodes.size()),
        expressions_(kernel.nodes.size()) {
    find_named_values();
  }

  void write(const ir::Block& block) {
    for (const Id id : block) {
      if (is_statement(kernel_[id].op)) {
        write_statement(id);
      } else {
        define(id);
      }
    }
  }

 private:
  // A value is written where it is used if that happens once, and before the next statement, which
  // could change what it reads.
  void find_named_values() {
    std::vector<std::size_t> statements_before(kernel_.nodes.size());
    std::vector<int> uses(kernel_.nodes.size());
    std::size_t statements = 0;
    walk(kernel_, kernel_.body, [&](Id id) {
      const ir::Node& node = kernel_[id];
      const bool repeats = node.op == Op::min || node.op == Op::max ||
                           (node.op == Op::abs && !is_floating(node.type));
      for (const Id operand : node.operands) {
        const std::size_t at = index_of(operand);
        if (++uses[at] > 1 || repeats || statements_before[at] != statements)
          needs_name_[at] = true;
      }
      if (is_counted_loop(node.op)) needs_name_[index_of(node.operands[1])] = true;
      statements_before[index_of(id)] = statements;
      if (is_statement(node.op)) ++statements;
    });
  }

  void define(Id id) {
    const ir::Node& node = kernel_[id];
    Expression value = expression(node);
    if (!is_leaf(node.op) && (needs_name_[index_of(id)] || value.text.size() > longest_inline)) {
      text_.line("const {} {} = {};", spelling_.type(node.type), name(id, 'v'), value.text);
    } else {
      expressions_[index_of(id)] = std::move(value);
    }
  }

  const std::string& name(Id id, char prefix) {
    return expressions_[index_of(id)].text = fmt::format("{}{}", prefix, names_++);
  }

  const Expression& operand(const ir::Node& node, std::size_t position) const {
    return expressions_[index_of(node.operands[position])];
  }

  void write_statement(Id id) {
    const ir::Node& node = kernel_[id];
    const auto text_of = [&](std::size_t position) { return operand(node, position).text; };
    const std::string_view type = spelling_.type(node.type);
    switch (node.op) {
      case Op::variable:
        return text_.line("{} {} = {};", type, name(id, 'v'), text_of(0));
      case Op::set:
        return text_.line("{} = {};", text_of(0), text_of(1));
      case Op::accumulate:
        return text_.line("{} += {};", text_of(0), text_of(1));
      case Op::store:
        return text_.line("{} = {};", element(node), text_of(node.operands.size() - 1));
      case Op::exit_unless:
        return text_.line("if ({}) break;", prefixed("!", operand(node, 0)).text);
      case Op::when:
        text_.open("if ({})", text_of(0));
        break;
      case Op::loop_while:
        text_.open("for (;;)");
        break;
      default:
        text_.open("for ({0} {1} = {2}; {1} < {3}; ++{1})", type, name(id, 'j'), text_of(0),
                   text_of(1));
    }
    write(node.blocks[0]);
    if (node.op == Op::when && !node.blocks[1].empty()) {
      text_.open_else();
      write(node.blocks[1]);
    }
    text_.close();
  }

  // The offset is added to the index, since added to the pointer it could leave the allocation.
  std::string element(const ir::Node& node) const {
    const auto position = static_cast<std::size_t>(node.parameter);
    const ir::Parameter& view = kernel_.parameters[position];
    const std::string base = argument_name(position);
    if (view.kind == ir::ParameterKind::reduced && scalar_reductions_) {
      return component_name(base + "_total", view, node.part);
    }
    Expression at{base + "_offset"};
    for (int d = 0; d < view.rank; ++d) {
      Expression term = operand(node, static_cast<std::size_t>(d));
      if (d + 1 < view.rank) {
        term = binary(term, "*", {fmt::format("{}_stride{}", base, d)}, Precedence::product);
      }
      at = binary(at, "+", term, Precedence::sum);
    }
    if (view.components == 1) return fmt::format("{}[{}]", base, at.text);
    return fmt::format("{}[2 * ({}){}]", base, at.text, node.part == 0 ? "" : " + 1");
  }

  Expression leaf(const ir::Node& node) const {
    const auto position = static_cast<std::size_t>(node.parameter);
    if (node.op == Op::index) return {fmt::format("i{}", node.part)};
    if (node.op == Op::extent)
      return {fmt::format("{}_extent{}", argument_name(position), node.part)};
    if (node.op == Op::scalar) {
      return {component_name(argument_name(position), kernel_.parameters[position], node.part)};
    }
    const std::string literal = spelling_.constant(node.type, node.bits);
    return {literal, literal.front() == '-' ? Precedence::unary : Precedence::primary};
  }

  Expression converted(Type type, const Expression& a) const {
    return type == Type::boolean ? nonzero(a)
                                 : prefixed(fmt::format("({})", spelling_.type(type)), a);
  }

  // OpenCL takes the count modulo the width, and CUDA saturates it; the mask makes them agree.
  // A signed value is shifted left as unsigned, which is what C++20 defines and C does not.
  Expression shifted(const ir::Node& node) const {
    const std::size_t width = 8 * size_of(node.type);
    const ir::Node& given = kernel_[node.operands[1]];
    Expression count = operand(node, 1);
    if (given.op != Op::constant || given.bits >= width) {
      count = binary(count, "&", {std::to_string(width - 1)}, Precedence::loose);
    }
    const auto shift = [&](const Expression& a, std::string_view symbol) {
      return Expression{fmt::format("{} {} {}", a.within(Precedence::unary), symbol,
                                    count.within(Precedence::unary)),
                        Precedence::loose};
    };
    if (node.op == Op::shift_right) return shift(operand(node, 0), ">>");
    if (!is_signed_integer(node.type)) return shift(operand(node, 0), "<<");
    const Type bits = node.type == Type::i32 ? Type::u32 : Type::u64;
    return converted(node.type, shift(converted(bits, operand(node, 0)), "<<"));
  }

  Expression called(const ir::Node& node) const {
    std::string call = spelling_.function(node.op, kernel_[node.operands[0]].type) + '(';
    for (std::size_t position = 0; position < node.operands.size(); ++position) {
      call += (position == 0 ? "" : ", ") + operand(node, position).text;
    }
    const Expression result{call + ')'};
    return node.type == Type::boolean ? nonzero(result) : result;
  }

  Expression expression(const ir::Node& node) const {
    if (is_leaf(node.op)) return leaf(node);
    if (is_function(node.op)) return called(node);
    const Expression& a = operand(node, 0);
    const auto less = [](const Expression& x, const Expression& y) {
      return binary(x, "<", y, Precedence::loose);
    };
    switch (node.op) {
      case Op::get:
        return a;
      case Op::load:
        return {element(node)};
      case Op::convert:
        return converted(node.type, a);
      case Op::select:
        return conditional(a, operand(node, 1), operand(node, 2));
      case Op::negate:
        return prefixed("-", a);
      case Op::logical_not:
        return prefixed("!", a);
      case Op::bit_not:
        return prefixed("~", a);
      case Op::shift_left:
      case Op::shift_right:
        return shifted(node);
      case Op::min:
        return conditional(less(operand(node, 1), a), operand(node, 1), a);
      case Op::max:
        return conditional(less(a, operand(node, 1)), operand(node, 1), a);
      case Op::abs:
        if (is_floating(node.type)) return called(node);
        return conditional(less(a, {"0"}), prefixed("-", a), a);
      default: {
        const auto [symbol, precedence] = infix(node.op);
        return binary(a, symbol, operand(node, 1), precedence);
      }
    }
  }

  Text& text_;
  const ir::Kernel& kernel_;
  const Spelling& spelling_;
  bool scalar_reductions_;
  std::vector<bool> needs_name_;
  std::vector<Expression> expressions_;
  int names_ = 0;
};

}  // namespace

std::string argument_name(std::size_t position) { return fmt::format("arg{}", position + 1); }

std::string component_name(const std::string& base, const ir::Parameter& parameter, int component) {
  if (parameter.components == 1) return base;
  return base + (component == 0 ? "_re" : "_im");
}

void write_body(Text& text, const ir::Kernel& kernel, const Spelling& spelling,
                bool scalar_reductions) {
  BodyWriter(text, kernel, spelling, scalar_reductions).write(kernel.body);
}

}  // namespace hetra::codegen
