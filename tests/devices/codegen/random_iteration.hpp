// Random kernels whose iterations are independent. Every value is a small whole number, so that
// any order of a sum gives the same result.
#pragma once

#include <hetra/k.hpp>

#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

namespace hetra::test {

// What one iteration may use. `I` is an index and `V` a value, native or symbolic.
template <class I, class V, class Matrix, class Vector, class Starts>
struct Surroundings {
  using Counter = I;
  using Value = V;
  enum class Inside : std::uint8_t { nothing, even_loop, uneven_loop };

  I i;
  I j;
  V& variable;
  Matrix a;  // 3 more than the range each way, and as large as its transpose
  Vector x;  // for any counter
  Starts starts;
  I row;
  I counter;
  Inside inside = Inside::nothing;

  Surroundings within(Inside loop, const I& at) const {
    return {i, j, variable, a, x, starts, row, at, loop};
  }
};

template <class T>
class RandomIteration {
 public:
  static constexpr int tallies = 5;

  explicit RandomIteration(unsigned seed) : random_(seed) {
    for (int count = 2 + below(2); count > 0; --count)
      statements_.push_back(grow(2, statement_kinds));
  }

  // It writes y(i, j) and its row of `z`, and calls tally(index, amount).
  template <class S>
  void run(const S& s, const auto& y, const auto& z, const auto& tally) const {
    for (const Node& node : statements_) perform(node, s, y, z, tally);
    y(s.i, s.j) += s.variable;
  }

 private:
  struct Node {
    int kind = 0;
    int constant = 0;
    std::vector<Node> values;
    std::vector<Node> statements;
  };
  static constexpr int leaf_kinds = 9;
  static constexpr int value_kinds = 21;
  static constexpr int statement_kinds = 9;
  static constexpr int plain_statement_kinds = 5;

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  Node expression(int depth) {
    if (depth == 0) return {below(leaf_kinds), below(9)};
    return {leaf_kinds + below(value_kinds - leaf_kinds),
            below(9),
            {expression(depth - 1), expression(below(depth)), expression(0)}};
  }

  Node grow(int depth, int kinds) {
    Node node{below(kinds), below(9), {expression(1 + below(2)), expression(below(2))}};
    for (int count = depth > 0 ? 2 : 0; count > 0; --count) {
      node.statements.push_back(
          grow(depth - 1, depth > 1 ? statement_kinds : plain_statement_kinds));
    }
    return node;
  }

  template <class V>
  static V small(const V& value) {
    if constexpr (std::is_integral_v<T>) {
      return value % 31;
    } else {
      return k::fmod(value, T{31});
    }
  }

  template <class S, class V = typename S::Value>
  static V leaf(const Node& node, const S& s) {
    const int down = node.constant % 3;
    const int right = node.constant / 3;
    const bool is_even = s.inside == S::Inside::even_loop;
    switch (node.kind) {
      case 0:
        return k::cast<T>(down == 0 ? s.i : s.j);
      case 1:
        return static_cast<T>(node.constant - 3);
      case 2:
        return s.variable;
      case 3:
        return s.a(s.j + down, s.i + right);
      case 4:
        return s.x[s.counter];
      case 5:
        return is_even ? V(s.a(s.i, s.counter)) : V(s.x[s.j + down]);
      case 6:
        return is_even ? V(s.a(s.counter, s.j)) : V(k::cast<T>(s.counter & 15));
      default:
        return s.a(s.i + down, s.j + right);
    }
  }

  template <class S, class V = typename S::Value>
  static V value(const Node& node, const S& s) {
    using I = typename S::Counter;
    if (node.kind < leaf_kinds) return leaf(node, s);
    const auto operand = [&](std::size_t at) { return value(node.values[at], s); };
    const auto sum = [&](const I& from, const I& to, typename S::Inside loop) {
      if (s.inside != S::Inside::nothing) return operand(0);
      return small<V>(
          k::sum(from, to, [&](const I& at) { return value(node.values[0], s.within(loop, at)); }));
    };
    switch (node.kind - leaf_kinds) {
      case 0:
        return small<V>(operand(0) * operand(1));
      case 1:
        return operand(0) + operand(1);
      case 2:
        return operand(0) - operand(1);
      case 3:
        return node.constant % 2 == 0 ? V(k::min(operand(0), operand(1)))
                                      : V(k::max(operand(0), operand(1)));
      case 4:
        return k::select(operand(0) < operand(1), operand(2), -operand(2));
      case 5:
        return k::select(operand(1) > 0, [&] { return operand(0); }, T{2});
      case 6:
        return k::cast<T>(k::any(operand(0) <= operand(1), operand(2) == 1));
      case 7:
        return s.x[k::cast<int>(k::abs(small(operand(0))))];
      case 8:
      case 9:
        return sum(I(node.constant % 3), I(s.a.extent(0) - 3 * node.constant),
                   S::Inside::even_loop);
      default:
        return sum(I(s.starts[s.row]), I(s.starts[s.row + 1]), S::Inside::uneven_loop);
    }
  }

  template <class S, class Y, class Z, class Tally>
  static void perform(const Node& node, const S& s, const Y& y, const Z& z, const Tally& tally) {
    using I = typename S::Counter;
    const auto operand = [&](std::size_t at) { return small(value(node.values[at], s)); };
    const auto inner = [&](std::size_t at) { perform(node.statements[at], s, y, z, tally); };
    switch (node.kind) {
      case 0:
        s.variable = operand(0);
        break;
      case 1:
        y(s.i, s.j) += operand(0);
        break;
      case 2:
        tally(k::abs(k::cast<int>(operand(1))) % tallies, operand(0));
        break;
      case 3:
        k::for_each(I(s.starts[s.row]), I(s.starts[s.row + 1]), [&](const I& at) {
          z[at] += small(value(node.values[0], s.within(S::Inside::uneven_loop, at)));
        });
        break;
      case 4:
        k::loop(I(0), I(s.a.extent(0) - node.constant), [&](const I& at) {
          s.variable = small<typename S::Value>(
              2 * s.variable + value(node.values[0], s.within(S::Inside::even_loop, at)));
        });
        break;
      case 5:
      case 6:
        k::when(operand(0) < operand(1), [&] { inner(0); }, [&] { inner(1); });
        break;
      case 7:
        k::when(
            s.variable > 0, [&] { s.variable = s.variable - 3; },
            [&] { s.variable = -s.variable; });
        break;
      default: {
        auto left = operand(0);
        k::loop_while([&] { return left > 0; },
                      [&] {
                        s.variable = small<typename S::Value>(s.variable + left);
                        left -= 7;
                      });
      }
    }
  }

  std::mt19937 random_;
  std::vector<Node> statements_;
};

}  // namespace hetra::test
