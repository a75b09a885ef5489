// What is known of an integer or bool in a kernel without running it.
#pragma once

#include "compiler/affine.hpp"
#include "ir.hpp"

namespace hetra::detail {

// Both descriptions hold, and neither implies the other: min(i, 7) has a range but no form. An
// unsigned 64-bit value is described by the signed one with its bits, which is also the index that
// it converts to.
struct Estimate {
  Affine form;
  Interval range;

  static Estimate within(const Interval& range) { return {{{}, range}, range}; }
  static Estimate constant(Wide value) { return within(Interval::point(value)); }
  static Estimate unknown(ir::Type type);

  // Whether comparing such values as signed numbers gives the order that `type` has.
  bool ordered_as(ir::Type type) const { return type != ir::Type::u64 || range.lo >= 0; }
};

// The true difference, which does not wrap.
Estimate difference(const Estimate& a, const Estimate& b, const Domain& domain);

// A true result, wrapped into `type`.
Estimate wrapped(Estimate value, ir::Type type, const Domain& domain);

// The result of an operation from convert to less_equal. `type` is the result's, or for a
// comparison the operands'. Surplus operands are ignored.
Estimate estimate(ir::Op op, ir::Type type, const Estimate& a, const Estimate& b, const Estimate& c,
                  const Domain& domain);

}  // namespace hetra::detail
