// Work that is a rank's own, the messages between such buffers, and values that all ranks pass.
#include <fmt/format.h>

#include <atomic>
#include <numeric>
#include <ranges>

#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

void all_ranks_say(int ranks, const std::string& expected,
                   const std::function<std::string(Runtime&)>& program) {
  CAPTURE(ranks);
  for (const std::string& outcome : on_ranks({.ranks = ranks, .cores = 1}, program))
    CHECK_THAT(outcome, contains(expected));
}

constexpr Kernel add_one_to_own{"add one", [](auto i, auto x) { x[i] += 1; }};
constexpr Kernel copy_own{"copy", [](auto i, auto x, auto y) { y[i] = x[i]; }};

TEST_CASE("ranks do unequal work on private buffers, and pass them around a ring", "[ranks]") {
  for (const int ranks : rank_counts()) {
    all_ranks_say(ranks, "right", [](Runtime& rt) {
      const int next = (rt.rank() + 1) % rt.ranks();
      const int previous = (rt.rank() + rt.ranks() - 1) % rt.ranks();
      const auto x = rt.private_buffer<int>(4 + rt.rank());
      rt.exchange<int>({}, {});
      rt.fill(x, 0);
      for (int turn = 0; turn <= rt.rank(); ++turn)
        rt.parallel_for(x.size(), add_one_to_own, inout(x));
      // What is sent is also overwritten, so it must leave with its earlier value.
      rt.exchange<int>({{next, x.slice(0, 2)}, {previous, x.slice(2, 3)}},
                       {{previous, x.slice(0, 2)}, {next, x.slice(3, 4)}});
      const auto view = rt.host_view(in(x));
      const std::vector found(view.begin(), view.begin() + 4);
      return found == std::vector{previous + 1, previous + 1, rt.rank() + 1, next + 1} ? "right"
                                                                                       : "wrong";
    });
  }
}

TEST_CASE("messages of a few KB for one rank are joined, also if a GPU expects them") {
  constexpr Index part = 500;
  constexpr Index parts = 20;
  std::atomic<bool> were_joined = false;
  const int gpus = GENERATE(0, 1);
  const auto pass_parts = [&](Runtime& rt) {
    const auto x = rt.private_buffer<Index>(parts * part);
    std::vector<Transfer<Index>> transfers;
    for (Index at = 0; at < x.size(); at += part)
      transfers.push_back({1 - rt.rank(), x.slice(at, at + part)});
    rt.exchange<Index>({}, {});
    for (Index round = 0; round < 3; ++round) {
      if (rt.rank() == 0) {
        // The sends all become ready when the view is closed.
        const auto view = rt.host_view(overwrite(x));
        std::iota(view.begin(), view.end(), round);
        rt.exchange(transfers, {});
      } else {
        rt.exchange({}, transfers);
        rt.parallel_for(x.size(), add_one_to_own, inout(x), on(gpus > 0 ? "cuda" : "cpu"));
        rt.parallel_for(x.size(), copy_own, in(x), out(rt.private_buffer<Index>(x.size())),
                        on(gpus > 0 ? "cuda" : "cpu"));
      }
      rt.wait();
    }
    const Index first = 2 + rt.rank();
    return std::ranges::equal(rt.host_view(in(x)), std::views::iota(first, first + x.size()))
               ? "right"
               : "wrong";
  };
  const auto watch = [&](std::size_t bytes) {
    if (bytes > 2 * part * sizeof(Index)) were_joined = true;
  };
  for (const std::string& outcome :
       on_ranks({.gpus = gpus, .allows_any_thread = false, .watch_memory = watch}, pass_parts))
    CHECK(outcome == "right");
  CHECK(were_joined);
}

TEST_CASE("a failure in private work reaches those who wait for its message", "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    all_ranks_say(ranks, "out of luck", [](Runtime& rt) {
      const auto x = rt.private_buffer<int>(1);
      rt.exchange<int>({}, {});
      std::vector<Transfer<int>> sends;
      std::vector<Transfer<int>> receives;
      if (rt.rank() == 0) {
        rt.submit("fail", [](View<int>) { throw Error("out of luck"); }, out(x));
        sends.push_back({1, x});
      }
      if (rt.rank() == 1) receives.push_back({0, x});
      rt.exchange(sends, receives);
      rt.wait();
      return "nothing was thrown";
    });
  }
}

TEST_CASE("an exchange that cannot work is refused") {
  all_ranks_say(2, "is not a private_buffer()", [](Runtime& rt) {
    rt.exchange<int>({{1 - rt.rank(), rt.buffer<int>(1)}}, {});
    return "";
  });
  all_ranks_say(2, "does not receive what it sends to itself", [](Runtime& rt) {
    rt.exchange<int>({{rt.rank(), rt.private_buffer<int>(1)}}, {});
    return "";
  });
  all_ranks_say(2, "is private to this rank", [](Runtime& rt) {
    rt.distribute(rt.private_buffer<int>(2), blocks(Extent{2}, 2));
    return "";
  });
  const int line = __LINE__ + 8;
  for (const Index sent : {0, 3}) {
    all_ranks_say(2, fmt::format("private_buffers_test.cpp:{}", line), [=](Runtime& rt) {
      const auto x = rt.private_buffer<int>(rt.rank() == 0 ? sent : 2);
      rt.fill(x, 1);
      std::vector<Transfer<int>> none;
      std::vector<Transfer<int>> one{{1 - rt.rank(), x}};
      if (x.size() == 0) one.clear();
      rt.exchange(rt.rank() == 0 ? one : none, rt.rank() == 0 ? none : one);
      rt.wait();
      return "nothing was thrown";
    });
  }
}

TEST_CASE("work cannot have both private buffers and those that the ranks share") {
  for (const int ranks : {1, 2}) {
    const bool is_launch = GENERATE(false, true);
    all_ranks_say(ranks, "is private to this rank, but", [&](Runtime& rt) {
      const auto own = rt.private_buffer<int>(2);
      const auto shared = rt.buffer<int>(2);
      rt.distribute(shared, blocks(Extent{2}, rt.ranks()));
      if (is_launch) {
        rt.parallel_for(2, Kernel{"mix", [](auto i, auto a, auto b) { b[i] = a[i]; }}, in(own),
                        out(shared));
      } else {
        rt.submit("mix", [](auto, auto) {}, in(shared), out(own));
      }
      return "nothing was thrown";
    });
  }
}

TEST_CASE("all_reduce keeps the order of the ranks, and all_to_all finds each receiver") {
  for (const int ranks : {1, 2, 7, 12}) {
    std::string letters;
    for (int rank = 0; rank < ranks; ++rank) letters += static_cast<char>('a' + rank);
    all_ranks_say(ranks, letters + " right", [](Runtime& rt) {
      const auto sends_to = [](int from, int to) { return (from + 2 * to) % 3 != 0; };
      std::map<int, std::vector<int>> leaving;
      std::map<int, std::vector<int>> expected;
      for (int other = 0; other < rt.ranks(); ++other) {
        if (sends_to(rt.rank(), other)) leaving[other] = std::vector(other + 1, rt.rank());
        if (sends_to(other, rt.rank())) expected[other] = std::vector(rt.rank() + 1, other);
      }
      const bool is_right = rt.all_to_all(leaving) == expected;
      return rt.all_reduce(std::string(1, static_cast<char>('a' + rt.rank())), std::plus()) +
             (is_right ? " right" : " wrong");
    });
  }
}

}  // namespace
}  // namespace hetra::test
