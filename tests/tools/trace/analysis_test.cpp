// Small graphs whose figures are worked out by hand.
#include <algorithm>
#include <numeric>
#include <random>

#include "support/catch.hpp"
#include "tools/trace/trace_text.hpp"
#include "trace/phase_rows.hpp"

namespace hetra::test {
namespace {

using trace::Time;
using Ids = std::vector<std::uint64_t>;
using Times = std::vector<Time>;

void check_path(const TraceText& text, Time microseconds, const Ids& ids) {
  const trace::Trace read = text.read();
  const trace::CriticalPath path = analyse(read).critical_path;
  Ids found;
  for (const trace::TaskIndex task : path.tasks) found.push_back(read.tasks[task].id);
  CHECK(found == ids);
  CHECK(path.length == microseconds * us);
}

// Busy, and then idle for a dependency, data, submission, compilation and scheduling.
void check_device(const trace::DeviceTime& device, Times microseconds) {
  Times times{device.busy};
  times.insert(times.end(), device.idle.begin(), device.idle.end());
  for (Time& time : microseconds) time *= us;
  microseconds.push_back(0);  // there are no other ranks
  CHECK(times == microseconds);
}

Time bound_of(const trace::Analysis& analysis, const std::string& kind) {
  return std::ranges::find(analysis.bounds, kind, &trace::Bound::kind)->time;
}

TEST_CASE("a diamond") {
  TraceText text;
  text.task(1, "top", 0, 0, 0, 10)
      .task(2, "side", 0, 0, 10, 40, R"(,"ready":10,"after":[1])")
      .task(3, "side", 1, 0, 12, 32, R"(,"ready":10,"after":[1])")
      .task(4, "bottom", 0, 0, 40, 45, R"(,"ready":40,"after":[2,3])")
      .wait(0, 45);
  check_path(text, 45, {1, 2, 4});
  const trace::Analysis analysis = text.analysed();
  CHECK(analysis.run.length() == 45 * us);
  CHECK(bound_of(analysis, "work") == 32'500);
  CHECK(bound_of(analysis, "submission") == 0);
  CHECK(analysis.bounds.front().kind == "critical path");
  check_device(analysis.devices[0], {65, 23, 0, 0, 0, 2});
  check_device(analysis.devices[1], {0, 45, 0, 0, 0, 0});
  CHECK(analysis.kernels.front().tasks == 2);
  CHECK(analysis.kernels.front().busy == 50 * us);
}

TEST_CASE("the critical path follows the program's waits") {
  const auto with_wait = [](const std::string& kind, const std::string& args) {
    return TraceText()
        .task(1, "short", 0, 0, 0, 10)
        .task(2, "long", 1, 0, 0, 30)
        .instant("join", "join", 0, R"("id":3,"after":[1])")
        .wait(1, 30, kind, args)
        .task(4, "next", 0, 30, 30, 55);
  };
  check_path(with_wait("wait", ""), 55, {2, 4});
  check_path(with_wait("future", R"("for":1)"), 35, {1, 4});
  check_path(with_wait("host view", R"("for":3)"), 35, {1, 4});
  check_path(with_wait("window", ""), 30, {2});
  // Another thread did not wait.
  check_path(
      with_wait("wait", "").lane(5, "thread", 0).task(5, "other", 1, 31, 31, 91, R"(,"thread":5)"),
      60, {5});
}

TEST_CASE("a launch that overlapped its predecessor does not make the path longer than the run") {
  const trace::Analysis analysis = TraceText()
                                       .task(1, "left", 0, 0, 0, 30)
                                       .task(2, "right", 1, 0, 5, 25, R"(,"after":[1])")
                                       .task(3, "both", 0, 0, 30, 40, R"(,"ready":30,"after":[2])")
                                       .analysed();
  CHECK(analysis.critical_path.length == 40 * us);
}

TEST_CASE("waits and submissions at one instant keep their order") {
  check_path(TraceText()
                 .task(1, "a", 0, 0, 0, 10)
                 .wait(0, 10)
                 .task(2, "instant", 0, 10, 10, 10)
                 .wait(10, 10, "future", R"("for":2)")
                 .task(3, "b", 0, 10, 10, 30)
                 .wait(10, 30)
                 .task(4, "c", 0, 30, 30, 35),
             35, {1, 3, 4});
}

TEST_CASE("children follow a part of their parent, which follows what it waited for") {
  TraceText text;
  text.submit(1, "parent", 0, 50)
      .span("task", "parent", TraceText::worker, 0, 10, R"("id":1)")
      .task(2, "child", 1, 4, 20, 40, R"(,"parent":1)")
      .instant("wait", "wait", 45, R"("task":1,"since":10)")
      .span("task", "parent", TraceText::worker, 45, 50, R"("id":1)")
      .task(3, "late child", 1, 47, 47, 57, R"(,"parent":1)")
      .task(4, "successor", 0, 0, 57, 58, R"(,"ready":57,"after":[1])")
      .wait(0, 58);
  check_path(text, 4 + 20 + 2 + 10 + 1, {1, 2, 3, 4});
  CHECK(text.analysed().critical_path.times == Times{6 * us, 20 * us, 10 * us, 1 * us});
}

TEST_CASE("a task ends no earlier than its joins") {
  check_path(TraceText()
                 .task(1, "writer", 0, 0, 0, 30)
                 .task(2, "weak", 1, 0, 0, 1)
                 .instant("join", "join", 0, R"("id":3,"after":[1],"parent":2)")
                 .task(4, "reader", 0, 0, 30, 35, R"(,"ready":30,"after":[2])"),
             35, {1, 4});
}

TEST_CASE("a shared launch counts once, and a copy is hidden while its accelerator computes") {
  TraceText text;
  text.submit(1, "k", 0, 40,
              R"(,"devices":[0,1],"parts":[{"device":0,"work":1},{"device":1,"work":3,"flops":9}])")
      .chunk(1, "k", TraceText::worker, 0, 20)
      .chunk(1, "k", TraceText::worker + 1, 0, 20)
      .stall(1, "data", 1, 0, 10)
      .copy("x", 0, 1, 0, 10)
      .chunk(1, "k", TraceText::gpu, 10, 40)
      .copy("x", 1, 0, 35, 55)
      .copy("x", 1, 1, 55, 56)
      .wait(0, 56);
  check_path(text, 40, {1});
  const trace::Analysis analysis = text.analysed();
  check_device(analysis.devices[0], {40, 40, 32, 0, 0, 0});
  check_device(analysis.devices[1], {30, 0, 26, 0, 0, 0});
  CHECK(analysis.devices[1].share == 0.75);
  CHECK(analysis.kernels.at(1).declared_busy == 30 * us);
  REQUIRE(analysis.links.size() == 2);
  CHECK(analysis.links[0].hidden_bytes == 0);
  CHECK(analysis.links[1].hidden_bytes == 250);
  CHECK(bound_of(analysis, "link") == 20 * us);
  CHECK(bound_of(analysis, "work") == 30 * us);
}

TEST_CASE("idle time for compilation and data") {
  const trace::Analysis analysis = varied_trace().analysed();
  check_device(analysis.devices[0], {10, 30, 20, 0, 20, 0});
  check_device(analysis.devices[1], {10, 10, 10, 0, 10, 0});
}

TEST_CASE("idle time for submission") {
  // The program holds worker 0 until 30, and submits the third task 20 later than it could have.
  const trace::Analysis analysis = TraceText(3)
                                       .task(1, "a", 1, 0, 0, 10)
                                       .task(2, "b", 2, 0, 0, 10)
                                       .task(3, "c", 1, 0, 10, 20)
                                       .task(4, "d", 0, 30, 30, 40, R"(,"after":[1])")
                                       .wait(30, 40)
                                       .analysed();
  check_device(analysis.devices[0], {40, 10 + 20, 0, 10 + 10 + 30, 0, 0});
  CHECK(bound_of(analysis, "submission") == 30 * us);
}

TEST_CASE("a phase lasts until its tasks and their children have ended") {
  const trace::Analysis analysis = TraceText()
                                       .phase(1, "outer", 0, 4)
                                       .phase(2, "step", 0, 2)
                                       .phase(3, "step", 50, 51)
                                       .task(1, "a", 0, 1, 1, 11)
                                       .task(2, "child", 1, 5, 5, 25, R"(,"parent":1)")
                                       .task(3, "b", 0, 3, 11, 31)
                                       .analysed();
  const auto figures = [&](std::size_t i) {
    const trace::PhaseTime& phase = analysis.phases.at(i);
    return Times{phase.count, phase.tasks, phase.elapsed / us, phase.busy / us};
  };
  CHECK(figures(0) == Times{2, 2, 26, 30});
  CHECK(figures(1) == Times{1, 3, 31, 50});
}

TEST_CASE("sums of overlapping times stop at the greatest time") {
  constexpr double end = 1e12;
  TraceText text;
  text.task(1, "t", 0, 0, end / 2, end);
  for (int id = 0; id < 20'000; ++id) {
    text.phase(id, "p", 0, 1)
        .copy("x", 0, 1, 0, end)
        .span("compile", "t", TraceText::compiler, 0, end);
  }
  const trace::Analysis analysis = text.analysed();
  CHECK(analysis.phases.at(0).busy == std::numeric_limits<trace::Time>::max());
  for (const trace::Finding& finding : analysis.findings) {
    CHECK((finding.at_stake >= 0 && finding.at_stake <= analysis.run.length()));
  }
}

TEST_CASE("a phase takes the first free row, however many are taken") {
  const TraceText text = TraceText()
                             .phase(1, "a", 0, 5)
                             .phase(2, "b", 1, 2)
                             .phase(3, "c", 1, 9)
                             .phase(4, "d", 5, 6)
                             .phase(5, "e", 5, 7);
  CHECK(phase_rows(text.read()) == std::vector<std::uint32_t>{0, 1, 2, 0, 1});
  trace::Trace nested;
  nested.phases.assign(300'000, {{0, 1}});
  CHECK(phase_rows(nested).back() == 299'999);
}

TEST_CASE("a long chain and deep nesting need no stack") {
  constexpr int count = 30'000;
  const std::string link = GENERATE(R"(,"after":[{}])", R"(,"parent":{})");
  TraceText text;
  for (int id = count; id > 0; --id) {
    text.task(id, "t", 0, id, id, id + 1, fmt::format(fmt::runtime(link), id - 1));
  }
  CHECK(text.phase(1, "all", 0, 2).analysed().critical_path.length == count * us);
}

TEST_CASE("on random graphs the path is the longest, and busy and idle time add up") {
  std::mt19937 random(GENERATE(range(0, 20)));
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  TraceText text(3);
  std::vector<int> free_from(3);
  std::vector<int> ends{0};
  std::vector<int> earliest{0};
  for (int id = 1; id <= 30; ++id) {
    const int left = below(id);
    const int right = below(id);
    const int worker = below(3);
    const int duration = below(9);
    const int ready = std::max({id, ends[left], ends[right]});
    const int start = std::max(ready, free_from[worker]) + below(3);
    free_from[worker] = ends.emplace_back(start + duration);
    earliest.push_back(std::max(earliest[left], earliest[right]) + duration);
    text.task(id, "t", worker, id, start, start + duration,
              fmt::format(R"(,"ready":{},"after":[{},{}])", ready, left, right));
  }
  const trace::Analysis analysis = text.analysed();
  CHECK(analysis.critical_path.length == std::ranges::max(earliest) * us);
  CHECK(analysis.bounds.front().time <= analysis.run.length());
  for (const trace::DeviceTime& device : analysis.devices) {
    CHECK(std::accumulate(device.idle.begin(), device.idle.end(), device.busy) ==
          analysis.run.length() * device.lanes);
  }
}

}  // namespace
}  // namespace hetra::test
