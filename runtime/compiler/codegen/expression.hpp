// C expressions, with no more parentheses than they need.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace hetra::codegen {

// Tightest first. C's looser operators are not told apart, so they always get parentheses.
enum class Precedence : std::uint8_t { primary, unary, product, sum, loose };

struct Expression {
  std::string text;
  Precedence precedence = Precedence::primary;

  std::string within(Precedence limit) const {
    return precedence <= limit ? text : '(' + text + ')';
  }
};

inline Expression binary(const Expression& a, std::string_view symbol, const Expression& b,
                         Precedence precedence) {
  const auto tighter = static_cast<Precedence>(static_cast<int>(precedence) - 1);
  const Precedence left = precedence == Precedence::loose ? tighter : precedence;
  return {fmt::format("{} {} {}", a.within(left), symbol, b.within(tighter)), precedence};
}

inline Expression prefixed(std::string_view symbol, const Expression& a) {
  return {fmt::format("{}{}", symbol, a.within(Precedence::primary)), Precedence::unary};
}

inline Expression conditional(const Expression& condition, const Expression& a,
                              const Expression& b) {
  return {fmt::format("{} ? {} : {}", condition.within(Precedence::sum), a.within(Precedence::sum),
                      b.within(Precedence::sum)),
          Precedence::loose};
}

inline Expression nonzero(const Expression& a) { return binary(a, "!=", {"0"}, Precedence::loose); }

}  // namespace hetra::codegen
