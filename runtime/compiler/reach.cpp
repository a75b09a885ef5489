#include "compiler/reach.hpp"

#include <algorithm>
#include <cstdint>

namespace hetra::detail {
namespace {

using ir::Op;
using ir::Type;
using Entry = AccessPlan::Entry;
using Term = AccessPlan::Term;

Interval span_of(const Box3& box, std::size_t dimension) {
  const auto d = static_cast<int>(dimension);
  return {box.lo[d], Wide{box.hi[d]} - 1};
}

// The value of each term over a box of iterations, whatever guards it.
class Values {
 public:
  Values(const Instance& instance, const Domain& launch)
      : terms_(instance.kernel->accesses->terms) {
    Domain domain = launch;
    values_.reserve(terms_.size());
    for (const Term& term : terms_) values_.push_back(value_of(term, instance, domain));
  }

  const Estimate& operator[](std::size_t term) const { return values_[term]; }

  // Where a block runs, given where its parent does.
  Region entered(Region region, const AccessPlan::Scope& scope) const {
    if (!region.possible) return region;
    if (scope.entry == Entry::repeated) {
      region.certain = false;
    } else if (scope.entry == Entry::counted) {
      const Term& counter = terms_[scope.term];
      const Interval count = trips(counter, region.domain);
      region.possible = count.hi > 0;
      region.certain = region.certain && (counter.part < symbols ? count.is_point() : count.lo > 0);
      if (counter.part < symbols) region.domain[counter.part] = {0, count.hi - 1};
    } else {
      assume(scope.term, scope.entry == Entry::if_true, region);
    }
    return region;
  }

 private:
  bool operands_ordered(const Term& term) const {
    return values_[term.operands[0]].ordered_as(term.type) &&
           values_[term.operands[1]].ordered_as(term.type);
  }

  Interval trips(const Term& counter, const Domain& domain) const {
    if (!operands_ordered(counter)) return {0, Wide{1} << 64};
    return difference(values_[counter.operands[1]], values_[counter.operands[0]], domain).range;
  }

  // Also gives the counter's symbol its range, for the terms of the loop's body.
  Estimate counter_value(const Term& counter, Domain& domain) const {
    if (!operands_ordered(counter)) return Estimate::unknown(counter.type);
    const Estimate& begin = values_[counter.operands[0]];
    const Wide last = std::max(begin.range.lo, values_[counter.operands[1]].range.hi - 1);
    const Interval steps{0, std::max<Wide>(trips(counter, domain).hi - 1, 0)};
    Estimate value{begin.form, {begin.range.lo, last}};
    if (counter.part < symbols) {
      value.form.factors[counter.part] = 1;
      domain[counter.part] = steps;
    } else {
      value.form.rest = value.form.rest + steps;
    }
    return wrapped(value, counter.type, domain);
  }

  Estimate value_of(const Term& term, const Instance& instance, Domain& domain) const {
    switch (term.op) {
      case Op::constant:
        return Estimate::constant(static_cast<std::int64_t>(term.bits));
      case Op::scalar:
        return Estimate::constant(instance.arguments[term.parameter].values[term.part]);
      case Op::extent:
        return Estimate::constant(
            instance.arguments[term.parameter].extent[static_cast<int>(term.part)]);
      case Op::index: {
        Estimate index{{}, domain[term.part]};
        index.form.factors[term.part] = 1;
        return index;
      }
      case Op::load:
        return Estimate::unknown(term.type);
      case Op::loop:
        return counter_value(term, domain);
      default:
        return estimate(term.op, term.type, values_[term.operands[0]], values_[term.operands[1]],
                        values_[term.operands[2]], domain);
    }
  }

  // Narrows `region` to where the term is nonzero, or is zero. It stays certain only if exactly
  // those points are left.
  void assume(std::size_t t, bool nonzero, Region& region) const {
    const Term& term = terms_[t];
    const Interval& range = values_[t].range;
    const auto is_flag = [&](std::size_t p) {
      return Interval{0, 1}.contains(values_[term.operands[p]].range);
    };
    if (!region.possible) return;
    if (range.is_point()) {
      region.possible = nonzero == (range.lo != 0);
    } else if (term.op == Op::logical_not) {
      assume(term.operands[0], !nonzero, region);
    } else if (term.op == Op::convert && (term.type == Type::boolean || is_flag(0))) {
      assume(term.operands[0], nonzero, region);
    } else if ((term.op == Op::bit_and || term.op == Op::bit_or) && is_flag(0) && is_flag(1)) {
      // Where either operand alone can decide, the region is a union, and in general not a box.
      const bool both = nonzero == (term.op == Op::bit_and);
      const bool first_is_fixed = values_[term.operands[0]].range.is_point();
      const bool second_is_fixed = values_[term.operands[1]].range.is_point();
      if (both || second_is_fixed) assume(term.operands[0], nonzero, region);
      if (both || first_is_fixed) assume(term.operands[1], nonzero, region);
      if (!both && !first_is_fixed && !second_is_fixed) region.certain = false;
    } else if (is_comparison(term.op) && operands_ordered(term)) {
      compare(term.op, values_[term.operands[0]].form - values_[term.operands[1]].form, nonzero,
              region);
    } else {
      compare(Op::not_equal, values_[t].form, nonzero, region);
    }
  }

  // Assumes that `gap op 0` is true, or false.
  static void compare(Op op, const Affine& gap, bool holds, Region& region) {
    Interval allowed = gap.over(region.domain);
    if (op == Op::less || op == Op::less_equal) {
      const Wide last_true = op == Op::less ? -1 : 0;
      allowed = allowed.meet(holds ? Interval{allowed.lo, last_true}
                                   : Interval{last_true + 1, allowed.hi});
    } else if (holds == (op == Op::equal)) {
      allowed = allowed.meet({0, 0});
    } else if (allowed.lo == 0) {
      allowed.lo = 1;
    } else if (allowed.hi == 0) {
      allowed.hi = -1;
    } else if (allowed.contains(0)) {
      region.certain = false;
    }
    region.possible = !allowed.empty() && narrow(gap, allowed, region.domain);
    if (region.possible && !allowed.contains(gap.over(region.domain))) region.certain = false;
  }

  const std::vector<Term>& terms_;
  std::vector<Estimate> values_;
};

void tighten(Reach& reach) {
  for (Estimate& index : reach.indices) {
    if (!reach.possible) return;
    index.range = index.range.meet(index.form.over(reach.domain));
    reach.possible = !index.range.empty();
  }
}

}  // namespace

bool Reach::exact() const {
  return possible && certain &&
         std::ranges::all_of(indices, [](const Estimate& index) { return index.form.exact(); });
}

Reach Reach::restricted(const Box3& chunk) const {
  Reach part = *this;
  for (std::size_t s = 0; s < launch_symbols; ++s) {
    part.domain[s] = domain[s].meet(span_of(chunk, s));
    if (part.domain[s].empty()) part.possible = false;
  }
  tighten(part);
  return part;
}

Box3 Reach::box(const Extent3& extent) const {
  if (!possible) return {};
  Box3 result;
  for (int d = 0; d < 3; ++d) {
    const Interval inside = indices[static_cast<std::size_t>(d)].range.meet({0, extent[d] - 1});
    if (inside.empty()) return {};
    result.lo[d] = static_cast<Index>(inside.lo);
    result.hi[d] = static_cast<Index>(inside.hi) + 1;
  }
  return result;
}

std::vector<Reach> Instance::evaluate(const Box3& iterations) const {
  const AccessPlan& plan = *kernel->accesses;
  std::vector<Region> regions(plan.scopes.size());
  for (std::size_t s = 0; s < launch_symbols; ++s) regions[0].domain[s] = span_of(iterations, s);
  const Values values(*this, regions[0].domain);
  for (std::size_t s = 1; s < regions.size(); ++s) {
    regions[s] = values.entered(regions[plan.scopes[s].parent], plan.scopes[s]);
  }

  std::vector<Reach> reaches;
  reaches.reserve(plan.accesses.size());
  for (const AccessPlan::Access& planned : plan.accesses) {
    const auto& [first, second, third] = planned.indices;
    reaches.push_back({regions[planned.scope], {values[first], values[second], values[third]}});
    tighten(reaches.back());
  }
  return reaches;
}

}  // namespace hetra::detail
