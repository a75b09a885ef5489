#include "compiler/estimate.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace hetra::detail {
namespace {

using ir::Op;
using ir::Type;

// With these limits on a form, nothing that is computed from it overflows Wide.
constexpr Wide largest_factor = Wide{1} << 48;
constexpr Interval widest_rest{-(Wide{1} << 63), Wide{1} << 63};

int width_of(Type type) { return 8 * static_cast<int>(size_of(type)); }

Interval range_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  const Wide count = Wide{1} << width_of(type);
  if (is_signed_integer(type) || type == Type::u64) return {-count / 2, count / 2 - 1};
  return {0, count - 1};
}

bool modest(const Affine& form) {
  return widest_rest.contains(form.rest) && std::ranges::all_of(form.factors, [](Wide factor) {
           return magnitude(factor) <= largest_factor;
         });
}

Estimate tightened(const Estimate& value, const Domain& domain) {
  // The two can disagree only in a loop that never runs.
  const Interval both = value.range.meet(value.form.over(domain));
  return {value.form, both.empty() ? value.range : both};
}

Estimate plus(const Estimate& a, const Interval& b) {
  return {a.form + Affine{{}, b}, a.range + b};
}

Estimate scaled(const Estimate& a, Wide by) { return {a.form * by, a.range * by}; }

Estimate either(const Estimate& a, const Estimate& b, const Interval& range) {
  if (a.form.factors != b.form.factors) return Estimate::within(range);
  return {{a.form.factors, a.form.rest.join(b.form.rest)}, range};
}

Estimate truth(bool always, bool never) {
  return Estimate::within({always ? 1 : 0, never ? 0 : 1});
}

Estimate product(const Estimate& a, const Estimate& b) {
  if (b.range.is_point()) return scaled(a, b.range.lo);
  if (a.range.is_point()) return scaled(b, a.range.lo);
  return Estimate::within((a.range * b.range.lo).join(a.range * b.range.hi));
}

Estimate quotient(Type type, const Estimate& dividend, const Interval& b) {
  if (b.lo <= 0 || !dividend.ordered_as(type)) return Estimate::unknown(type);
  if (b.hi == 1) return dividend;
  const Interval& a = dividend.range;
  return Estimate::within(Interval::around({a.lo / b.lo, a.lo / b.hi, a.hi / b.lo, a.hi / b.hi}));
}

Estimate remainder(Type type, const Estimate& dividend, const Interval& b) {
  if (b.lo <= 0) return Estimate::unknown(type);
  if (!dividend.ordered_as(type)) return Estimate::within({0, b.hi - 1});
  const Interval& a = dividend.range;
  if (const Interval times = quotient(type, dividend, b).range; times.is_point()) {
    return plus(dividend, b * -times.lo);
  }
  return Estimate::within(
      {std::clamp<Wide>(a.lo, 1 - b.hi, 0), std::clamp<Wide>(a.hi, 0, b.hi - 1)});
}

Estimate shift(Op op, Type type, const Estimate& value, const Interval& by) {
  if (!Interval{0, width_of(type) - 1}.contains(by)) return Estimate::unknown(type);
  if (op == Op::shift_left) {
    return product(value, Estimate::within({Wide{1} << by.lo, Wide{1} << by.hi}));
  }
  const Interval a = value.ordered_as(type) ? value.range : Interval{0, (Wide{1} << 64) - 1};
  return Estimate::within(
      Interval::around({a.lo >> by.lo, a.lo >> by.hi, a.hi >> by.lo, a.hi >> by.hi}));
}

Estimate bitwise(Op op, Type type, const Estimate& a, const Estimate& b) {
  const Interval& x = a.range;
  const Interval& y = b.range;
  if (x.is_point() && y.is_point()) {
    return Estimate::constant(op == Op::bit_and  ? x.lo & y.lo
                              : op == Op::bit_or ? x.lo | y.lo
                                                 : x.lo ^ y.lo);
  }
  if (x.is_point()) return bitwise(op, type, b, a);
  if (op == Op::bit_and) {
    // A mask that keeps every bit in use, one that clears low bits, and any that is not negative.
    if (y.is_point() && (y.lo & (y.lo + 1)) == 0 && Interval{0, y.lo}.contains(x)) return a;
    if (y.hi < 0)
      return x.lo >= 0 ? Estimate{plus(a, {y.lo + 1, 0}).form, {0, x.hi}} : Estimate::unknown(type);
    if (y.lo >= 0) return Estimate::within({0, x.lo >= 0 ? std::min(x.hi, y.hi) : y.hi});
    return x.lo >= 0 ? Estimate::within({0, x.hi}) : Estimate::unknown(type);
  }
  if (x.lo < 0 || y.lo < 0) return Estimate::unknown(type);
  // Neither sets a bit above the operands' highest, nor moves `a` by more than `b`.
  const Wide ones = (Wide{1} << std::bit_width(static_cast<std::uint64_t>(x.hi | y.hi))) - 1;
  Estimate result = plus(a, {op == Op::bit_or ? 0 : -y.hi, y.hi});
  result.range = result.range.meet({op == Op::bit_or ? y.lo : 0, ones});
  return result;
}

Estimate extreme(Op op, Type type, const Estimate& a, const Estimate& b, const Domain& domain) {
  if (!a.ordered_as(type) || !b.ordered_as(type)) {
    const Estimate& small = a.ordered_as(type) ? a : b;
    if (op == Op::min && small.ordered_as(type)) return Estimate::within({0, small.range.hi});
    return Estimate::unknown(type);
  }
  const Interval gap = difference(a, b, domain).range;
  if (gap.hi <= 0) return op == Op::min ? a : b;
  if (gap.lo >= 0) return op == Op::min ? b : a;
  const Interval all = a.range.join(b.range);
  const Interval shared = a.range.meet(b.range);
  const Interval range = op == Op::min ? Interval{all.lo, shared.hi} : Interval{shared.lo, all.hi};
  // An index that is clamped to a wall, such as max(i - 1, 0), stays close to the index.
  if (a.range.is_point() != b.range.is_point()) {
    const Interval to_wall = a.range.is_point() ? gap : gap * -1;
    const Interval moved = op == Op::min ? Interval{to_wall.lo, 0} : Interval{0, to_wall.hi};
    Affine form = a.range.is_point() ? b.form : a.form;
    form.rest = form.rest + moved;
    if (4 * moved.size() <= range.size()) return {form, range};
  }
  return either(a, b, range);
}

Estimate comparison(Op op, Type type, const Estimate& a, const Estimate& b, const Domain& domain) {
  const Interval gap = difference(a, b, domain).range;
  if (op == Op::equal) return truth(gap == Interval{}, !gap.contains(0));
  if (op == Op::not_equal) return truth(!gap.contains(0), gap == Interval{});
  if (!a.ordered_as(type) || !b.ordered_as(type)) return truth(false, false);
  return op == Op::less ? truth(gap.hi < 0, gap.lo >= 0) : truth(gap.hi <= 0, gap.lo > 0);
}

Estimate unwrapped(Op op, Type type, const Estimate& a, const Estimate& b, const Estimate& c,
                   const Domain& domain) {
  const bool zero = a.range == Interval{};
  const bool nonzero = !a.range.contains(0);
  switch (op) {
    case Op::convert:
      return type == Type::boolean ? truth(nonzero, zero) : a;
    case Op::select:
      return nonzero ? b : zero ? c : either(b, c, b.range.join(c.range));
    case Op::negate:
      return scaled(a, -1);
    case Op::logical_not:
      return truth(zero, nonzero);
    case Op::bit_not:
      return plus(scaled(a, -1), Interval::point(-1));
    case Op::add:
      return {a.form + b.form, a.range + b.range};
    case Op::subtract:
      return {a.form - b.form, a.range - b.range};
    case Op::multiply:
      return product(a, b);
    case Op::divide:
      return quotient(type, a, b.range);
    case Op::remainder:
      return remainder(type, a, b.range);
    case Op::shift_left:
    case Op::shift_right:
      return shift(op, type, a, b.range);
    case Op::min:
    case Op::max:
      return extreme(op, type, a, b, domain);
    case Op::abs:
      if (a.range.lo >= 0 || a.range.hi <= 0) return scaled(a, a.range.lo >= 0 ? 1 : -1);
      return Estimate::within({0, std::max(-a.range.lo, a.range.hi)});
    default:
      return bitwise(op, type, a, b);
  }
}

}  // namespace

Estimate Estimate::unknown(Type type) { return within(range_of(type)); }

Estimate difference(const Estimate& a, const Estimate& b, const Domain& domain) {
  return tightened({a.form - b.form, a.range - b.range}, domain);
}

Estimate wrapped(Estimate value, Type type, const Domain& domain) {
  value = modest(value.form) ? tightened(value, domain) : Estimate::within(value.range);
  const Interval valid = range_of(type);
  if (!valid.contains(value.range)) {
    // If all the values wrap equally often, they are only shifted.
    const Wide turns = floor_divide(value.range.lo - valid.lo, valid.size());
    value = plus(value, Interval::point(-turns * valid.size()));
    if (!valid.contains(value.range)) return Estimate::unknown(type);
    if (!modest(value.form)) return Estimate::within(value.range);
  }
  return value.range.is_point() ? Estimate::within(value.range) : value;
}

Estimate estimate(Op op, Type type, const Estimate& a, const Estimate& b, const Estimate& c,
                  const Domain& domain) {
  if (is_comparison(op)) return comparison(op, type, a, b, domain);
  return wrapped(unwrapped(op, type, a, b, c, domain), type, domain);
}

}  // namespace hetra::detail
