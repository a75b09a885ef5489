// The accuracy of sums, their bits, and reductions whose body does not match.
#include <cmath>
#include <complex>
#include <random>
#include <set>

#include "runtime/support/everywhere.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr Kernel sum_constant{"sum constant",
                              [](auto /*i*/, auto term, auto total) { total[0] += term; }};
constexpr Kernel sum_elements{"sum elements", [](auto i, auto x, auto total) { total[0] += x[i]; }};
constexpr Kernel sum_into_bins{"sum into bins",
                               [](auto i, auto x, auto bins) { bins[i % 3] += x[i]; }};

// Pairwise summation of n equal floats is wrong by at most log2(n) roundings.
void check_pairwise(double found, Index terms, float term) {
  const double exact = static_cast<double>(terms) * term;
  CHECK(std::abs(found / exact - 1) < std::log2(terms) * 0x1p-24);
}

TEST_CASE("a long sum of floats has the error of pairwise summation", "[everywhere][lengthy]") {
  const Index n = is_on_cuda_double() ? 300'000 : 20'000'000;
  const float term = GENERATE(1.0F, 0.1F);
  for (const Config& config : configs_under_test()) {
    CAPTURE(config.devices, config.cpus, term);
    Runtime rt(config);
    float total = 0;
    rt.parallel_for(n, sum_constant, term, reduce(rt.wrap(&total, 1), plus));

    // One bin takes all terms, of an array that fits local memory and of one that does not.
    constexpr Kernel hot_bin{"hot bin", [](auto i, auto value, auto bins) {
                               bins[k::min(i, 1)] = bins[k::min(i, 1)] + value - 0.0F;
                             }};
    std::vector<float> few(4);
    std::vector<float> many(300'000);
    rt.parallel_for(n + 1, hot_bin, term, reduce(rt.wrap(few), plus));
    rt.parallel_for(n + 1, hot_bin, term, reduce(rt.wrap(many), plus));

    constexpr Kernel inner{"inner sum", [](auto i, auto count, auto value, auto y) {
                             y[i] = k::sum(0, count, [&](auto /*j*/) { return value; });
                           }};
    float inner_total = 0;
    rt.parallel_for(1, inner, n, term, out(rt.wrap(&inner_total, 1)));
    rt.wait();
    for (const float found : {total, few[1], many[1], inner_total}) check_pairwise(found, n, term);
  }
}

TEST_CASE("a compensated sum keeps infinities, and complex parts apart", "[everywhere]") {
  for (const Config& config : configs_under_test()) {
    Runtime rt(config);
    std::vector<float> x(30'000, 1);
    x[301] = INFINITY;
    float total = 0;
    std::vector<float> bins(3);
    const std::vector<std::complex<double>> z(30'000, {1, -2});
    std::vector<std::complex<double>> complex_bins(3);
    rt.parallel_for(x.size(), sum_elements, in(rt.wrap(x)), reduce(rt.wrap(&total, 1), plus));
    rt.parallel_for(x.size(), sum_into_bins, in(rt.wrap(x)), reduce(rt.wrap(bins), plus));
    rt.parallel_for(z.size(), sum_into_bins, in(rt.wrap(z)), reduce(rt.wrap(complex_bins), plus));
    rt.wait();
    CHECK(total == INFINITY);
    CHECK(bins == std::vector<float>{10'000, INFINITY, 10'000});
    CHECK(complex_bins == std::vector<std::complex<double>>(3, {10'000, -20'000}));
  }
}

std::vector<double> mixed_magnitudes(std::size_t count) {
  std::mt19937 random(5);
  std::vector<double> values(count);
  for (double& value : values)
    value = std::ldexp(std::normal_distribution()(random), static_cast<int>(random() % 160) - 80);
  return values;
}

TEST_CASE("a sum on the CPU has the same bits on any number of cores") {
  const std::vector<double> x = mixed_magnitudes(200'001);
  std::set<std::vector<double>> results;
  for (const int cores : {1, 2, 3, 7, 7}) {
    Runtime rt = runtime_with(cores);
    std::vector<double> sums(5);
    const auto all = rt.wrap(sums);
    rt.parallel_for(x.size(), sum_elements, in(rt.wrap(x)), reduce(all.slice(0, 1), plus));
    rt.parallel_for(x.size(), sum_into_bins, in(rt.wrap(x)), reduce(all.slice(1, 4), plus));
    for (const double term : std::span(x).first(2000))
      rt.submit("add", [term](auto total) { total[0] += term; }, reduce(all.slice(4, 5), plus));
    rt.wait();
    results.insert(sums);
  }
  CHECK(results.size() == 1);
}

TEST_CASE("tasks' contributions to a sum are rounded once") {
  Runtime rt = runtime_with(3);
  double total = 1;
  for (const double term : {1e200, 1e100, 0x1p-53, -1e200, 0x1p-200, -1e100})
    rt.submit("add", [term](auto sum) { sum[0] += term; }, reduce(rt.wrap(&total, 1), plus));
  rt.wait();
  CHECK(total == 1 + 0x1p-52);
}

TEST_CASE("a sum across ranks has the error of pairwise summation", "[ranks]") {
  for (const int ranks : rank_counts()) {
    for (const std::string& result : on_ranks({.ranks = ranks}, [](Runtime& rt) {
           constexpr Index n = 3'000'000;
           float total = 0;
           rt.parallel_for(n, sum_constant, 0.1F, reduce(rt.wrap(&total, 1), plus),
                           on(blocks(Extent{n}, rt.ranks())));
           rt.wait();
           return std::to_string(total);
         }))
      check_pairwise(std::stod(result), 3'000'000, 0.1F);
  }
}

template <class T = double>
std::string refusal_of(const auto& body, const auto& operation) {
  Runtime rt = runtime_with(1);
  std::vector<T> x(8, 1);
  std::vector<T> totals(8);
  try {
    rt.parallel_for(8, Kernel{"k", body}, inout(rt.wrap(x)), reduce(rt.wrap(totals), operation));
  } catch (const UsageError& error) {
    return error.what();
  }
  rt.wait();
  return "";
}

TEST_CASE("a body that provably does not match its reduction is refused") {
  const auto largest = [](auto i, auto x, auto t) { t[0] = k::max(t[0], x[i]); };
  const auto guarded = [](auto i, auto x, auto t) { k::when(x[i] > t[0], [&] { t[0] = x[i]; }); };
  const auto selected = [](auto i, auto x, auto t) { t[0] = k::select(x[i] < t[0], x[i], t[0]); };
  const auto in_loop = [](auto i, auto x, auto t) {
    auto total = t[1];
    k::loop(0, i, [&](auto /*j*/) { total -= x[i]; });
    t[1] = total;
  };
  CHECK_THAT(refusal_of(largest, plus),
             contains("argument 2 is reduced with plus, but the body takes a maximum"));
  CHECK_THAT(refusal_of(guarded, minimum), contains("takes a maximum"));
  CHECK_THAT(refusal_of(selected, maximum), contains("takes a minimum"));
  CHECK_THAT(refusal_of(in_loop, multiplies), contains("adds to it"));
  CHECK_THAT(refusal_of([](auto i, auto x, auto t) { t[0] = 0.9 * t[0] + x[i]; }, plus),
             contains("multiplies it"));
  CHECK_THAT(refusal_of([](auto i, auto x, auto t) { t[0] = x[i]; }, maximum),
             contains("assigns to it"));
  CHECK_THAT(refusal_of<int>([](auto i, auto x, auto t) { x[i] = t[0]++; }, plus),
             contains("k::atomic_add"));
  CHECK_THAT(refusal_of([](auto i, auto x, auto t) { t[0] = x[i] - t[0]; }, plus),
             contains("multiplies it"));
  const auto both_ends = [](auto i, auto x, auto t) {
    t[0] = k::max(t[0], x[i]);
    t[1] = k::min(t[1], x[i]);
  };
  CHECK_THAT(refusal_of(both_ends, maximum), contains("takes a minimum"));
  const auto capped = [](auto i, auto x, auto t) { k::when(t[0] < 100, [&] { t[0] += x[i]; }); };
  CHECK_THAT(refusal_of(capped, plus), contains("reduced with plus"));

  CHECK(refusal_of(largest, maximum).empty());
  CHECK(refusal_of(guarded, maximum).empty());
  CHECK(refusal_of(selected, minimum).empty());
  CHECK(refusal_of(in_loop, plus).empty());
  CHECK(refusal_of([](auto i, auto x, auto t) { t[0] += t[0] * x[i]; }, multiplies).empty());
  CHECK(refusal_of([](auto i, auto x, auto t) { t[0] = -k::min(-t[0], -x[i]); }, maximum).empty());
  CHECK(refusal_of([](auto i, auto x, auto t) { t[0] = k::min(k::max(t[0], x[i]), 9); }, maximum)
            .empty());
  CHECK(refusal_of([](auto i, auto x, auto t) { t[i] = k::max(t[i], x[i]); }, plus).empty());
  CHECK(refusal_of([](auto i, auto x, auto t) { k::when(i == 3, [&] { t[0] = x[i]; }); }, plus)
            .empty());
  CHECK(refusal_of<unsigned>([](auto i, auto x, auto t) { t[0] |= x[i]; }, maximum).empty());
}

TEST_CASE("writing a sum's own value into it drops what rounding had left over") {
  Runtime rt = runtime_with(2);
  const auto total = rt.buffer<double>(1);
  const auto add = [&](double term) {
    rt.submit("add", [term](auto t) { t[0] += term; }, reduce(total, plus));
  };
  add(1e16);
  add(1);
  rt.fill(total, 1e16);
  add(-1e16);
  CHECK(rt.host_view(in(total))[0] == 0);
}

TEST_CASE("a checked sum is as accurate as any other") {
  Runtime rt = runtime_with(1, 0, {.check = true});
  const auto total = rt.buffer<float>(1);
  rt.parallel_for(50'000, sum_constant, 0.1F, reduce(total, plus));
  check_pairwise(rt.host_view(in(total))[0], 50'000, 0.1F);
}

TEST_CASE("a new buffer starts at the identity of its first reduction") {
  Runtime rt = runtime_with(2, 1, {.check = GENERATE(false, true)});
  const auto least = rt.buffer<int>(2);
  for (const int at : {0, 1})
    rt.parallel_for(100, Kernel{"least", [](auto i, auto m) { m[0] = k::min(m[0], i + 7); }},
                    reduce(least.slice(at, at + 1), minimum));
  CHECK(std::ranges::count(rt.host_view(in(least)), 7) == 2);
}

TEST_CASE("a sum cannot start its copies from anything but zero") {
  Runtime rt = runtime_with(1);
  CHECK_THROWS_WITH(reduce(rt.buffer<int>(1), plus, 5), contains("identity of plus is 0"));
}

}  // namespace
}  // namespace hetra::test
