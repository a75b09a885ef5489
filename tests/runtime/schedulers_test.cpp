#include <hetra/policy.hpp>

#include <deque>
#include <thread>

#include "runtime/support/machines.hpp"
#include "runtime/support/platforms.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

const Variants anywhere{cpu([](auto... /*views*/) {}), cuda([](CudaStream, auto... /*views*/) {})};

TEST_CASE("schedulers order the tasks that only the CPU can run") {
  const auto order_under = [](const char* scheduler) {
    Runtime rt = runtime_with(1, 0, {.scheduler = scheduler});
    const auto gate = rt.buffer<int>(1);
    std::string order;
    std::atomic<bool> all_submitted{false};
    rt.submit(
        "gate",
        [&](auto /*gate*/) {
          while (!all_submitted) std::this_thread::yield();
        },
        out(gate));
    for (const auto& [name, urgency] :
         {std::pair{'a', 0}, {'b', -1}, {'c', 0}, {'d', 2}, {'e', 0}}) {
      rt.submit(
          "note", [&order, letter = name](auto /*gate*/) { order += letter; }, in(gate),
          priority(urgency));
    }
    all_submitted = true;
    rt.wait();
    return order;
  };
  CHECK(order_under("eager") == "abcde");
  CHECK(order_under("priority") == "daceb");
  CHECK_THROWS_WITH(order_under("dmda"), contains("auto, eager, ws, priority, locality, heft"));
}

TEST_CASE("every scheduler keeps all devices busy with independent tasks") {
  const auto platform = plain_platform();
  const std::string scheduler = GENERATE("auto", "eager", "ws", "priority", "locality", "heft");
  Runtime rt({.scheduler = scheduler, .simulate = platform.path()});
  const double seconds = seconds_of(rt, [&] {
    for (int i = 0; i < 400; ++i) rt.submit("task", anywhere, cost(Cost{1e9}));
  });
  CAPTURE(scheduler);
  CHECK(is_near(seconds, 50, 0.03));
}

TEST_CASE("heft keeps a chain on the fast device, where eager lets it stray") {
  const auto platform = plain_platform();
  const auto chains = [&](const char* scheduler) {
    Runtime rt({.scheduler = scheduler, .simulate = platform.path()});
    const std::array links{rt.buffer<double>(8), rt.buffer<double>(8)};
    return seconds_of(rt, [&] {
      for (int step = 0; step < 50; ++step) {
        rt.submit("fork", anywhere, inout(links[0]), inout(links[1]), cost(Cost{6e6}));
        for (const auto& link : links) {
          rt.submit("work", anywhere, inout(link), cost(Cost{6e9}));
        }
      }
    });
  };
  CHECK(is_near(chains("heft"), 100, 0.1));
  CHECK(chains("eager") > 290);
}

TEST_CASE("heft counts copies, and makes them once many tasks have shown that they repay") {
  const auto platform = plain_platform();
  const auto run = [&](int tasks) {
    Runtime rt({.simulate = platform.path(), .dry_run = true});
    const auto data = rt.buffer<double>(100'000'000);  // 0.8 s to copy
    const double seconds = seconds_of(rt, [&] {
      for (int i = 0; i < tasks; ++i) rt.submit("step", anywhere, inout(data), cost(Cost{6e6}));
    });
    return std::pair{seconds, rt.usage()[1].bytes_received};
  };
  CHECK(run(5).second == 0);
  const auto [seconds, bytes] = run(2000);
  CHECK(bytes == 800'000'000);
  CHECK(seconds < 4);  // the CPU needs 12
}

TEST_CASE("heft gives a device another chance after a bad first time") {
  const auto platform =
      plain_platform(R"("slowdowns": [{"at": 0, "speed": 1e-4}, {"at": 1, "speed": 1}])");
  Runtime rt({.simulate = platform.path()});
  const auto data = rt.buffer<double>(1);
  const double seconds = seconds_of(rt, [&] {
    for (int i = 0; i < 1000; ++i) rt.submit("step", anywhere, inout(data), cost(Cost{6e6}));
  });
  CHECK(is_near(seconds, 2, 0.05));
}

enum class Mistake : std::uint8_t { none, holds_back, repeats, throws, wrong_device };

class FaultyScheduler final : public Scheduler {
 public:
  explicit FaultyScheduler(const Mistake& mistake) : mistake_(mistake) {}

  void push(ReadyWork& work) override {
    if (mistake_ == Mistake::throws) throw std::logic_error("its own exception");
    queue_.push_back(&work);
  }
  ReadyWork* pop(int device) override {
    if (queue_.empty() || mistake_ == Mistake::holds_back) return nullptr;
    ReadyWork* work = queue_.front();
    if (!work->can_run_on(device) && mistake_ != Mistake::wrong_device) return nullptr;
    if (mistake_ != Mistake::repeats) queue_.pop_front();
    return work;
  }

 private:
  const Mistake& mistake_;
  std::deque<ReadyWork*> queue_;
};

TEST_CASE("a program's own scheduler is used, and its mistakes are errors") {
  Mistake mistake = Mistake::none;
  Config config{.scheduler = "faulty", .simulate = "laptop"};
  config.schedulers["faulty"] = [&](const PolicyContext& /*context*/) {
    return std::make_unique<FaultyScheduler>(mistake);
  };
  Runtime rt(config);
  const auto run = [&](Mistake made) {
    mistake = made;
    for (int i = 0; i < 4; ++i) rt.submit("task", anywhere, on("cpu"), cost(Cost{1e6}));
    rt.wait();
  };
  CHECK_THROWS_WITH(run(Mistake::holds_back), contains("every device is idle"));
  CHECK_THROWS_WITH(run(Mistake::repeats), contains("is not waiting"));
  CHECK_THROWS_WITH(run(Mistake::throws), "its own exception");
  CHECK_THROWS_WITH(run(Mistake::wrong_device), contains("gave cuda:0 work that it cannot run"));
  const auto before = rt.usage()[0].chunks;
  run(Mistake::none);
  CHECK(rt.usage()[0].chunks == before + 4);
}

}  // namespace
}  // namespace hetra::test
