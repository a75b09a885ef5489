// When the program has its memory again, and what a task that leaves some unwritten leaves there.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include "runtime/support/everywhere.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

constexpr Kernel add_one{"add one", [](auto i, auto y) { y[i] += 1; }};
constexpr Kernel add_other{"add other", [](auto i, auto x, auto y) { y[i] += x[i]; }};

TEST_CASE("get() hands back the wrapped memory that the launch used", "[everywhere]") {
  for (const Config& config : configs_under_test()) {
    std::vector<int> x(3000, 1);
    std::vector<int> y(3000);
    Runtime rt(config);
    rt.parallel_for(y.size(), add_other, in(rt.wrap(x)), inout(rt.wrap(y))).get();
    CHECK(y == std::vector(3000, 1));
    std::ranges::fill(x, 10);
    y[2999] = 1;
    rt.submit(
          "parent",
          [&](const Buffer<const int>& from, const Buffer<int>& to) {
            rt.parallel_for(to.size(), add_other, in(from), inout(to));
          },
          weak(in(rt.wrap(x))), weak(inout(rt.wrap(y))))
        .get();
    CHECK(y == std::vector(3000, 11));
  }
}

TEST_CASE("what a task or view leaves of its out() keeps its value", "[everywhere]") {
  for (const Config& config : configs_under_test()) {
    Runtime rt(config);
    const auto b = rt.buffer<int>(3000);
    rt.fill(b, 1);
    rt.submit("edge", [](auto v) { v[0] = 1; }, out(b));
    rt.parallel_for(b.size(), add_one, inout(b));
    rt.host_view(out(b))[5] = 2;
    CHECK(std::ranges::count(rt.host_view(in(b)), 2) == 3000);
  }
}

TEST_CASE("overwrite() saves the copy that out() makes") {
  Runtime rt = runtime_with(1, 1);
  const auto b = rt.buffer<int>(1000);
  const auto bytes_sent_for = [&](const Access<int>& access) {
    rt.parallel_for(1000, Kernel{"clear", [](auto i, auto v) { v[i] = 0; }}, out(b), on("cuda"))
        .get();
    const auto before = rt.usage().back().bytes_sent;
    rt.submit("all", [](auto v) { std::ranges::fill(v, 3); }, access).get();
    return rt.usage().back().bytes_sent - before;
  };
  CHECK(bytes_sent_for(overwrite(b)) == 0);
  CHECK(bytes_sent_for(out(b)) == 4000);
}

TEST_CASE("--check verifies overwrite()") {
  Runtime rt = runtime_with(1, 0, {.check = true});
  const auto b = rt.buffer<float>(Extent{4, 6});
  const auto fill_but = [](const View<float, 2>& v, Index last) {
    for (Index at = 0; at < last; ++at) v(at / 6, at % 6) = 0;
  };
  rt.submit("whole", fill_but, overwrite(b), 24);
  rt.wait();
  rt.submit("short", fill_but, overwrite(b), 23);
  CHECK_THROWS_WITH(rt.wait(), contains("short") && contains("leaves element (3, 5)"));
  fill_but(rt.host_view(overwrite(b)), 7);
  CHECK_THROWS_WITH(rt.wait(), contains("host view") && contains("leaves element (1, 1)"));
  rt.parallel_for(
      b.extent(),
      Kernel{"odd", [](auto i, auto j, auto v) { k::when(j % 2 == 1, [&] { v(i, j) = 1; }); }},
      overwrite(b, halo(0)));
  CHECK_THROWS_WITH(rt.wait(), contains("leaves element (0, 0)"));
}

// Looks at the values at the moment when a vector would be freed.
struct Watched {
  ~Watched() { least_at_end = std::ranges::min(values); }
  int& least_at_end;
  std::vector<int> values = std::vector(50'000, 0);
};

TEST_CASE("tasks end before an exception frees the memory that they use") {
  Runtime rt = runtime_with(2, GENERATE(0, 2), {.split = "static"});
  int least = -1;
  const auto submit_all = [&](std::vector<int>& values) {
    for (int round = 0; round < 20; ++round)
      rt.parallel_for(values.size(), add_one, inout(rt.wrap(values)));
  };
  const auto by_usage_error = [&] {
    Watched y{least};
    submit_all(y.values);
    rt.parallel_for(y.values.size() + 1, add_one, inout(rt.wrap(y.values)));
  };
  const auto by_library_error = [&] {
    Watched y{least};
    submit_all(y.values);
    throw FileError("no such file");
  };
  const auto by_own_exception = [&] {
    Watched y{least};
    const auto handle = rt.wrap(y.values);
    submit_all(y.values);
    throw std::domain_error("own");
  };
  const auto behind_view = [&] {
    Watched y{least};
    const auto view = rt.host_view(inout(rt.wrap(y.values)));
    submit_all(y.values);
    rt.wait();
  };
  for (const auto& scope : std::vector<std::function<void()>>{by_usage_error, by_library_error,
                                                              by_own_exception, behind_view}) {
    CHECK_THROWS(scope());
    CHECK(std::exchange(least, -1) == 20);
    CHECK_THROWS(rt.submit("in a task", scope).get());
    CHECK(std::exchange(least, -1) == 20);
    CHECK_THROWS(rt.wait());
  }
}

void check_on_ranks(const std::function<std::string(Runtime&)>& program) {
  for (const int ranks : rank_counts(2)) {
    for (const std::string& result : on_ranks({.ranks = ranks}, program)) CHECK(result == "right");
  }
}

TEST_CASE("ranks that distribute nothing each get their own result", "[ranks]") {
  check_on_ranks([](Runtime& rt) {
    constexpr Kernel add_up{"add up", [](auto i, auto x, auto total) { total[0] += x[i]; }};
    const std::vector<double> x(1000 + rt.rank(), 1.0 + rt.rank());
    double sum = 0;
    for (int round = 0; round <= rt.rank(); ++round) {
      sum = 0;
      rt.parallel_for(x.size(), add_up, in(rt.wrap(x)), reduce(rt.wrap(&sum, 1), plus)).get();
      rt.wait();
    }
    return rt.all_gather(sum)[1] == 2002 && sum == x[0] * static_cast<double>(x.size()) ? "right"
                                                                                        : "wrong";
  });
}

TEST_CASE("ranks that distribute may differ in a reduction only by rounding", "[ranks]") {
  check_on_ranks([](Runtime& rt) -> std::string {
    rt.distribute(rt.buffer<int>(8), blocks(Extent{8}, rt.ranks()));
    double sum = 0;
    const auto add = [&](double term) {
      rt.submit("add", [term](auto total) { total[0] += term; }, reduce(rt.wrap(&sum, 1), plus));
      rt.wait();
    };
    add(1 + rt.rank() * 1e-15);
    if (sum != 1) return "not rank 0's bits";
    try {
      add(1 + rt.rank() * 1e-3);
    } catch (const RankError& error) {
      return std::string(error.what()).find("the ranks disagree") != std::string::npos
                 ? "right"
                 : error.what();
    }
    return "no error";
  });
}

TEST_CASE("ranks have wrapped memory back after get(), and before an error frees it", "[ranks]") {
  check_on_ranks([](Runtime& rt) {
    const auto ones = rt.buffer<int>(50'000);
    rt.distribute(ones, blocks(ones.extent(), rt.ranks()));
    rt.fill(ones, 1);
    int least = 0;
    try {
      Watched y{least};
      rt.parallel_for(ones.size(), add_other, in(ones), inout(rt.wrap(y.values))).get();
      if (std::ranges::min(y.values) != 1) return "stale";
      rt.parallel_for(ones.size(), add_other, in(ones), inout(rt.wrap(y.values)));
      rt.parallel_for(ones.size() + 1, add_one, inout(ones));
    } catch (const UsageError&) {
      rt.wait();
    }
    return least == 2 ? "right" : "freed too soon";
  });
}

}  // namespace
}  // namespace hetra::test
