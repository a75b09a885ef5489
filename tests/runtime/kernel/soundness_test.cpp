// Compares what is inferred of random kernels with what they touch when they run.
#include <hetra/error.hpp>

#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "runtime/kernel/launch.hpp"
#include "runtime/kernel/random_kernel.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using detail::Box3;
using detail::Extent3;

constexpr std::size_t x_position = 2;
constexpr std::size_t y_position = 3;

const RandomKernel* current = nullptr;

constexpr auto interpret = [](auto i, auto j, auto scalar, auto table, auto x, auto y) {
  current->run(i, j, scalar, table, x, y);
};

// Boxes of one iteration, and of one element of a view.
struct Touch {
  Box3 iteration;
  Box3 element;
};

// What a run did to one view.
struct Log {
  Box3 view;  // in its buffer
  std::vector<Touch> inside;
  bool strayed = false;
};

// A view that logs its accesses, and holds small arbitrary numbers.
struct Spy {
  Index& operator()(Index i, Index j) const {
    const Extent3 extent = log->view.extent();
    if (i < 0 || i >= extent[1] || j < 0 || j >= extent[2]) {
      log->strayed = true;
    } else {
      log->inside.push_back({iteration, {{0, i, j}, {1, i + 1, j + 1}}});
    }
    return cell = (i % 7 * 3 + j % 5) % 6;
  }

  Log* log;
  Box3 iteration;
  mutable Index cell = 0;
};

bool collide(const Log& a, const Log& b) {
  for (const Touch& p : a.inside) {
    const Box3 element = detail::shifted(p.element, a.view.lo);
    for (const Touch& q : b.inside) {
      if (element == detail::shifted(q.element, b.view.lo) && p.iteration != q.iteration)
        return true;
    }
  }
  return false;
}

bool encloses(const Box3& box, const Log& log, const Box3& chunk) {
  return std::ranges::all_of(log.inside, [&](const Touch& touch) {
    return !detail::contains(chunk, touch.iteration) || detail::contains(box, touch.element);
  });
}

Index distinct_elements(const Log& log, const Box3& chunk) {
  std::vector<Box3> seen;
  for (const Touch& touch : log.inside) {
    if (detail::contains(chunk, touch.iteration) && std::ranges::count(seen, touch.element) == 0) {
      seen.push_back(touch.element);
    }
  }
  return std::ssize(seen);
}

struct Tally {
  int refused = 0;
  int independent = 0;
  int separable = 0;
  int overwrites = 0;
};

void check_cuts(const detail::Footprints& found, const Box3& range, const Log& reads,
                const Log& writes, bool one_buffer, Tally& tally) {
  for (const int d : {1, 2}) {
    for (Index cut = range.lo[d] + 1; cut < range.hi[d]; ++cut) {
      Box3 chunks[]{range, range};
      chunks[0].hi[d] = chunks[1].lo[d] = cut;
      for (const int c : {0, 1}) {
        const detail::Footprint y = found.of(y_position, chunks[c]);
        REQUIRE(encloses(found.of(x_position, chunks[c]).read(), reads, chunks[c]));
        REQUIRE(encloses(y.written(), writes, chunks[c]));
        if (y.overwrites && y.writes.size() == 1)
          REQUIRE(distinct_elements(writes, chunks[c]) == y.written().size());
        tally.overwrites += y.overwrites ? 1 : 0;

        if (y.written().empty() || !found.separable(d)) continue;
        ++tally.separable;
        const Box3 read =
            detail::shifted(found.of(x_position, chunks[1 - c]).read(), reads.view.lo);
        REQUIRE_FALSE(detail::overlap(y.written(), found.of(y_position, chunks[1 - c]).written()));
        if (one_buffer)
          REQUIRE_FALSE(detail::overlap(detail::shifted(y.written(), writes.view.lo), read));
      }
    }
  }
}

void check_launch(const std::string& name, std::mt19937& random, Tally& tally) {
  const auto below = [&](unsigned limit) { return static_cast<Index>(random() % limit); };
  const Extent lo{below(3), below(3)};
  const Box<2> range{lo, {lo[0] + 1 + below(5), lo[1] + 1 + below(3)}};
  const Index scalar = below(9) - 2;
  const bool one_buffer = below(2) == 0;
  const Extent extent = below(4) == 0 ? Extent{7, 5} : Extent{300, 300};
  const auto x = in<Index>(one_buffer ? 'y' : 'x', extent, Extent{below(3), below(2)});
  const auto y = out<Index>('y', extent, Extent{below(2), 0});

  Log table;
  Log reads{x.box};
  Log writes{y.box};
  for (Index i = range.lo[0]; i < range.hi[0]; ++i) {
    for (Index j = range.lo[1]; j < range.hi[1]; ++j) {
      const Box3 at{{0, i, j}, {1, i + 1, j + 1}};
      interpret(i, j, scalar, Spy{&table, at}, Spy{&reads, at}, Spy{&writes, at});
    }
  }
  const bool conflict = collide(writes, writes) || (one_buffer && collide(writes, reads));

  std::optional<detail::Footprints> found;
  try {
    found = footprints(name, range, interpret, scalar, in<Index>('t', range.hi), x, y);
  } catch (const UsageError& error) {
    INFO(error.what());
    REQUIRE((conflict || reads.strayed || writes.strayed));
    ++tally.refused;
    return;
  }
  if (found->independent()) REQUIRE_FALSE(conflict);
  tally.independent += found->independent() && !writes.inside.empty() ? 1 : 0;
  check_cuts(*found, detail::pad(range), reads, writes, one_buffer, tally);
}

TEST_CASE("footprints of random kernels agree with their native runs") {
  Tally tally;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    const RandomKernel kernel(seed);
    current = &kernel;
    std::mt19937 random(seed);
    for (int launch = 0; launch < 4; ++launch) check_launch(std::to_string(seed), random, tally);
  }
  current = nullptr;

  // An analysis that claimed nothing would pass all of the above.
  CHECK(tally.refused > 500);
  CHECK(tally.independent > 500);
  CHECK(tally.separable > 500);
  CHECK(tally.overwrites > 500);
}

}  // namespace
}  // namespace hetra::test
