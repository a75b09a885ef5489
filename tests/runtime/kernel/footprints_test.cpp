#include <hetra/error.hpp>

#include <cstddef>
#include <cstdint>

#include "runtime/kernel/launch.hpp"
#include "support/catch.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using detail::Box3;

constexpr Extent n{100};
constexpr Extent square{10, 10};
const auto xs = in('x', n);
const auto ys = out('y', n);
const auto columns = in<int>('c', n);

Box3 span(Index lo, Index hi) { return detail::pad(Box<1>{lo, hi}); }
Box3 box(Extent<2> lo, Extent<2> hi) { return detail::pad(Box<2>{lo, hi}); }

// What iterations [lo, hi) of 100 read of x in y[i] = x[index(i, 100)], where x has 1000 elements.
template <class IndexOf>
Box3 read_by(IndexOf, Index lo = 20, Index hi = 30) {
  const auto body = [](auto i, auto size, auto x, auto y) { y[i] = x[IndexOf{}(i, size)]; };
  return footprints(n, body, 100, in('x', Extent{1000}), ys).of(1, span(lo, hi)).read();
}

TEST_CASE("an element-wise kernel touches its own slice") {
  const auto found = footprints(n, samples::saxpy, 2.0, xs, ys);
  CHECK(found.of(1, span(20, 30)).read() == span(20, 30));
  CHECK(found.of(1, span(20, 30)).written().empty());
  CHECK(found.of(2, span(20, 30)).read() == span(20, 30));
  CHECK(found.of(2, span(20, 30)).written() == span(20, 30));
  CHECK(found.separable(2));
  CHECK(found.independent());
  CHECK_FALSE(found.aliased());
  CHECK(footprints(Extent{0}, samples::saxpy, 2.0, xs, ys).of(2, span(0, 0)).written().empty());
}

TEST_CASE("index arithmetic gives tight boxes") {
  CHECK(read_by([](auto i, auto) { return 3 * i + 1; }) == span(61, 89));
  CHECK(read_by([](auto i, auto size) { return size - 1 - i; }) == span(70, 80));
  CHECK(read_by([](auto i, auto) { return i / 2; }) == span(10, 15));
  CHECK(read_by([](auto i, auto) { return (i >> 1) << 2; }) == span(40, 57));
  CHECK(read_by([](auto i, auto) { return i % 16; }) == span(4, 14));
  CHECK(read_by([](auto i, auto) { return i & 7; }) == span(0, 8));
  CHECK(read_by([](auto i, auto) { return i ^ 1; }) == span(19, 31));
  CHECK(read_by([](auto i, auto) { return k::abs(i - 22); }) == span(0, 8));
  CHECK(read_by([](auto i, auto) { return k::clamp(i, 22, 25); }) == span(22, 26));
  CHECK(read_by([](auto i, auto) { return k::select(i < 50, i, i + 500); }) == span(20, 30));
  CHECK(read_by([](auto i, auto) { return k::select(i > 0, [&] { return i - 1; }, 0); }) ==
        span(19, 29));

  const auto next = [](auto i, auto size) { return (i + 1) % size; };
  CHECK(read_by(next) == span(21, 31));
  CHECK(read_by(next, 90, 100) == span(0, 100));
}

TEST_CASE("indices wrap as their types do") {
  const auto narrowed = [](auto i, auto) { return k::cast<std::uint8_t>(i + 200); };
  CHECK(read_by(narrowed) == span(220, 230));
  CHECK(read_by(narrowed, 50, 60) == span(0, 256));
  CHECK(read_by(narrowed, 60, 70) == span(4, 14));
  CHECK(read_by([](auto i, auto) { return (k::cast<std::size_t>(i) - 1) % 10; }, 0, 2) ==
        span(0, 10));
}

TEST_CASE("loop counters follow their bounds") {
  const auto sums = footprints(square, samples::box_sum, in('a', Extent{11, 11}), out('b', square));
  CHECK(sums.of(0, box({2, 0}, {4, 5})).read() == box({2, 0}, {5, 6}));
  CHECK(sums.separable(1));
  CHECK(sums.separable(2));

  const auto prefix = [](auto i, auto x, auto y) {
    y[i] = k::sum(0, i, [&](auto j) { return x[j]; });
  };
  CHECK(footprints(n, prefix, xs, ys).of(0, span(20, 30)).read() == span(0, 29));
}

TEST_CASE("an index from data gives the whole view in that dimension only") {
  const auto gather = [](auto i, auto col, auto a, auto y) { y[i] = a(i, col[i]); };
  const auto found = footprints(n, gather, columns, in('a', Extent{100, 7}), ys);
  CHECK(found.of(1, span(20, 30)).read() == box({20, 0}, {30, 7}));

  const auto product = footprints(Extent{99}, samples::spmv, columns, columns, xs, xs, ys);
  CHECK(product.of(0, span(20, 30)).read() == span(20, 31));
  CHECK(product.of(3, span(20, 30)).read() == span(0, 100));
  CHECK(product.of(4, span(20, 30)).overwrites);
  CHECK(product.separable(2));
}

TEST_CASE("a scatter is separable only on the user's word") {
  const auto scatter = [](auto i, auto to, auto y) { y[to[i]] = 1; };
  CHECK_FALSE(footprints(n, scatter, columns, ys).separable(2));
  auto narrowed = ys;
  narrowed.narrowed = true;
  CHECK(footprints(n, scatter, columns, narrowed).separable(2));
  CHECK_FALSE(footprints(n, scatter, columns, narrowed).independent());
}

TEST_CASE("flattened indices depend on the launch's scalars") {
  const auto flat = [](auto i, auto j, auto pitch, auto y) { y[i * pitch + j] = 1; };
  const auto dense = footprints(square, flat, std::size_t{10}, ys);
  CHECK(dense.of(1, box({2, 0}, {4, 10})).written() == span(20, 40));
  CHECK(dense.of(1, box({2, 0}, {4, 10})).overwrites);
  CHECK_FALSE(dense.of(1, box({2, 0}, {4, 9})).overwrites);
  CHECK(dense.independent());
  CHECK(dense.separable(1));
  CHECK_FALSE(dense.separable(2));
  CHECK_THROWS_AS(footprints(square, flat, std::size_t{9}, ys), UsageError);

  const auto by_column = [](auto i, auto pitch, auto y) {
    k::loop(0, pitch, [&](auto j) { y[j * pitch + i] = 1; });
  };
  CHECK(footprints(Extent{10}, by_column, 10, ys).independent());
  CHECK_FALSE(footprints(Extent{10}, by_column, 10, ys).separable(2));
}

TEST_CASE("`overwrites` holds only if no element of the box can be skipped") {
  const auto of = [](auto body) { return footprints(Extent{50}, body, ys).of(0, span(0, 30)); };
  CHECK_FALSE(of([](auto i, auto y) { y[2 * i] = 1; }).overwrites);
  CHECK(of([](auto i, auto y) { y[2 * i] = y[2 * i + 1] = 1; }).overwrites);
  CHECK_FALSE(of([](auto i, auto y) { k::when(i % 2 == 0, [&] { y[i] = 1; }); }).overwrites);
  CHECK(of([](auto i, auto y) {
          k::when(i % 2 == 0, [&] { y[i] = 1; }, [&] { y[i] = 2; });
        }).overwrites);
  CHECK(of([](auto i, auto y) {
          k::when(i == 0, [&] { y[0] = 1; });
          k::when(i > 0, [&] { y[i] = 2; });
        }).overwrites);

  const auto summed = of([](auto i, auto y) {
    y[i] = 0;
    k::loop(0, i, [&](auto j) { y[i] += j; });
  });
  CHECK(summed.overwrites);
  CHECK(summed.read().empty());
}

TEST_CASE("guards narrow an access, and are not mistaken for misuse") {
  const auto first = footprints(n, [](auto i, auto y) { k::when(i == 0, [&] { y[0] = 1; }); }, ys);
  CHECK(first.of(0, span(0, 50)).written() == span(0, 1));
  CHECK(first.of(0, span(50, 100)).written().empty());
  CHECK(first.separable(2));
  CHECK(first.independent());

  const auto interior = [](auto i, auto x, auto y) {
    k::when(k::all(i > 0, [&] { return i < 99; }), [&] { y[i] = x[i - 1] + x[i + 1]; });
  };
  CHECK(footprints(n, interior, xs, ys).of(0, span(0, 50)).read() == span(0, 51));
  CHECK(footprints(n, interior, xs, ys).of(1, span(50, 100)).written() == span(50, 99));

  const auto red_black = [](auto i, auto j, auto colour, auto u) {
    k::when((i + j) % 2 == colour,
            [&] { u(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1); });
  };
  for (const int colour : {0, 1}) {
    const auto sweep =
        footprints("sweep", Box<2>{{1, 1}, {9, 9}}, red_black, colour, out('u', square));
    CHECK_FALSE(sweep.separable(1));
    CHECK_FALSE(sweep.independent());
  }
}

TEST_CASE("a provable conflict is refused") {
  const auto launch = [](auto body) { return footprints(Extent{99}, body, ys); };
  CHECK_THROWS_WITH(launch([](auto i, auto y) { y[0] = i; }),
                    contains("kernel 'sample': 99 iterations write to one element of argument 1"));
  CHECK_THROWS_WITH(launch([](auto i, auto y) { y[i] = y[i + 1]; }),
                    contains("iteration 1 writes element 1 of argument 1 and iteration 0 reads"));
  CHECK_THROWS_AS(launch([](auto i, auto y) { y[i / 2] = 1; }), UsageError);
  CHECK_THROWS_AS(launch([](auto i, auto y) { y[i] = y[57]; }), UsageError);
  CHECK_THROWS_AS(launch([](auto i, auto y) { y[i] = y[(i + 1) % 99]; }), UsageError);
  CHECK_THROWS_AS(launch([](auto i, auto y) { k::when(i > 9, [&] { y[i] = y[i - 7]; }); }),
                  UsageError);
  CHECK_THROWS_AS(launch([](auto i, auto y) { k::loop(0, i, [&](auto j) { y[i] += y[j]; }); }),
                  UsageError);
  CHECK_THROWS_AS(footprints(
                      square, [](auto i, auto j, auto a) { a(i, j) = a(j, i); }, out('a', square)),
                  UsageError);

  const auto histogram = [](auto i, auto bin, auto y) { y[bin[i]] += 1; };
  CHECK_THROWS_WITH(footprints(n, histogram, columns, out('y', Extent{8})),
                    contains("hetra::reduce"));
  const Bound<detail::ReducedParameter<double, 1>> bins{'y', span(0, 8)};
  CHECK(footprints(n, histogram, columns, bins).independent());
  CHECK(footprints(n, histogram, columns, bins).separable(2));
}

TEST_CASE("views of one buffer are compared in its coordinates") {
  const auto with_x_at = [](Index origin) {
    return footprints(n, samples::saxpy, 2.0, in('y', n, Extent{origin}), ys);
  };
  CHECK(with_x_at(0).aliased());
  CHECK(with_x_at(0).separable(2));
  CHECK_THROWS_WITH(with_x_at(37), contains("argument 2") && contains("argument 3"));
  CHECK_FALSE(with_x_at(100).aliased());
  CHECK(with_x_at(100).independent());
  CHECK(with_x_at(100).of(1, span(20, 30)).read() == span(20, 30));
}

TEST_CASE("an unguarded access outside its view is refused") {
  CHECK_THROWS_WITH(footprints(Extent{101}, samples::saxpy, 2.0, xs, out('y', Extent{101})),
                    contains("iteration 100 reads argument 2 at index 100, but its extent is 100"));
  CHECK_THROWS_WITH(footprints(square, samples::box_sum, in('a', Extent{10, 11}), out('b', square)),
                    contains("at index 10 of dimension 0"));
  const auto eager = [](auto i, auto x, auto y) { y[i] = k::select(i > 0, x[i - 1], 0.0); };
  CHECK_THROWS_WITH(footprints(n, eager, xs, ys), contains("at index -1"));
}

}  // namespace
}  // namespace hetra::test
