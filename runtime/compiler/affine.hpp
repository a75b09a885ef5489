// Intervals, and affine functions of the indices of a launch and of its inner loops.
#pragma once

#include <hetra/box.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>

namespace hetra::detail {

// Holds the true result of any operation on 64-bit integers, so that wrap-around can be seen.
__extension__ using Wide = __int128;

constexpr Wide magnitude(Wide value) { return value < 0 ? -value : value; }

constexpr Wide floor_divide(Wide a, Wide positive) {
  if (positive == 1) return a;
  return (a >= 0 ? a : a - positive + 1) / positive;
}

// Both ends are included.
struct Interval {
  Wide lo = 0;
  Wide hi = 0;

  static constexpr Interval point(Wide value) { return {value, value}; }
  static constexpr Interval around(std::initializer_list<Wide> values) {
    return {std::min(values), std::max(values)};
  }

  constexpr bool empty() const { return hi < lo; }
  constexpr bool is_point() const { return lo == hi; }
  constexpr Wide size() const { return hi - lo + 1; }
  constexpr bool contains(Wide value) const { return lo <= value && value <= hi; }
  constexpr bool contains(const Interval& other) const { return lo <= other.lo && other.hi <= hi; }

  constexpr Interval operator+(const Interval& b) const { return {lo + b.lo, hi + b.hi}; }
  constexpr Interval operator-(const Interval& b) const { return {lo - b.hi, hi - b.lo}; }
  constexpr Interval operator*(Wide by) const {
    return by < 0 ? Interval{hi * by, lo * by} : Interval{lo * by, hi * by};
  }
  constexpr Interval meet(const Interval& b) const {
    return {std::max(lo, b.lo), std::min(hi, b.hi)};
  }
  constexpr Interval join(const Interval& b) const {
    return {std::min(lo, b.lo), std::max(hi, b.hi)};
  }

  // The x for which factor * x lies in this interval.
  constexpr Interval divided(Wide factor) const {
    const Interval scaled = factor < 0 ? *this * -1 : *this;
    return {-floor_divide(-scaled.lo, magnitude(factor)),
            floor_divide(scaled.hi, magnitude(factor))};
  }

  friend constexpr bool operator==(const Interval&, const Interval&) = default;
};

// The first three symbols are the launch's indices, padded. The others count the iterations of the
// counted loops around an access from zero, outermost first; a deeper counter is only an interval.
inline constexpr std::size_t launch_symbols = 3;
inline constexpr std::size_t symbols = 6;

using Domain = std::array<Interval, symbols>;

// The sum of each symbol times its factor, plus some number in `rest`.
struct Affine {
  std::array<Wide, symbols> factors{};
  Interval rest;

  constexpr bool exact() const { return rest.is_point(); }

  constexpr Interval over(const Domain& domain) const {
    Interval range = rest;
    for (std::size_t s = 0; s < symbols; ++s) {
      if (factors[s] != 0) range = range + domain[s] * factors[s];
    }
    return range;
  }

  constexpr Affine operator+(Affine b) const {
    for (std::size_t s = 0; s < symbols; ++s) b.factors[s] += factors[s];
    b.rest = b.rest + rest;
    return b;
  }
  constexpr Affine operator*(Wide by) const {
    Affine result{factors, rest * by};
    for (Wide& factor : result.factors) factor *= by;
    return result;
  }
  constexpr Affine operator-(const Affine& b) const { return *this + b * -1; }
};

// Shrinks `domain` towards the points where `form` can lie in `target`. False if there are none.
constexpr bool narrow(const Affine& form, const Interval& target, Domain& domain) {
  const Interval total = form.over(domain);
  for (std::size_t s = 0; s < symbols; ++s) {
    if (form.factors[s] == 0) continue;
    const Interval own = domain[s] * form.factors[s];
    const Interval others{total.lo - own.lo, total.hi - own.hi};
    domain[s] = domain[s].meet((target - others).divided(form.factors[s]));
    if (domain[s].empty()) return false;
  }
  return !total.meet(target).empty();
}

}  // namespace hetra::detail
