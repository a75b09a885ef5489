// Each pass and nested form against the native instantiation: alone on a kernel that it must
// rewrite, and together on random ones.
#include <cstdlib>
#include <string>

#include "devices/codegen/comparison.hpp"
#include "devices/codegen/random_iteration.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using detail::Recipe;

int digit(int at) {
  return static_cast<int>(static_cast<unsigned>(at + 1) * 2654435761U >> 16) % 19 - 9;
}

Trial with_passes(const std::string& passes) {
  return {.specialisation = {.small = true, .recipe = Recipe::parse(passes)},
          .needs_every_pass = true};
}

Trial summing(const std::string& passes, Index elements) {
  Trial trial = with_passes(passes);
  trial.specialisation.reductions = {{ir::Combine::add, elements}};
  trial.private_copies = 3;
  return trial;
}

// A third of the rows are empty, a few are long, and one holds half of all the entries.
Array<const int> uneven_starts(int rows) {
  const auto length = [](int row) { return row % 3 == 0 ? 0 : row % 97 == 1 ? 70 : row % 4; };
  int half = 0;
  for (int row = 0; row < rows; ++row) half += length(row);
  return {rows + 1, [&, start = 0](int row) mutable {
            return std::exchange(start, start + length(row) + (row == rows / 2 ? half : 0));
          }};
}

constexpr auto transposed = [](auto i, auto j, auto a, auto b) { b(i, j) = a(j, i); };
constexpr auto by_columns = [](auto i, auto j, auto a, auto b) { b(j, i) += a(j, i) * i; };
constexpr auto five_points = [](auto i, auto j, auto u, auto v) {
  v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1);
};
constexpr auto matrix_product = [](auto i, auto j, auto a, auto b, auto c) {
  c(i, j) = k::sum(0, a.extent(1), [&](auto l) { return a(i, l) * b(l, j); });
};
constexpr auto row_sums = [](auto i, auto a, auto x, auto y) {
  y[i] = k::sum(0, x.size(), [&](auto j) { return a(i, j) * x[j]; });
};

TEST_CASE("indices map to items in any order and shape") {
  const std::string passes = GENERATE("coalesce=on", "group=32,collapse=on",
                                      "group=32,collapse=off,coalesce=on", "narrow=on");
  CAPTURE(passes);
  compare(with_passes(passes), Box<2>{{1, 2}, {23, 41}}, by_columns,
          Array<const int, 2>({42, 24}, digit), Array<int, 2>({42, 24}, digit));
}

TEST_CASE("an item runs several iterations at once") {
  const std::string passes = GENERATE("vector=4", "outputs=4", "vector=2,outputs=2,group=16");
  CAPTURE(passes);
  compare(with_passes(passes), Box<2>{{1, 1}, {12, 38}}, five_points,
          Array<const float, 2>({13, 39}, digit), Array<float, 2>({13, 39}));
  compare(with_passes(passes), Box<2>{{1, 1}, {11, 38}}, transposed,
          Array<const int, 2>({38, 11}, digit), Array<int, 2>({11, 38}));
  compare(with_passes(passes), Box<1>{3, 40}, samples::halve, 10,
          Array<double>(41, [](int at) { return at * at; }));
}

TEST_CASE("lanes find their indices by real arithmetic") {
  const auto look_up = [](auto i, auto x, auto table, auto y) {
    y[i] = table[k::cast<int>(x[i] * 0.5 + 5)];
  };
  compare(with_passes("vector=8"), Box<1>{3, 40}, look_up, Array<const double>(40, digit),
          Array<const int>(10, digit), Array<int>(40));
}

TEST_CASE("lanes that have left a loop keep what is used after it") {
  const auto doublings = [](auto i, auto x, auto y) {
    auto growing = x[i];
    auto total = k::var(i, 0.0);
    k::loop_while([&] { return k::abs(growing) < 100; },
                  [&] {
                    total += growing;
                    growing = 3 * growing + 0.25;
                  });
    y[i] = total;
  };
  compare(with_passes("vector=8,unroll=2"), Box<1>{0, 35}, doublings,
          Array<const double>(35, digit), Array<double>(35));
}

TEST_CASE("each lane keeps its own count of a masked loop's trips") {
  const auto counted = [](auto i, auto x, auto y) {
    auto growing = x[i];
    auto left = k::var(i, 5);
    auto large = k::var(i, 0);
    k::loop_while([&] { return k::all(left > 0, k::abs(growing) < 60); },
                  [&] {
                    left -= 1;
                    growing = 2 * growing + left + large;
                    k::when(growing > 10, [&] { large += 1; });
                  });
    y[i] = growing + 1000 * left + 10'000 * large;
  };
  compare(with_passes(GENERATE("vector=4,unroll=2,outputs=2", "outputs=4")), Box<1>{0, 35}, counted,
          Array<const double>(35, digit), Array<double>(35));
}

TEST_CASE("an inner loop runs several trips at once") {
  const std::string passes = GENERATE("unroll=4", "vector=8");
  CAPTURE(passes);
  compare(with_passes(passes), Box<1>{1, 9}, row_sums, Array<const double, 2>({9, 27}, digit),
          Array<const double>(27, digit), Array<double>(9));
}

TEST_CASE("tiles go through local memory") {
  const Trial trial = with_passes("stage=8,group=64");
  const Box<2> chunk{{1, 1}, {11, 38}};
  compare(trial, chunk, transposed, Array<const int, 2>({38, 11}, digit), Array<int, 2>({11, 38}));
  compare(trial, chunk, five_points, Array<const float, 2>({12, 39}, digit),
          Array<float, 2>({12, 39}));
  compare(trial, chunk, matrix_product, Array<const double, 2>({11, 19}, digit),
          Array<const double, 2>({19, 38}, digit), Array<double, 2>({11, 38}));
}

TEST_CASE("a group combines its reductions") {
  compare(summing("tree=on,group=64", 1), Box<1>{3, 500}, samples::add_up,
          Array<const double>(500, digit), Total<double>(1));
  compare(summing("tree=on,group=64", 8), Box<3>{{1, 0, 2}, {4, 5, 39}}, samples::histogram,
          Array<const unsigned, 3>({4, 5, 39}, digit), Total<int, 2>({2, 4}));
}

TEST_CASE("every nested form multiplies by uneven rows") {
  const std::string form = GENERATE("sub-group,team=8", "work-group", "by-length", "worklist",
                                    "warp-launch", "block-launch");
  CAPTURE(form);
  constexpr int rows = 300;
  const Array<const int> starts = uneven_starts(rows);
  const int entries = starts.values[rows];
  compare(with_passes("group=64,threshold=3,nested=" + form), Box<1>{2, rows}, samples::spmv,
          starts, Array<const int>(entries, [](int at) { return at * 7 % rows; }),
          Array<const double>(entries, digit), Array<const double>(rows, digit),
          Array<double>(rows, digit));
}

TEMPLATE_TEST_CASE("atomics lose no update", "", std::int32_t, std::uint64_t, float, double) {
  const auto body = [](auto i, auto x, auto cells) {
    k::atomic_add(cells[i % 2], x[i]);
    k::atomic_min(cells[2], x[i]);
    k::atomic_max(cells[3], x[i]);
    // Whatever the order, exactly one iteration finds the first value.
    k::when(k::atomic_exchange(cells[4], 1) == 7, [&] { k::atomic_add(cells[5], 1); });
    if constexpr (std::is_integral_v<TestType>) {
      k::when(k::atomic_compare_exchange(cells[6], 7, 2) == 7, [&] { k::atomic_add(cells[7], 1); });
    }
  };
  compare(with_passes("group=16"), Box<1>{0, 200}, body,
          Array<const TestType>(200, [](int at) { return digit(at) + 10; }),
          Array<TestType>(8, [](int) { return 7; }));
}

template <class T>
const RandomIteration<T>* interpreted = nullptr;

template <class T, bool Reduces>
constexpr auto random_body = [](auto i, auto j, auto first, auto a, auto x, auto starts, auto y,
                                auto z, auto tallies) {
  auto variable = k::var(i, first);
  const Surroundings<decltype(i), decltype(variable), decltype(a), decltype(x), decltype(starts)>
      around{i, j, variable, a, x, starts, i * y.extent(1) + j, j};
  interpreted<T>->run(around, y, z, [&](const auto& at, const auto& amount) {
    if constexpr (Reduces) {
      tallies[at] += amount;
    } else {
      k::atomic_add(tallies[at], amount);
    }
  });
};

std::string random_passes(std::mt19937& random, unsigned turn) {
  const std::vector<std::string> leading{
      "vector=4",          "nested=sub-group,team=4", "stage=8",         "nested=work-group",
      "outputs=2",         "nested=worklist",         "unroll=4",        "nested=warp-launch",
      "tree=on,narrow=on", "nested=block-launch",     "nested=by-length"};
  std::string passes = leading[turn % leading.size()];
  for (const char* more : {",vector=2", ",outputs=2", ",unroll=2", ",narrow=on", ",coalesce=on",
                           ",collapse=on", ",group=32", ",threshold=2"}) {
    if (random() % 3 == 0) passes += more;
  }
  return passes;
}

template <class T, bool Reduces>
void compare_random(unsigned seed) {
  constexpr int rows = 10;
  constexpr int columns = 35;
  const RandomIteration<T> iteration(seed);
  interpreted<T> = &iteration;
  const Array<const int> starts = uneven_starts(rows * columns);
  const int entries = starts.values.max();
  std::mt19937 random(seed);
  for (unsigned turn = 2 * seed; turn < 2 * seed + 2; ++turn) {
    const std::string passes = random_passes(random, turn);
    CAPTURE(seed, passes);
    Trial trial = Reduces ? summing(passes, 8) : with_passes(passes);
    trial.needs_every_pass = false;
    trial.records_afresh = true;
    compare(trial, Box<2>{{1, 2}, {rows, columns}}, random_body<T, Reduces>, T{3},
            Array<const T, 2>({columns + 3, columns + 3}, digit), Array<const T>(entries, digit),
            starts, Array<T, 2>({rows, columns}, digit), Array<T>(entries, digit),
            Array<T, 1, Reduces>(RandomIteration<T>::tallies));
  }
}

TEST_CASE("passes keep the meaning of random kernels") {
  const char* given = std::getenv("HETRA_TEST_KERNELS");
  for (unsigned seed = 0; seed < (given != nullptr ? std::stoul(given) : 10); ++seed) {
    if (seed % 3 == 0) compare_random<int, false>(seed);
    if (seed % 3 == 1) compare_random<double, false>(seed);
    if (seed % 3 == 2) compare_random<float, true>(seed);
  }
}

}  // namespace
}  // namespace hetra::test
