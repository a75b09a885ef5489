// Programs with a known flaw, run by the runtime on simulated platforms.
#include <hetra/hetra.hpp>

#include "runtime/support/platforms.hpp"
#include "support/catch.hpp"
#include "tools/trace/trace_text.hpp"

namespace hetra::test {
namespace {

// On the plain platform a flop of one core takes a nanosecond.
auto taking(double microseconds) { return cost(Cost{1000 * microseconds, 0}); }

const auto nothing = [](auto... /*views*/) {};

Config simulating(const std::string& platform, int cpus = 0) {
  Config config;
  config.simulate = platform;
  if (cpus > 0) config.set("cpus", std::to_string(cpus));
  return config;
}

trace::Analysis analysis_of(Config config, const std::function<void(Runtime&)>& program) {
  const TemporaryDirectory folder;
  config.set("trace", (folder.path() / "t.json").string());
  {
    Runtime runtime(config);
    program(runtime);
  }
  return analyse(trace::read_trace(folder.path() / "t.json"));
}

void check_first(const trace::Analysis& analysis, const std::string& kind,
                 const std::string& mention) {
  const trace::Finding& first = analysis.findings.at(0);
  INFO(first.what);
  CHECK(first.kind == kind);
  CHECK_THAT(first.what, contains(mention));
}

void launch(Runtime& runtime, const Buffer<double>& x, Index size, const std::string& devices) {
  runtime.parallel_for(size, increment, inout(x), on(devices));
}

Buffer<double> zeros(Runtime& runtime, Index size) {
  auto x = runtime.buffer<double>(size);
  runtime.submit("clear", [](auto view) { std::ranges::fill(view, 0.0); }, out(x));
  return x;
}

TEST_CASE("a simulated run has the figures that its costs give") {
  const PlatformFile platform = plain_platform();
  const trace::Analysis analysis = analysis_of(simulating(platform.path()), [](Runtime& runtime) {
    const auto x = runtime.buffer<double>(1);
    runtime.submit("top", nothing, out(x), taking(100));
    runtime.submit("left", nothing, in(x), taking(300));
    runtime.submit("right", nothing, in(x), taking(200));
    runtime.wait();
    runtime.submit("parent", [&] { runtime.submit("child", nothing, taking(50)); });
  });
  CHECK(analysis.run.length() == 450 * us);
  CHECK(analysis.critical_path.length == 450 * us);
  CHECK(analysis.devices.at(0).busy == 650 * us);
  CHECK(analysis.devices.at(0).idle_for(trace::Cause::dependency) == 250 * us);
}

TEST_CASE("tasks that are too fine") {
  const int cpus = GENERATE(1, 4, 64);
  const bool is_chain = GENERATE(false, true);
  CAPTURE(cpus, is_chain);
  check_first(analysis_of(simulating("node", cpus),
                          [&](Runtime& runtime) {
                            const auto x = runtime.buffer<double>(500);
                            for (Index i = 0; i < 500; ++i) {
                              const Index place = is_chain ? 0 : i;
                              runtime.submit("crumb", nothing, out(x.slice(place, place + 1)),
                                             cost(Cost{4000, 0}));
                            }
                          }),
              "fine_tasks", "500 of them ('crumb')");
}

TEST_CASE("a serial bottleneck") {
  const int cpus = GENERATE(1, 2, 64);
  const bool waits = GENERATE(false, true);
  CAPTURE(cpus, waits);
  check_first(analysis_of(simulating("node", cpus),
                          [&](Runtime& runtime) {
                            const auto x = runtime.buffer<double>(1);
                            for (int step = 0; step < 3; ++step) {
                              runtime.submit("gather", nothing, out(x), cost(Cost{4e9, 0}));
                              if (waits) runtime.wait();
                              for (int i = 0; i < 64; ++i) {
                                runtime.submit("spread", nothing, in(x), cost(Cost{4e7, 0}));
                              }
                            }
                          }),
              "serial_bottleneck", "'gather'");
}

TEST_CASE("data that bounces between devices") {
  const int cpus = GENERATE(1, 64);
  const std::string other = GENERATE("task", "cpu", "cuda:1", "view");
  CAPTURE(cpus, other);
  constexpr Index size = 50'000;
  check_first(analysis_of(simulating("node", cpus),
                          [&](Runtime& runtime) {
                            const auto x = zeros(runtime, size);
                            for (int step = 0; step < 6; ++step) {
                              launch(runtime, x, size, "cuda:0");
                              if (other == "task") {
                                runtime.submit("fix", nothing, inout(x),
                                               cost(Cost{size, 16 * size}));
                              } else if (other == "view") {
                                runtime.host_view(inout(x))[0] = 0;
                              } else {
                                launch(runtime, x, size, other);
                              }
                            }
                          }),
              "data_bouncing", other == "task" ? "'fix'" : "'increment'");
}

TEST_CASE("runs that fill the machine lose nothing") {
  const PlatformFile platform = plain_platform();
  check_first(analysis_of(simulating("node"),
                          [](Runtime& runtime) {
                            for (int i = 0; i < 640; ++i) {
                              runtime.submit("block", nothing, cost(Cost{4e8, 0}));
                            }
                          }),
              "no_loss", "'block' has 100.0%");
  check_first(analysis_of(simulating(platform.path()),
                          [](Runtime& runtime) {
                            const auto x = zeros(runtime, 100'000);
                            for (int i = 0; i < 5; ++i) launch(runtime, x, 100'000, "cpu");
                          }),
              "no_loss", "'increment'");
}

TEST_CASE("too little device memory, and a window that is too small") {
  const PlatformFile platform = plain_platform();
  Config config = simulating(platform.path());
  config.set("device-memory", "256K");
  check_first(analysis_of(config,
                          [](Runtime& runtime) {
                            const auto x = zeros(runtime, 100'000);
                            for (int i = 0; i < 3; ++i) launch(runtime, x, 100'000, "cuda");
                          }),
              "evictions", "cuda:0 has too little memory");

  config.set("window", "4");
  check_first(analysis_of(config,
                          [](Runtime& runtime) {
                            for (int chain = 0; chain < 4; ++chain) {
                              const auto x = runtime.buffer<double>(1);
                              for (int i = 0; i < 40; ++i)
                                runtime.submit("link", nothing, out(x), taking(100));
                            }
                          }),
              "full_window", "4 tasks");
}

TEST_CASE("a failure comes first") {
  check_first(analysis_of(simulating("laptop"),
                          [](Runtime& runtime) {
                            runtime.submit("long", nothing, taking(1000));
                            runtime.submit("bad", [] { throw std::runtime_error("no\npivot"); });
                            CHECK_THROWS(runtime.wait());
                          }),
              "failed_tasks", "no\\npivot");
  check_first(TraceText().submit(1, "stuck", 0, 9, R"(,"status":"unfinished")").analysed(),
              "unfinished_tasks", "'stuck'");
}

TEST_CASE("losses to the compiler, the program, the scheduler, copies and a split") {
  const auto on_gpu = [](double start) {
    return TraceText()
        .submit(1, "k", 0, start + 10, R"(,"devices":[1])")
        .chunk(1, "k", TraceText::gpu, start, start + 10)
        .wait(0, start + 10);
  };
  check_first(on_gpu(90)
                  .span("compile", "k", TraceText::compiler, 0, 90)
                  .stall(1, "compilation", 1, 0, 90)
                  .analysed(),
              "compilation", "'k' held work up for 90 us (90.0%");
  check_first(on_gpu(90).analysed(), "slow_scheduling", "90 us");
  TraceText copying = on_gpu(90).stall(1, "data", 1, 0, 90).copy("x", 0, 1, 0, 30);
  check_first(copying.analysed(), "first_copies", "1000 B of x");
  check_first(copying.copy("x", 0, 1, 30, 90).analysed(), "exposed_transfers", "90 us");
  check_first(on_gpu(0).task(2, "next", 0, 90, 90, 100).analysed(), "late_submission",
              "80 us, came before 'next'");
  // At 1 and 10 units a microsecond, 200 units need 18.2.
  check_first(
      TraceText(1)
          .submit(1, "k", 0, 100, R"(,"parts":[{"device":0,"work":100},{"device":1,"work":100}])")
          .chunk(1, "k", TraceText::worker, 0, 100)
          .chunk(1, "k", TraceText::gpu, 0, 10)
          .analysed(),
      "unbalanced_split", "wait for cpu, which costs 81.8 us");
}

TEST_CASE("work that waits on one rank is not blamed on another's scheduler") {
  const auto two_ranks = [] {
    TraceText trace(1);
    for (const auto& [tid, role] : {std::pair(11, "worker"), {12, "thread"}, {13, "copy"}}) {
      trace.event(fmt::format(R"({{"ph":"M","name":"thread_name","tid":{},)"
                              R"("args":{{"name":"n","role":"{}","device":0,"rank":1}}}})",
                              tid, role));
    }
    return trace.wait(0, 400).span("wait", "wait", 12, 0, 400);
  };
  TraceText uneven = two_ranks();
  for (int i = 0; i < 4; ++i) uneven.task(i + 1, "t", 0, 0, 100 * i, 100 * i + 100);
  check_first(uneven.analysed(), "unbalanced_ranks", "Rank 0 computed for 400 us");
  check_first(two_ranks()
                  .task(1, "t", 0, 0, 0, 50)
                  .span("message", "halo", 13, 50, 350, R"("from":0,"to":1,"bytes":8)")
                  .task(2, "t", 1, 0, 350, 400, R"(,"after":[1],"ready":350)")
                  .analysed(),
              "exposed_messages", "'halo'");
}

TEST_CASE("a kernel far below its roofline is reported, with what is known of its code") {
  const auto analysed = [](double microseconds, const std::string& more) {
    trace::Trace trace = trace_in(
        TraceText(1)
            .task(1, "flux", 0, 0, 0, microseconds,
                  R"(,"parts":[{"device":0,"work":1,"counted_flops":1e5,"counted_bytes":1e5}])" +
                      more)
            .text());
    trace.devices[0].roof = {1e10, 2e10, 1e11};
    return analyse(trace);
  };
  check_first(analysed(200, R"(,"cpu_code":"scalar")"), "slow_kernel",
              "'flux' runs at 5.0% of the roofline of cpu");
  check_first(analysed(200, R"(,"cpu_code":"scalar")"), "slow_kernel", "is not vectorised");
  check_first(analysed(200, ""), "slow_kernel", "cannot be told");
  CHECK(std::ranges::count(analysed(60, "").findings, "slow_kernel", &trace::Finding::kind) == 0);
}

}  // namespace
}  // namespace hetra::test
