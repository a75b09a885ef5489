// The data structures under the runtime, each on its own.
#include <random>
#include <set>
#include <thread>

#include "coordinator/shortcuts.hpp"
#include "graph/access_history.hpp"
#include "support/box_map.hpp"
#include "support/catch.hpp"
#include "support/strand.hpp"
#include "workers/steal_deque.hpp"

namespace hetra::detail {
namespace {

TEST_CASE("the many kernels of a loop do not end each other's shortcuts") {
  using Purpose = Shortcuts::Purpose;
  std::mt19937_64 random(1);
  std::vector<Shortcuts::Key> keys;
  Shortcuts shortcuts;
  while (keys.size() < 200) shortcuts.grant(keys.emplace_back(random()), Purpose::chain, 2);
  for (const Shortcuts::Key key : keys) {
    REQUIRE_FALSE(shortcuts.take(key, Purpose::any));
    REQUIRE(shortcuts.take(key, Purpose::chain));
    REQUIRE(shortcuts.revoke(key) == 1);
    REQUIRE_FALSE(shortcuts.has(key));
  }
  // A full table still takes new ones.
  for (int more = 0; more < 5000; ++more) {
    const Shortcuts::Key key(random());
    shortcuts.grant(key, Purpose::any, 1);
    REQUIRE(shortcuts.has(key));
  }
}

TEST_CASE("a box map equals a dense array, and joins equal neighbours") {
  const Box3 all{{0, 0, 0}, {4, 5, 6}};
  const auto each_in = [&](const Box3& box, const auto& visit) {
    for (Index n = 0; n < all.size(); ++n) {
      if (overlap(box, shifted({{}, {1, 1, 1}}, {n / 30, n / 6 % 5, n % 6}))) visit(n);
    }
  };
  BoxMap<int> map(all.hi);
  std::vector<int> expected(120);
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Box3 box;
    for (int d = 0; d < 3; ++d) {
      box.lo[d] = static_cast<Index>(random() % all.hi[d]);
      box.hi[d] = box.lo[d] + 1 + static_cast<Index>(random() % (all.hi[d] - box.lo[d]));
    }
    map.update(box, [](const Box3&, int& value) { value = (value + 1) % 3; });
    each_in(box, [&](Index n) { expected[n] = (expected[n] + 1) % 3; });
    std::vector<int> seen(120, -1);
    map.visit(all, [&](const Box3& piece, int value) {
      each_in(piece, [&](Index n) { seen[n] += 1 + value; });
    });
    REQUIRE(seen == expected);
  }
  map.assign(all, 1);
  int pieces = 0;
  map.visit(all, [&](const Box3&, int) { ++pieces; });
  CHECK(pieces == 1);
}

TEST_CASE("every job in a deque is taken once, while thieves compete and it grows") {
  std::vector<Job> jobs(20000);
  std::vector<std::atomic<int>> taken(jobs.size());
  StealDeque deque;
  const auto count = [&](const Job* job) {
    if (job != nullptr) ++taken[static_cast<std::size_t>(job - jobs.data())];
  };
  {
    const auto steal = [&](const std::stop_token& stop) {
      while (!stop.stop_requested() || !deque.empty()) {
        std::array<Job*, 1> stolen{};
        if (deque.steal(stolen) > 0) count(stolen[0]);
      }
    };
    const std::array thieves{std::jthread(steal), std::jthread(steal)};
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      deque.push(jobs[i]);
      if (i % 3 == 0 || i < 5000) count(deque.pop());
    }
  }
  CHECK(std::count(taken.begin(), taken.end(), 1) == std::ssize(jobs));
}

TEST_CASE("a strand keeps each thread's order and runs one function at a time") {
  std::array<std::vector<int>, 2> logs;
  int total = 0;
  Strand strand([] {});
  const auto send = [&](std::size_t sender) {
    for (int i = 0; i < 2000; ++i) {
      const auto note = [&, sender, i] { logs[sender].push_back(i), ++total; };
      i % 2 == 0 ? strand.run(note) : strand.post(note);
    }
  };
  std::jthread other(send, 1);
  send(0);
  other.join();
  strand.stop();
  CHECK(total == 4000);
  for (const auto& log : logs) CHECK(std::ranges::is_sorted(log));
}

// Tasks on one buffer of 100 elements, which never run.
class Graph {
 public:
  ~Graph() {
    std::set<Task*> all(tasks_.begin(), tasks_.end());
    for (Task* task : tasks_) task->for_each_successor([&](Task& next) { all.insert(&next); });
    for (Task* task : all) pool_->release(*task, 0);
  }

  // Returns the numbers of the tasks that the new one waits for.
  std::set<int> add(Mode mode, Index begin = 0, Index end = 100) {
    Task& task = *tasks_.emplace_back(&pool_->allocate(TaskKind::host, 0));
    Linker linker(task, 0);
    history_.add({.box = pad(Box<1>{begin, end}), .mode = mode}, task.ref(), linker);
    linker.seal();
    std::set<int> before;
    for (int i = 0; i < std::ssize(tasks_); ++i) {
      if (leads_to(*tasks_[static_cast<std::size_t>(i)], task)) before.insert(i);
    }
    return before;
  }

 private:
  static bool leads_to(Task& from, const Task& to) {
    bool found = false;
    from.for_each_successor([&](Task& next) {
      found = found || &next == &to || (next.kind == TaskKind::marker && leads_to(next, to));
    });
    return found;
  }

  TaskPool::Pointer pool_ = TaskPool::make(1);
  AccessHistory history_{{1, 1, 100}};
  std::vector<Task*> tasks_;
};

TEST_CASE_METHOD(Graph, "a task waits for just the latest accesses that conflict with it") {
  CHECK(add(Mode::out).empty());
  CHECK(add(Mode::in, 0, 50) == std::set{0});
  CHECK(add(Mode::in, 40, 80) == std::set{0});
  CHECK(add(Mode::inout, 45, 60) == std::set{1, 2});
  CHECK(add(Mode::out, 90, 100) == std::set{0});
  CHECK(add(Mode::commute, 55, 95) == std::set{0, 2, 3, 4});
  CHECK(add(Mode::commute, 90, 95) == std::set{4});
  CHECK(add(Mode::in, 92, 93) == std::set{5, 6});
  CHECK(add(Mode::in, 20, 20).empty());
}

TEST_CASE_METHOD(Graph, "readers of many slices keep exact edges") {
  for (Index i = 0; i < 100; i += 10) add(Mode::out, i, i + 10);
  const std::set writers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  CHECK(add(Mode::in) == writers);
  CHECK(add(Mode::in, 30, 40) == std::set{3});
  CHECK(add(Mode::in) == writers);
  CHECK(add(Mode::out, 0, 10) == std::set{10, 12});
  CHECK(add(Mode::out, 30, 40) == std::set{10, 11, 12});
  CHECK(add(Mode::in) == std::set{1, 2, 4, 5, 6, 7, 8, 9, 13, 14});
  CHECK(add(Mode::out, 90, 100) == std::set{10, 12, 15});
}

}  // namespace
}  // namespace hetra::detail
