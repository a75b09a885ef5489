#include "body.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "operators.hpp"
#include "passes/builder.hpp"

namespace hetra::codegen {
namespace {

// An expression that has grown longer than this gets a name of its own.
constexpr std::size_t longest_inline = 60;

class BodyWriter {
 public:
  BodyWriter(Text& text, const ir::Kernel& kernel, const Dialect& dialect)
      : text_(text),
        kernel_(kernel),
        dialect_(dialect),
        spelling_(dialect.spelling),
        uses_(kernel.nodes.size()),
        needs_name_(kernel.nodes.size()),
        expressions_(kernel.nodes.size()) {
    find_named_values();
  }

  void write(const ir::Block& block) {
    for (const Id id : block) {
      const ir::Node& node = kernel_[id];
      if (!node.blocks.empty()) {
        write_blocks(id);
      } else if (is_statement(node.op)) {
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
    std::size_t statements = 0;
    walk(kernel_, kernel_.body, [&](Id id) {
      const ir::Node& node = kernel_[id];
      // A list in braces allows no conversion, and a name has just the array's type.
      const bool repeats = node.op == Op::array || node.op == Op::min || node.op == Op::max ||
                           (node.op == Op::abs && !is_floating(node.type));
      for (const Id operand : node.operands) {
        const std::size_t at = index_of(operand);
        if (++uses_[at] > 1 || repeats || statements_before[at] != statements)
          needs_name_[at] = true;
      }
      if (is_counted_loop(node.op)) needs_name_[index_of(node.operands[1])] = true;
      statements_before[index_of(id)] = statements;
      if (is_statement(node.op)) ++statements;
    });
  }

  // A lane of a named vector is as good as a name.
  bool is_trivial(const ir::Node& node) const {
    return is_leaf(node.op) || (node.op == Op::lane && needs_name_[index_of(node.operands[0])]);
  }

  void define(Id id) {
    Expression value = expression(kernel_[id]);
    if (!is_trivial(kernel_[id]) &&
        (needs_name_[index_of(id)] || value.text.size() > longest_inline)) {
      declare("const ", id, value.text);
    } else {
      expressions_[index_of(id)] = std::move(value);
    }
  }

  void declare(std::string_view qualifier, Id id, const std::string& value) {
    text_.line("{}{} {} = {};", qualifier, spelling_.type(kernel_[id].type, kernel_[id].lanes),
               name(id, 'v'), value);
  }

  const std::string& name(Id id, char prefix) {
    return expressions_[index_of(id)].text = fmt::format("{}{}", prefix, names_++);
  }

  const Expression& operand(const ir::Node& node, std::size_t position) const {
    return expressions_[index_of(node.operands[position])];
  }

  void write_statement(Id id) {
    const ir::Node& node = kernel_[id];
    if (node.op == Op::barrier) return text_.line("{};", spelling_.barrier());
    const std::string& first = operand(node, 0).text;
    const std::string& last = operand(node, node.operands.size() - 1).text;
    switch (node.op) {
      case Op::variable:
        return declare("", id, first);
      case Op::set:
        return text_.line("{} = {};", first, last);
      case Op::array:
        return declare_array(id);
      case Op::set_at:
        return text_.line("{}[{}] = {};", first, operand(node, 1).text, last);
      case Op::accumulate:
        return text_.line("{} += {};", first, last);
      case Op::store:
        if (node.lanes == 1) return text_.line("{} = {};", element(node), last);
        return text_.line("{};", dialect_.helpers.store(node.lanes, element(node), last));
      case Op::exit_unless:
        return text_.line("if ({}) break;", prefixed("!", operand(node, 0)).text);
      case Op::atomic:
        return write_atomic(id);
      case Op::combine:
        return declare("const ", id,
                       dialect_.helpers.combine(static_cast<ir::Combine>(node.part), node.type,
                                                node.bits, first));
      default:
        // OpenCL 1.2 cannot launch, which leaves every entry to the drain.
        if (!spelling_.is_cuda()) return declare("const ", id, "false");
        text_.line("{}(unsigned)({}){}, {});", dialect_.launch_start, last, dialect_.launch_rest,
                   first);
        return declare("const ", id, "cudaGetLastError() == cudaSuccess");
    }
  }

  // A constant one is a table, which all work items share.
  void declare_array(Id id) {
    const ir::Node& node = kernel_[id];
    std::string values;
    for (std::size_t at = 0; at < node.operands.size(); ++at)
      values += fmt::format("{}{},", at % 8 == 0 ? "\n    " : " ", operand(node, at).text);
    // An infinity or a NaN is spelled as a call, which no initialiser of a table may have.
    const bool is_constant =
        values.find('(') == std::string::npos &&
        std::ranges::all_of(node.operands,
                            [&](Id value) { return kernel_[value].op == Op::constant; }) &&
        std::ranges::none_of(kernel_.nodes, [&](const ir::Node& other) {
          return other.op == Op::set_at && other.operands[0] == id;
        });
    if (const auto table = is_constant ? dialect_.helpers.table(node.type, values) : std::nullopt) {
      expressions_[index_of(id)].text = *table;
      return;
    }
    text_.line("{} {}[] = {{{}}};", spelling_.type(node.type), name(id, 'a'), values);
  }

  // Nothing unless the access is to a reduced argument.
  std::optional<Kept> place_of(const ir::Node& access) const {
    if (kernel_.parameters[access.parameter].kind != ir::ParameterKind::reduced)
      return std::nullopt;
    return dialect_.reduced[access.parameter].kept;
  }

  void write_atomic(Id id) {
    const ir::Node& node = kernel_[id];
    const ir::Parameter& view = kernel_.parameters[node.parameter];
    std::string values;
    for (auto at = static_cast<std::size_t>(view.rank); at < node.operands.size(); ++at)
      values += (values.empty() ? "" : ", ") + operand(node, at).text;
    const auto kind = static_cast<ir::Atomic>(node.bits);
    const std::optional<Kept> kept = place_of(node);
    if (kept && kept != Kept::in_register && kind == ir::Atomic::add &&
        dialect_.reduced[node.parameter].is_compensated) {
      const std::string errors =
          kept == Kept::in_local_memory
              ? std::to_string(dialect_.reduced[node.parameter].most_elements)
              : argument_name(node.parameter) + "_errors";
      return text_.line(
          "{};", dialect_.helpers.add_compensated(*kept, view.type, element(node), errors, values));
    }
    if (kept == Kept::in_own_copy || kept == Kept::in_register) {
      if (kind == ir::Atomic::add) return text_.line("{} += {};", element(node), values);
      declare("const ", id, values);
      return text_.line("{} = {};", element(node),
                        combined(kind, element(node), expressions_[index_of(id)].text));
    }
    const bool is_local = kept == Kept::in_local_memory || view.kind == ir::ParameterKind::local;
    const std::string call = dialect_.helpers.atomic(kind, field_of(view, node.part).type, is_local,
                                                     element(node), values);
    uses_[index_of(id)] > 0 ? declare("const ", id, call) : text_.line("{};", call);
  }

  void write_blocks(Id id) {
    const ir::Node& node = kernel_[id];
    if (node.op == Op::when) {
      text_.open("if ({})", operand(node, 0).text);
    } else if (node.op == Op::loop_while) {
      text_.open("for (;;)");
    } else {
      const std::string& counter = name(id, 'j');
      if (node.bits == runs_about_once) spelling_.forbid_unrolling(text_);
      text_.open(
          "for ({0} {1} = {2}; {1} < {3}; {4})", spelling_.type(node.type), counter,
          operand(node, 0).text, operand(node, 1).text,
          node.operands.size() > 2 ? counter + " += " + operand(node, 2).text : "++" + counter);
    }
    write(node.blocks[0]);
    if (node.op == Op::when && !node.blocks[1].empty()) {
      text_.open_else();
      write(node.blocks[1]);
    }
    text_.close();
  }

  // The offset is added to the index, since added to the pointer it could leave the allocation.
  // A reduced view begins at index 0, so its pointer has been moved.
  std::string element(const ir::Node& node) const {
    const auto position = static_cast<std::size_t>(node.parameter);
    const ir::Parameter& view = kernel_.parameters[position];
    if (view.kind >= ir::ParameterKind::local) {
      return fmt::format("{}[{}]", array_name(kernel_, position), operand(node, 0).text);
    }
    const std::string base = argument_name(position);
    if (place_of(node) == Kept::in_register)
      return component_name(base + "_total", view, node.part);
    const bool is_shared = place_of(node) == Kept::in_local_memory;
    Expression at{view.kind == ir::ParameterKind::reduced ? "" : base + "_offset"};
    for (int d = 0; d < view.rank; ++d) {
      Expression term = operand(node, static_cast<std::size_t>(d));
      if (d + 1 < view.rank) {
        term = binary(term, "*", {fmt::format("{}_stride{}", base, d)}, Precedence::product);
      }
      at = at.text.empty() ? term : binary(at, "+", term, Precedence::sum);
    }
    if (view.is_struct()) return fmt::format("{}[{}].m{}", base, at.text, node.part);
    if (view.is_number()) return fmt::format("{}{}[{}]", base, is_shared ? "_shared" : "", at.text);
    return fmt::format("{}[2 * ({}){}]", base, at.text, node.part == 0 ? "" : " + 1");
  }

  Expression grid_value(const ir::Node& node) const {
    switch (static_cast<Grid>(node.bits)) {
      case Grid::local_id:
        return {spelling_.local_id(), Precedence::unary};
      case Grid::group_id:
        return {spelling_.group_id(0), Precedence::unary};
      case Grid::group_count:
        return {spelling_.group_count(0), Precedence::unary};
      case Grid::tile_begin:
        return {fmt::format("tile_begin{}", node.part)};
      case Grid::in_range:
        return {"in_range"};
      case Grid::phase:
        return {"phase"};
      default:
        return {"first_listed"};
    }
  }

  Expression leaf(const ir::Node& node) const {
    const auto position = static_cast<std::size_t>(node.parameter);
    if (node.op == Op::index) return {fmt::format("i{}", node.part)};
    if (node.op == Op::grid) return grid_value(node);
    if (node.op == Op::extent)
      return {fmt::format("{}_extent{}", argument_name(position), node.part)};
    if (node.op == Op::scalar) {
      return {component_name(argument_name(position), kernel_.parameters[position], node.part)};
    }
    const std::string literal = spelling_.constant(node.type, node.bits);
    return {literal, literal.front() == '-' ? Precedence::unary : Precedence::primary};
  }

  Expression expression(const ir::Node& node) const {
    if (is_leaf(node.op)) return leaf(node);
    if (node.op == Op::get) return operand(node, 0);
    if (node.op == Op::get_at)
      return {fmt::format("{}[{}]", operand(node, 0).text, operand(node, 1).text)};
    if (node.op == Op::load) {
      return {node.lanes == 1 ? element(node) : dialect_.helpers.load(node.lanes, element(node))};
    }
    std::vector<Expression> operands(node.operands.size());
    std::ranges::transform(node.operands, operands.begin(),
                           [&](Id id) { return expressions_[index_of(id)]; });
    if (node.op == Op::random_low || node.op == Op::random_high)
      return {dialect_.helpers.random(node.op == Op::random_high, operands[0].text,
                                      operands[1].text, operands[2].text)};
    return operation(kernel_, node, operands, spelling_);
  }

  Text& text_;
  const ir::Kernel& kernel_;
  const Dialect& dialect_;
  const Spelling& spelling_;
  std::vector<int> uses_;
  std::vector<bool> needs_name_;
  std::vector<Expression> expressions_;
  int names_ = 0;
};

}  // namespace

std::string argument_name(std::size_t position) { return fmt::format("arg{}", position + 1); }

std::string array_name(const ir::Kernel& kernel, std::size_t position) {
  const bool is_local = kernel.parameters[position].kind == ir::ParameterKind::local;
  return fmt::format("{}{}", is_local ? "shared" : "list", position + 1);
}

std::string component_name(const std::string& base, const ir::Parameter& parameter, int component) {
  if (parameter.is_struct()) return fmt::format("{}_m{}", base, component);
  if (parameter.is_number()) return base;
  return base + (component == 0 ? "_re" : "_im");
}

void write_body(Text& text, const ir::Kernel& kernel, const Dialect& dialect) {
  BodyWriter(text, kernel, dialect).write(kernel.body);
}

}  // namespace hetra::codegen
