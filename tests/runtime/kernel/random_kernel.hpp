// Random kernels, which an interpreter runs either natively or symbolically.
#pragma once

#include <hetra/k.hpp>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace hetra::test {

// An expression or a statement. What `choice` selects is in the two interpreters below.
struct Tree {
  int choice = 0;
  int constant = 0;
  std::vector<Tree> children;
};

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {
    for (int count = 1 + below(2); count > 0; --count) statements_.push_back(statement(below(4)));
  }

  // Copies elements of `x` to `y`, inside them or not. Indices may depend on table(i, j).
  template <class I, class View, class Output>
  void run(const I& i, const I& j, const I& scalar, const View& table, const View& x,
           const Output& y) const {
    I variable = scalar;
    const Scope<I, View> scope{{i, j, scalar}, variable, table, x};
    for (const Tree& tree : statements_) perform(tree, scope, y);
  }

 private:
  template <class I, class View>
  struct Scope {
    std::vector<I> names;
    I& variable;
    const View& table;
    const View& x;
  };

  static constexpr int leaves = 4;
  static constexpr int affine = leaves + 3;
  static constexpr int operations = 24;

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  // Most are affine, since that is where the analysis claims the most.
  Tree expression(int depth) {
    if (depth == 0) return {below(8) == 0 ? below(leaves) : below(2), below(7)};
    const int choice = leaves + below((below(3) == 0 ? operations : affine) - leaves);
    return {choice, below(7), {expression(depth - 1), expression(below(depth)), expression(0)}};
  }

  Tree statement(int depth) {
    const auto index = [&](int name) {
      return below(2) == 0 ? Tree{0, name} : expression(below(3));
    };
    if (depth == 0) return {below(3), 0, {index(0), index(1), index(0), index(1)}};
    return {3 + below(5),
            below(7),
            {expression(below(3)), expression(below(2)), statement(depth - 1),
             statement(below(depth))}};
  }

  // Signed operands are narrowed first, so that nothing is undefined.
  template <class T, class I>
  static I typed(int choice, const I& left, const I& right) {
    const auto a = k::cast<T>(left);
    const auto b = k::cast<T>(right);
    const auto divisor = k::select(k::any(b == T{0}, b == static_cast<T>(-1)), T{3}, b);
    switch (choice) {
      case 0:
        return k::cast<Index>(a / divisor);
      case 1:
        return k::cast<Index>(a % divisor);
      case 2:
        return k::cast<Index>(a >> (b & 7));
      case 3:
        return k::cast<Index>(k::min(a, b));
      case 4:
        return k::cast<Index>(k::max(a, b));
      case 5:
        return k::cast<Index>(a < b);
      default:
        return k::cast<Index>(k::cast<T>(k::cast<std::uint64_t>(a) * k::cast<std::uint64_t>(b)));
    }
  }

  template <class I, class View>
  static I value(const Tree& tree, const Scope<I, View>& scope) {
    if (tree.choice == 0)
      return scope.names[static_cast<std::size_t>(tree.constant) % scope.names.size()];
    if (tree.choice == 1) return tree.constant - 2;
    if (tree.choice == 2) return scope.variable;
    if (tree.choice == 3) return scope.table(scope.names[0], scope.names[1]);
    const I left = value(tree.children[0], scope);
    const I right = value(tree.children[1], scope);
    const I a = k::cast<int>(left);
    const I b = k::cast<int>(right);
    switch (tree.choice) {
      case 4:
        return a + b;
      case 5:
        return a - b;
      case 6:
        return a * (tree.constant - 2);
      case 7:
        return left & right;
      case 8:
        return left | right;
      case 9:
        return left ^ right;
      case 10:
        return a << (b & 63);
      case 11:
        return tree.constant % 2 == 0 ? I(~left) : I(-a);
      case 12:
        return k::abs(a);
      case 13:
        return k::select(left <= right, a, value(tree.children[2], scope));
      case 14:
        return k::all(left != 0, [&] { return right > 1; });
      case 15:
        return k::any(left == 1, !right);
      case 16:
        return typed<std::int8_t>(tree.constant, I(a * 37), right);
      case 17:
        return typed<std::uint8_t>(tree.constant, left, right);
      case 18:
        return typed<std::uint32_t>(tree.constant, left, right);
      case 19:
      case 20:
        return typed<std::uint64_t>(tree.constant, left, right);
      default:
        return typed<std::int64_t>(tree.constant, left, right);
    }
  }

  template <class I, class View, class Output>
  static void perform(const Tree& tree, const Scope<I, View>& scope, const Output& y) {
    const auto child = [&](std::size_t at) { return value(tree.children[at], scope); };
    const I a = child(0);
    const I b = child(1);
    if (tree.choice < 3) {
      const I stored = tree.choice == 0 ? I(scope.x(child(2), child(3))) : I(1);
      y(a, b) = stored;
      return;
    }
    const auto first = [&] { perform(tree.children[2], scope, y); };
    const auto second = [&] { perform(tree.children[3], scope, y); };
    if (tree.choice == 3) {
      k::when(tree.constant % 2 == 0 ? a < b : a == b, first);
    } else if (tree.choice == 4) {
      k::when(k::select(tree.constant % 2 == 0, a, a <= b), first, second);
    } else if (tree.choice == 5) {
      k::when(a > 2, [&] { scope.variable = b; });
      first();
    } else {
      const I begin = k::cast<std::int8_t>(a);
      const I end = tree.choice == 6 ? I(begin + tree.constant % 4) : I(k::min(b, begin + 3));
      k::loop(begin, end, [&](const I& counter) {
        Scope<I, View> inner = scope;
        inner.names.push_back(counter);
        perform(tree.children[2], inner, y);
      });
    }
  }

  std::mt19937 random_;
  std::vector<Tree> statements_;
};

}  // namespace hetra::test
