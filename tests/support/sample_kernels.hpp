// Bodies of portable kernels that between them use every form of the language.
#pragma once

#include <hetra/k.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace hetra::test::samples {

inline constexpr auto saxpy = [](auto i, auto a, auto x, auto y) { y[i] += a * x[i]; };

inline constexpr auto spmv = [](auto row, auto start, auto col, auto val, auto x, auto y) {
  y[row] = k::sum(start[row], start[row + 1], [&](auto j) { return val[j] * x[col[j]]; });
};

inline constexpr auto box_sum = [](auto row, auto col, auto a, auto b) {
  auto total = k::var(row, 0.0);
  k::loop(row, row + 2, [&](auto r) { total += a(r, col) + a(r, col + 1); });
  b(row, col) = total;
};

inline constexpr auto halve = [](auto i, auto times, auto y) {
  auto value = y[i];
  k::loop(0, times, [&](auto) { value = k::select(value > 1.0, value * 0.5, value); });
  k::when(i % 2 == 0, [&] { y[i] = value; });
};

// Adds to each element, so that an iteration that runs twice shows.
inline constexpr auto number_2d = [](auto i, auto j, auto a) { a(i, j) += i * a.extent(1) + j; };

inline constexpr auto number_3d = [](auto i, auto j, auto l, auto a) {
  a(i, j, l) += (i * a.extent(1) + j) * a.extent(2) + l + a.size();
};

inline constexpr auto add_up = [](auto i, auto y, auto total) { total[0] += y[i]; };

inline constexpr auto histogram = [](auto i, auto j, auto l, auto data, auto bins) {
  bins(data(i, j, l) & 1, (data(i, j, l) >> 1) & 3) += 1;
};

// With the same buffer for `from` and `to`, the second load must see the first store.
inline constexpr auto write_twice = [](auto i, auto from, auto to) {
  to[i] = from[i] + 1;
  to[i] = from[i] * 2;
};

// Stores the values along row i.
void put(const auto& out, const auto& i, const auto&... values) {
  int column = 0;
  ((out(i, column++) = values), ...);
}

// `x` and `y` hold any values that cannot overflow a signed int or long, and y is never zero.
inline constexpr auto integer_operators = [](auto i, auto s, auto x, auto y, auto out) {
  using T = typename decltype(x)::value_type;
  const auto a = x[i];
  const auto b = y[i];
  const auto count = k::cast<int>(i % 31);
  auto c = a;
  put(out, i, a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << count, a >> count, -a,
      +a, ~(a + b), !a, a == b, a != b, (a < b), a <= b, (a > b), a >= b, k::min(a, b),
      k::max(a, s), k::clamp(a, T{0}, T{1}), k::abs(a), k::select(a, b, s), a - (b - s), -(-a),
      a + 1U, k::cast<std::int8_t>(a), k::cast<std::uint8_t>(a), k::cast<std::int16_t>(a),
      k::cast<std::uint16_t>(a), k::cast<std::int32_t>(a), k::cast<std::uint32_t>(a),
      k::cast<bool>(a), k::cast<float>(a) > 100.5F, k::cast<double>(a) < -3);
  c += b;
  c ^= s;
  out(i, 37) = c;
};

inline constexpr auto compound_operators = [](auto i, auto x, auto out) {
  auto a = x[i];
  int column = 0;
  const auto keep = [&](auto value) { out(i, column++) = value; };
  keep(a += 300);
  keep(a -= i);
  keep(a /= 3);
  keep(a *= 0.75);
  keep(a %= 1000);
  keep(a <<= 3);
  keep(a >>= 1);
  keep(a |= 0x11);
  keep(a &= 0x3F7);
  keep(a ^= i);
  keep(a++);
  keep(++a);
  keep(a--);
  keep(--a);
};

// `x` lies in (0, 1), and `y` is any number but zero.
inline constexpr auto real_functions = [](auto i, auto x, auto y, auto out) {
  using T = typename decltype(x)::value_type;
  const auto a = x[i];
  const auto b = y[i];
  const auto nan = k::sqrt(-a);
  const auto infinity = b / (a * 0);
  put(out, i, a + b, a - b, a * b, a / b, -a, a < b, a >= b, a == b, !a, k::sqrt(a), k::rsqrt(a),
      k::cbrt(b), k::exp(b), k::exp2(b), k::expm1(a), k::log(a), k::log2(a), k::log10(a),
      k::log1p(a), k::sin(b), k::cos(b), k::tan(a), k::asin(a), k::acos(a), k::atan(b), k::sinh(b),
      k::cosh(b), k::tanh(b), k::asinh(b), k::acosh(a + 2), k::atanh(a), k::erf(b), k::erfc(a),
      k::tgamma(a), k::floor(b), k::ceil(b), k::round(k::floor(b) + T{0.5}), k::trunc(b),
      k::rint(k::floor(b) + T{0.5}), k::pow(a, b), k::atan2(a, b), k::hypot(a, b), k::fmod(b, a),
      k::copysign(a, b), k::fmin(nan, b), k::fmax(a, b), k::fma(a, b, a), k::abs(b), k::min(a, b),
      k::max(a, b), k::min(nan, b), k::max(a, nan), k::clamp(b, -a, a), k::isnan(nan), k::isnan(b),
      k::isinf(infinity), k::isfinite(infinity), k::isfinite(b), k::signbit(b), nan != k::sqrt(-a),
      k::cast<int>(b), k::cast<std::uint8_t>(a * 200), k::cast<float>(b), k::cast<bool>(a),
      k::real(b), k::imag(b), k::conj(b), k::norm(b), k::arg(b));
};

inline constexpr auto complex_functions = [](auto i, auto s, auto x, auto y, auto out) {
  using Z = typename decltype(x)::value_type;
  const auto a = x[i];
  const auto b = y[i];
  const auto r = k::real(b);
  auto c = a;
  c *= 2;
  c += b;
  c /= s;
  c -= r;
  c *= c;
  put(out, i, a + b, a - b, a * b, a / b, a + r, r + a, a - r, r - a, a * r, r * a, a / r, r / a,
      -a, +a, c, a * Z(0, 1), k::conj(a), k::norm(a), k::abs(a), k::arg(a), k::imag(a), k::exp(a),
      k::log(a), k::polar(k::abs(r), a.imag()), k::complex(r, a.real()), k::select(r > 0, a, b),
      k::select(
          r > 0, [&] { return s; }, r),
      k::select(a == x[i], s, b), k::select(a != b, s, b),
      k::cast<Z>(k::cast<std::complex<float>>(a)));
};

template <class T>
inline constexpr auto constants = [](auto i, auto out) {
  using Limits = std::numeric_limits<T>;
  put(out, i, Limits::lowest(), Limits::min(), Limits::max(), Limits::denorm_min(),
      Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), -T{}, static_cast<T>(0.1),
      static_cast<T>(1e9), static_cast<T>(1e9 / 3));
};

auto collatz_steps(auto n) {
  auto steps = k::var(n, 0);
  k::loop_while([&] { return k::all(n != 1, steps < 50); },
                [&] {
                  k::when(n % 2 == 0, [&] { n /= 2; }, [&] { n = 3 * n + 1; });
                  ++steps;
                });
  return steps;
}

inline constexpr auto control_flow = [](auto i, auto n, auto x, auto out) {
  const auto last = x.size() - 1;
  auto bound = k::var(i, 3);
  auto rounds = k::var(i, 0);
  k::loop(0, bound, [&](auto j) {  // neither of these changes the loop
    ++bound;
    j += 2;
    rounds += j;
  });
  put(out, i, collatz_steps(i + 1), rounds,
      k::select(
          i > 0, [&] { return x[i - 1]; }, -1),
      k::select(
          i < last, [&] { return x[i + 1]; }, [&] { return x[0]; }),
      k::all(
          i > 0, [&] { return x[i - 1] > 0; }, i % 3),
      k::any(i == last, [&] { return x[i + 1] > 0; }), k::any(i < 2, i > 9, false),
      k::sum(0, i, [&](auto j) { return k::sum(j, i, [&](auto l) { return x[l] > x[j]; }); }),
      k::sum(0, 3, [&](auto j) { return x[j] * j; }), k::sum(i, 4, [](auto) { return 2; }));
  k::for_each(10, 10 + n, [&](auto j) { out(i, j) = j * x[i]; });
};

inline constexpr auto value_semantics = [](auto i, auto a) {
  auto old = a(i, 0);
  auto&& reference = a(i, 0);
  a(i, 0) += 5;
  a(i, 1) = old * 100 + reference;
  reference = a(i, 2)++;
  std::swap(a(i, 3), a(i, 4));

  std::array<decltype(old), 3> sorted{a(i, 5), a(i, 6), a(i, 7)};
  for (const std::size_t at : {0U, 1U, 0U}) {
    k::when(sorted[at + 1] < sorted[at], [&] { std::swap(sorted[at], sorted[at + 1]); });
  }
  k::loop(0U, 3U, [&](auto at) { a(i, 5 + at) = sorted[at]; });
};

}  // namespace hetra::test::samples
