#include "compiler/updates.hpp"

#include <fmt/core.h>

#include <bit>
#include <optional>

namespace hetra::detail {
namespace {

using ir::Id;
using ir::Op;

// Follows the old values of one reduced argument through the body.
class UpdateSearch {
 public:
  UpdateSearch(const ir::Kernel& kernel, int parameter)
      : kernel_(kernel),
        parameter_(parameter),
        paths_(kernel.nodes.size()),
        is_uniform_(kernel.nodes.size()) {}

  Updates run() && {
    // A loop carries a variable's value back to reads that come before its assignment.
    for (auto before = decltype(paths_){}; before != paths_;) {
      before = paths_;
      walk(kernel_, kernel_.body, [&](Id id) { follow(id); });
    }
    visit(kernel_.body, std::nullopt, false);
    return found_;
  }

 private:
  // Beside the kinds, a path says whether the old value's sign has been turned.
  static constexpr unsigned negated = 128;

  // The kinds of operation that a value has gone through; nothing if it is not from an old value.
  using Path = std::optional<unsigned>;

  const Path& path(Id id) const { return paths_[index_of(id)]; }

  static Path merged(const Path& a, const Path& b) { return a && b ? *a | *b : a ? a : b; }

  // A uniform operand only clamps the old value, which any number of private copies do alike.
  unsigned extreme_of(const ir::Node& node, bool is_max) const {
    const Id first = node.operands[0];
    const Id second = node.operands[1];
    const bool is_turned = (*merged(path(first), path(second)) & negated) != 0;
    const unsigned kind = is_max != is_turned ? Updates::max : Updates::min;
    return is_uniform_[index_of(path(first) ? second : first)] ? kind << Updates::clamp_shift
                                                               : kind;
  }

  // In t + t * r the sum is only another way to write the product.
  bool scales_itself(const ir::Node& sum) const {
    const Path& left = path(sum.operands[0]);
    const Path& right = path(sum.operands[1]);
    return left && right && ((*left | *right) & ~negated) == Updates::multiply;
  }

  unsigned kind_of(const ir::Node& node) const {
    switch (node.op) {
      case Op::add:
      case Op::subtract:
      case Op::accumulate:
        return scales_itself(node) ? 0 : Updates::add;
      case Op::multiply:
      case Op::divide:
        return Updates::multiply;
      case Op::fma:
        return path(node.operands[0]) || path(node.operands[1]) ? Updates::multiply : Updates::add;
      case Op::min:
      case Op::fmin:
        return extreme_of(node, false);
      case Op::max:
      case Op::fmax:
        return extreme_of(node, true);
      case Op::bit_and:
        return Updates::bit_and;
      case Op::bit_or:
        return Updates::bit_or;
      case Op::bit_xor:
      case Op::remainder:
      case Op::hypot:
      case Op::sqrt:
      case Op::log:
        return Updates::other;
      default:
        return 0;
    }
  }

  // What taking a new value does if `condition` compares it with the old one: `old < x` is a
  // maximum.
  std::optional<unsigned> extreme_for(Id condition, bool holds) const {
    const ir::Node& test = kernel_[condition];
    if (test.op != Op::less && test.op != Op::less_equal) return std::nullopt;
    const Path& left = path(test.operands[0]);
    const Path& right = path(test.operands[1]);
    if (left.has_value() == right.has_value() || merged(left, right) != 0U) return std::nullopt;
    const unsigned kind = left.has_value() == holds ? Updates::max : Updates::min;
    return is_uniform_[index_of(test.operands[left ? 1 : 0])] ? kind << Updates::clamp_shift : kind;
  }

  void follow(Id id) {
    const ir::Node& node = kernel_[id];
    is_uniform_[index_of(id)] =
        node.op != Op::index && node.op < Op::load &&
        std::ranges::all_of(
            node.operands, [&](Id operand) { return is_uniform_[index_of(operand)]; });
    Path result;
    if (node.op == Op::load) {
      if (node.parameter == parameter_) result = 0;
    } else if (node.op == Op::select) {
      const Path& chosen = path(node.operands[1]);
      const Path& otherwise = path(node.operands[2]);
      result = merged(chosen, otherwise);
      if (chosen.has_value() != otherwise.has_value())
        result = merged(result, extreme_for(node.operands[0], !chosen));
    } else if (!is_comparison(node.op) && node.blocks.empty()) {
      for (const Id operand : node.operands) result = merged(result, path(operand));
      if (result) *result |= kind_of(node);
      const bool subtracts_it = node.op == Op::subtract && !path(node.operands[0]);
      if (result && (node.op == Op::negate || subtracts_it)) *result ^= negated;
    }
    Path& kept = paths_[index_of(is_assignment(node) ? node.operands[0] : id)];
    kept = merged(kept, result);
  }

  bool has_launch_indices(const ir::Node& access) const {
    unsigned dimensions = 0;
    for (int d = 0; d < kernel_.parameters[parameter_].rank; ++d) {
      const ir::Node& subscript = kernel_[access.operands[d]];
      if (subscript.op == Op::index) dimensions |= 1U << subscript.part;
    }
    return std::popcount(dimensions) == kernel_.rank;
  }

  void note_store(const ir::Node& store, const Path& guard, bool is_guarded) {
    const Id value = store.operands.back();
    const auto is_uniform = [&](Id id) { return is_uniform_[index_of(id)]; };
    if (path(value) || guard) {
      const unsigned kinds = *merged(path(value), guard);
      found_.kinds |= (kinds & ~negated) | ((kinds & negated) != 0 ? Updates::multiply : 0);
    } else if (!is_guarded &&
               std::all_of(store.operands.begin(), store.operands.end() - 1, is_uniform)) {
      (is_uniform(value) ? found_.assigns_constant : found_.assigns_variable) = true;
    }
  }

  void visit(const ir::Block& block, const Path& guard, bool is_guarded) {
    for (const Id id : block) {
      const ir::Node& node = kernel_[id];
      for (std::size_t b = 0; b < node.blocks.size(); ++b) {
        const Path own = node.op == Op::when ? extreme_for(node.operands[0], b == 0) : std::nullopt;
        visit(node.blocks[b], own ? own : guard, true);
      }
      if (!is_access(node)) continue;
      if (node.parameter == parameter_) {
        found_.is_per_iteration = found_.is_per_iteration && has_launch_indices(node);
        if (node.op == Op::store) note_store(node, guard, is_guarded);
      } else if (node.op != Op::load && path(id) &&
                 kernel_.parameters[node.parameter].kind != ir::ParameterKind::reduced) {
        found_.leaks = true;
      }
    }
  }

  const ir::Kernel& kernel_;
  int parameter_;
  std::vector<Path> paths_;
  std::vector<bool> is_uniform_;  // the same in every iteration
  Updates found_;
};

// The kinds of update that can be right under `operation`.
unsigned kinds_allowed(const ir::Parameter& view, ir::Combine operation, unsigned found) {
  const bool grows = operation == ir::Combine::add || operation == ir::Combine::max;
  if (view.type == ir::Type::boolean) {
    return grows ? Updates::add | Updates::max | Updates::bit_or
                 : Updates::multiply | Updates::min | Updates::bit_and;
  }
  if (operation == ir::Combine::add) return Updates::add;
  // A complex product has sums in it, and `and` multiplies flags.
  if (operation == ir::Combine::multiply) {
    const bool is_complex_product = view.is_complex() && (found & Updates::multiply) != 0;
    return Updates::multiply | Updates::bit_and | (is_complex_product ? Updates::add : 0);
  }
  const unsigned own = grows ? Updates::max : Updates::min;
  // Unsigned flags may use bits.
  const unsigned bits = grows ? Updates::bit_or : Updates::bit_and;
  return own | (is_signed_integer(view.type) ? 0 : bits);
}

}  // namespace

std::vector<Updates> updates_in(const ir::Kernel& kernel) {
  std::vector<Updates> all(kernel.parameters.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (kernel.parameters[at].kind == ir::ParameterKind::reduced)
      all[at] = UpdateSearch(kernel, static_cast<int>(at)).run();
  }
  return all;
}

std::string mismatch(const ir::Kernel& kernel, std::size_t parameter, ir::Combine operation) {
  const Updates& updates = (*kernel.updates)[parameter];
  if (updates.is_per_iteration) return {};
  if (updates.leaks) {
    return fmt::format(
        "it writes a value that it has read from argument {0} to another buffer, but argument {0} "
        "is "
        "reduced and holds only a part of the result; for a running count, use inout() and "
        "k::atomic_add",
        parameter + 1);
  }
  if (operation == ir::Combine::other) return {};
  constexpr std::string_view operations[]{"", "plus", "multiplies", "minimum", "maximum"};
  const auto refusal = [&](std::string_view deed) {
    return fmt::format(
        "argument {} is reduced with {}, but the body {}, so the result would depend on the split; "
        "give reduce() the operation that the body applies",
        parameter + 1, operations[static_cast<int>(operation)], deed);
  };
  const ir::Parameter& view = kernel.parameters[parameter];
  const bool is_idempotent = operation >= ir::Combine::min || view.type == ir::Type::boolean;
  if (updates.assigns_variable || (updates.assigns_constant && !is_idempotent))
    return refusal("assigns to it without using its old value");
  unsigned kinds = updates.kinds & UINT8_MAX;
  const unsigned own = operation == ir::Combine::max ? Updates::max : Updates::min;
  // Beside the reduction's own extreme, a clamp is harmless. Anywhere else it counts as an extreme.
  const unsigned clamps = updates.kinds >> Updates::clamp_shift;
  if (operation < ir::Combine::min || ((kinds | clamps) & own) == 0) kinds |= clamps;
  const unsigned wrong = kinds & ~kinds_allowed(view, operation, kinds);
  if (wrong == 0) return {};
  constexpr std::string_view deeds[]{"adds to it",
                                     "multiplies it",
                                     "takes a minimum",
                                     "takes a maximum",
                                     "applies & to it",
                                     "applies | to it",
                                     "applies another function to it"};
  return refusal(deeds[std::countr_zero(wrong)]);
}

}  // namespace hetra::detail
