// What --trace records. tests/tools has what `hetra trace` makes of it.
#include <unistd.h>

#include <random>
#include <thread>

#include "runtime/support/machines.hpp"
#include "runtime/support/platforms.hpp"
#include "runtime/support/random_program.hpp"
#include "runtime/support/trace_file.hpp"
#include "support/catch.hpp"
#include "trace/blocks.hpp"

namespace hetra::test {
namespace {

constexpr auto no_work = [](auto&&...) {};

template <class Program>
RecordedTrace trace_of(const Program& program, const Config& config = {}, int gpus = 0) {
  const TraceFile file;
  {
    Runtime runtime = config.simulate.empty() ? runtime_with(2, gpus, file.added_to(config))
                                              : Runtime(file.added_to(config));
    program(runtime);
  }
  RecordedTrace trace = file.read();
  trace.check_consistency();
  return trace;
}

double sum_of(const std::vector<Json>& events, const std::string& key) {
  double sum = 0;
  for (const Json& event : events) sum += event.at("args").at(key).get<double>();
  return sum;
}

TEST_CASE("a trace has every dependency, also on tasks that had long ended") {
  struct Use {
    Index begin, end;
    bool writes;
  };
  for (const bool one_by_one : {false, true}) {
    std::mt19937 random(7);
    std::vector<Use> uses;
    for (int n = 0; n < 150; ++n) {
      // Narrow writes make many cells, and a long run of readers is swept.
      const bool writes = n < 20 || (n > 90 && random() % 3 == 0);
      const auto begin = static_cast<Index>(random() % 40);
      uses.push_back(random() % 4 == 0 && n >= 20 ? Use{0, 40, writes}
                     : n >= 20 && n <= 90         ? Use{3, 4, false}
                                                  : Use{begin, begin + 1, writes});
    }
    const RecordedTrace trace = trace_of([&](Runtime& runtime) {
      const auto data = runtime.buffer<int>(40);
      for (int n = 0; const Use& use : uses) {
        const Access access{data.slice(use.begin, use.end), use.writes ? Mode::inout : Mode::in};
        auto future = runtime.submit(std::to_string(n++), no_work, access);
        if (one_by_one) future.get();
      }
    });
    std::vector<std::set<std::string>> expected(uses.size());
    for (std::size_t n = 0; n < uses.size(); ++n) {
      for (std::size_t m = 0; m < n; ++m) {
        const bool meet = uses[m].begin < uses[n].end && uses[n].begin < uses[m].end;
        if (!meet || (!uses[m].writes && !uses[n].writes)) continue;
        expected[n].insert(expected[m].begin(), expected[m].end());
        expected[n].insert(std::to_string(m));
      }
      CAPTURE(one_by_one, n);
      REQUIRE(trace.ancestors(std::to_string(n)) == expected[n]);
    }
  }
}

TEST_CASE("traced random programs keep their results, and account for every byte") {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    Config config{.split = "static", .device_memory = 1500, .window = seed % 2 == 0 ? 3U : 100U};
    if (seed > 4) config.simulate = "workstation";
    double received = 0;
    const RecordedTrace trace = trace_of(
        [&](Runtime& runtime) {
          const auto program = random_program(seed, 40);
          REQUIRE(run_on(runtime, program) == run_sequentially(program));
          for (const auto& usage : runtime.usage()) {
            received += static_cast<double>(usage.bytes_received);
          }
        },
        config, 2);
    auto arrivals = trace.events("transfer");
    std::erase_if(arrivals, [](const Json& event) {
      return event["args"]["to"] == 0 || event["args"]["to"] == event["args"]["from"];
    });
    CHECK(received > 0);
    CHECK(sum_of(arrivals, "bytes") == received);
  }
}

TEST_CASE("a simulation's trace has its exact times") {
  const PlatformFile platform = plain_platform();
  const RecordedTrace trace = trace_of(
      [](Runtime& runtime) {
        const auto x = runtime.buffer<double>(125'000);
        const Phase phase = runtime.phase("solve");
        runtime.submit("first", no_work, out(x), cost(Cost{2e6, 0}));
        runtime.parallel_for(x.size(), increment, inout(x), cost(Cost{6e6, 8}), on("cuda"));
        runtime.submit("last", no_work, in(x), cost(Cost{1e6, 0}));
        runtime.wait();
      },
      {.simulate = platform.path()});
  const auto times = [&](const std::string& category, const std::string& name = "") {
    Json all = Json::array();
    for (const Json& each : trace.events(category, name)) all.push_back({each["ts"], each["dur"]});
    return all.dump();
  };
  CHECK(trace.header()["devices"][1]["roof"]["flops"] == 6e9);
  CHECK(times("task", "first") == "[[0.0,2000.0]]");
  CHECK(times("transfer") == "[[2000.0,1000.0],[4000.0,1000.0]]");
  CHECK(times("chunk") == "[[3000.0,1000.0]]");
  CHECK(times("task", "last") == "[[5000.0,1000.0]]");
  CHECK(times("wait").starts_with("[[0.0,6000.0]"));
  CHECK(times("idle").find("[2000.0,3000.0]") != std::string::npos);
  CHECK(trace.events("stall").size() == 2);
  CHECK(sum_of(trace.events("stall"), "since") == 2000 + 4000);
  CHECK(trace.task("last")["ready"] == 4000);
  CHECK(trace.task("increment")["parts"][0]["flops"] == 6e6);
  CHECK(trace.task("increment")["devices"] == Json::array({1}));
  CHECK(trace.events("compile", "increment").size() == 1);
  CHECK(trace.events("counter", "memory").front()["args"]["bytes"] == 1'000'000);
  REQUIRE(trace.events("phase", "solve").size() == 2);
  CHECK(trace.events("phase").back()["ts"] == 6000);
}

TEST_CASE("a trace has the split of each launch, and the evictions") {
  const PlatformFile platform = plain_platform();
  const RecordedTrace trace = trace_of(
      [](Runtime& runtime) {
        const std::array buffers{runtime.buffer<double>(1000), runtime.buffer<double>(1000)};
        for (const auto& x : buffers) runtime.parallel_for(1000, increment, inout(x)).get();
      },
      {.split = "static:0.25,0.75", .device_memory = 8000, .simulate = platform.path()});
  const auto splits = trace.events("counter", "split of increment");
  REQUIRE(splits.size() == 2);
  CHECK(splits[1]["args"] == Json{{"cpu", 0.25}, {"cuda:0", 0.75}});
  REQUIRE(trace.events("eviction").size() == 1);
  CHECK(trace.events("eviction")[0]["args"]["bytes"] ==
        trace.events("counter", "memory")[0]["args"]["bytes"]);
}

TEST_CASE("a wait inside a task divides its slice, and a weak access shows in its children") {
  const RecordedTrace trace = trace_of([](Runtime& runtime) {
    const auto x = runtime.buffer<int>(1);
    runtime.submit("writer", no_work, out(x)).get();
    const auto body = [&](auto& /*weak*/) {
      runtime.submit("child", no_work, in(x));
      runtime.wait();
    };
    runtime.submit("parent", body, weak(in(x))).get();
  });
  CHECK(trace.events("task", "parent").size() == 2);
  CHECK(trace.task("child")["parent"] == trace.task("parent")["id"]);
  CHECK(trace.ancestors("parent").empty());
  CHECK(trace.ancestors("child") == std::set<std::string>{"writer"});
  CHECK(trace.events("wait", "wait").front()["args"]["task"] == trace.task("parent")["id"]);
  CHECK(trace.events("wait", "future").size() == 2);
}

TEST_CASE("a trace tells which tasks failed and why, and which were skipped") {
  const RecordedTrace trace = trace_of([](Runtime& runtime) {
    const auto x = runtime.buffer<int>(1);
    runtime.submit("thrower", [](auto) { throw std::runtime_error("a \"bad\" pivot"); }, out(x));
    runtime.submit("reader", no_work, in(x));
    runtime.submit("bystander", no_work);
    CHECK_THROWS(runtime.wait());
  });
  CHECK(trace.task("thrower")["status"] == "failed");
  CHECK(trace.task("thrower")["error"] == "a \"bad\" pivot");
  CHECK(trace.task("reader")["status"] == "skipped");
  CHECK(!trace.task("bystander").contains("status"));
}

TEST_CASE("names stay text in a trace") {
  const std::vector<std::string> names{"=SUM(A1), \"x\"", "</script>\\\n\t", "größe 行列",
                                       std::string("a\0b", 3)};
  const RecordedTrace trace = trace_of([&](Runtime& runtime) {
    for (const std::string& name : names) runtime.submit(name, no_work);
    runtime.submit("caf\xe9", no_work);
    runtime.submit(std::string(100'000, 'n'), no_work);
    const Phase phase = runtime.phase(names[1]);
  });
  for (const std::string& name : names) CHECK(trace.events("task", name).size() == 1);
  CHECK(trace.events("task", "caf\uFFFD").size() == 1);
  CHECK(trace.events("task", std::string(1000, 'n')).size() == 1);
  CHECK(trace.events("phase", names[1]).size() == 2);
}

TEST_CASE("each thread that submits has a lane, and none of its many records is lost") {
  constexpr std::size_t tasks = 700;  // more than a block holds
  const RecordedTrace trace = trace_of([&](Runtime& runtime) {
    const auto submit = [&] {
      for (std::size_t n = 0; n < tasks; ++n) runtime.submit("task", no_work);
    };
    const std::jthread other(submit);
    submit();
  });
  std::map<int, std::size_t> by_thread;
  for (const Json& event : trace.events("task")) ++by_thread[event["args"].value("thread", 1)];
  CHECK(by_thread.size() == 2);
  CHECK(by_thread[1] == tasks);
  CHECK(by_thread.rbegin()->second == tasks);
}

TEST_CASE("a phase or a future may outlive its traced runtime") {
  Phase phase;
  Future<> future;
  const RecordedTrace trace = trace_of([&](Runtime& runtime) {
    phase = runtime.phase("first");
    phase = runtime.phase("open");
    future = runtime.submit("task", no_work);
  });
  future.get();
  phase = {};
  CHECK(trace.events("phase", "first").size() == 2);
  CHECK(trace.events("phase", "open").size() == 2);
}

TEST_CASE("a second runtime does not overwrite the trace of the first") {
  const TraceFile file;
  std::string warning;
  const Config config = file.added_to({.on_warning = [&](const auto& text) { warning = text; }});
  for (const char* name : {"one", "two"}) runtime_with(1, 0, config).submit(name, no_work);
  CHECK(file.read().events("task", "one").size() == 1);
  CHECK(RecordedTrace(file.path().replace_filename("trace.2.json")).events("task", "two").size() ==
        1);
  CHECK_THAT(warning, contains("trace.2.json"));
}

TEST_CASE("a trace that cannot be written is reported") {
  const TraceFile file;
  CHECK_THROWS_WITH(runtime_with(1, 0, {.trace = file.path() / "t.json"}),
                    contains("t.json: No such file"));
  CHECK_THROWS_WITH(runtime_with(1, 0, {.trace = "/dev/full"}), contains("No space left"));

  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  std::string warning;
  {
    Runtime runtime = runtime_with(1, 0,
                                   {.trace = "/dev/fd/" + std::to_string(ends[1]),
                                    .on_warning = [&](const auto& text) { warning = text; }});
    for (const int end : ends) close(end);
    CHECK(runtime.submit("task", [] { return 7; }).get() == 7);
  }
  CHECK_THAT(warning, contains("Broken pipe"));
}

TEST_CASE("a thread that outruns the writer waits for it") {
  detail::Alarm alarm;
  detail::BlockPool pool(alarm);
  detail::LogBlock* written = pool.take_next();
  for (std::size_t n = 1; n < detail::BlockPool::backlog; ++n) pool.take_next();
  detail::LogBlock* next = nullptr;
  alarm.sleep(std::chrono::seconds(0));
  std::jthread recorder([&] { next = pool.take_next(); });
  for (int ring = 0; ring < 2; ++ring) alarm.sleep(std::chrono::seconds(60));
  pool.give_back(*written);
  recorder.join();
  CHECK(next == written);
  alarm.confirm_finished();
  CHECK(pool.take_next() == nullptr);
}

TEST_CASE("the times of an OpenCL device lie between the host's", "[.][opencl]") {
  const TraceFile file;
  {
    Runtime runtime(file.added_to({.devices = "cpu,opencl", .split = "static"}));
    std::vector<double> x(10'000);
    for (int launch = 0; launch < 3; ++launch) {
      runtime.parallel_for(x.size(), increment, inout(runtime.wrap(x)));
      runtime.wait();
    }
  }
  const RecordedTrace trace = file.read();
  trace.check_consistency();
  for (const Json& launch : trace.events("submit")) {
    CHECK(launch["args"]["parts"].size() == trace.header()["devices"].size());
    for (const Json& chunk : trace.events("chunk")) {
      if (chunk["args"]["id"] != launch["args"]["id"]) continue;
      CHECK(chunk["ts"].get<double>() + chunk["dur"].get<double>() <= launch["args"]["ended"]);
    }
  }
  CHECK(trace.events("submit").size() == 3);
}

}  // namespace
}  // namespace hetra::test
