// The passes over time loops on accelerators and ranks: deep halos, fusion and replay.
#include <hetra/placement.hpp>

#include <thread>

#include "devices/cuda_double/fresh_machine.hpp"
#include "issue/batcher.hpp"
#include "issue/repeats.hpp"
#include "loops/halo_margins.hpp"
#include "runtime/support/everywhere.hpp"
#include "runtime/support/machines.hpp"
#include "runtime/support/random_program.hpp"
#include "runtime/support/random_steps.hpp"
#include "runtime/support/ranks.hpp"
#include "runtime/support/trace_file.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace loop_passes {

struct Line {
  TableBox box;
  int first;
};
HETRA_STRUCT(Line, box, first);

namespace {

using Number = std::int64_t;

constexpr Index length = 4096;
constexpr Box<1> inner{1, length - 1};

constexpr Kernel count_up{"count", [](auto i, auto x) { x[i] = i; }};
constexpr Kernel smooth{
    "smooth", [](auto i, auto from, auto to) { to[i] = (from[i - 1] + 3 * from[i + 1]) % 1009; }};
constexpr Kernel times{"times",
                       [](auto i, auto by, auto from, auto to) { to[i] = by * from[i] % 1009; }};
constexpr Kernel add{"add", [](auto i, auto from, auto to) { to[i] = (to[i] + from[i]) % 1009; }};
constexpr Kernel sum{"sum", [](auto i, auto x, auto total) { total[0] += x[i]; }};

std::vector<Number> on_the_cpu(std::uint64_t seed, int steps) {
  Runtime plain = runtime_with(2, 0, {.tiling = false});
  return run_random_steps(plain, seed, steps);
}

Buffer<Number> counted(Runtime& rt) {
  auto x = rt.buffer<Number>(length);
  if (rt.ranks() > 1) rt.distribute(x, blocks(x.extent(), rt.ranks()));
  rt.parallel_for(length, count_up, out(x));
  return x;
}

std::vector<Number> values_of(Runtime& rt, const Buffer<Number>& x) {
  const auto view = rt.host_view(in(x));
  return {view.begin(), view.end()};
}

std::vector<Number> smoothed(Runtime& rt, int steps) {
  std::array x{counted(rt), counted(rt)};
  for (int step = 0; step < steps; ++step, std::swap(x[0], x[1]))
    rt.parallel_for(inner, smooth, in(x[0]), out(x[1]));
  return values_of(rt, x[0]);
}

// Runs the steps there and on the CPU, and returns the fused kernels of the last batch that had
// any.
std::set<std::string> fused_in(Config config, const auto& steps) {
  const TraceFile file;
  std::vector<std::vector<Number>> values;
  config.fusion = true;
  for (const Config& each : {file.added_to(config), Config{.devices = "cpu"}}) {
    Runtime rt(each);
    const std::array x{counted(rt), counted(rt), counted(rt)};
    // The first round waits for compilers and copies.
    for (int round = 0; round < 2; ++round) {
      rt.wait();
      steps(rt, x[0], x[1], x[2]);
    }
    rt.wait();
    for (const auto& buffer : x) values.push_back(values_of(rt, buffer));
  }
  CHECK(std::equal(values.begin(), values.begin() + 3, values.begin() + 3));
  const RecordedTrace trace = file.read();
  std::set<std::string> names;
  for (const Json& batch : trace.events("batch")) {
    if (!batch["args"]["fused"].empty())
      names = batch["args"]["fused"].get<std::set<std::string>>();
  }
  return names;
}

TEST_CASE("a period is found after two turns, and not in the walls of a step") {
  detail::Repeats repeats;
  const std::string_view step = "abcwxwx";
  std::string periods;
  for (int turn = 0; turn < 3; ++turn) {
    for (const char kernel : step) {
      repeats.add(&step[step.find(kernel)]);
      periods += std::to_string(repeats.period());
    }
  }
  CHECK(periods == "000000000000077777777");
  CHECK(repeats.phase() == 6);
  CHECK(repeats.add(&periods));
  CHECK(repeats.period() == 0);
}

TEST_CASE("an overlap shrinks by each halo, and a pointwise input is not left behind") {
  detail::HaloMargins margins;
  std::string seen;
  for (std::uint64_t step = 0; step < 6; ++step) {
    const std::vector<detail::LoopAccess> stencil{{.buffer = step % 2, .reads = true, .halo = 1},
                                                  {.buffer = 2, .writes = true, .halo = 0}};
    const std::vector<detail::LoopAccess> pointwise{
        {.buffer = 2, .reads = true, .halo = 0},
        {.buffer = 3, .reads = true, .halo = 0},
        {.buffer = 1 - step % 2, .writes = true, .halo = 0}};
    for (const auto& accesses : {stencil, pointwise}) {
      const auto advice = margins.next(accesses, 4);
      seen += std::to_string(advice.overlap) + (advice.exchanged > 0 ? "! " : " ");
    }
  }
  CHECK(seen == "4! 4! 3 3 2 2 1 1 0 0 4! 4 ");
}

TEST_CASE("random loops give the same values with each pass on stand-in GPUs") {
  for (std::uint64_t seed = 1; seed <= seeds(48); ++seed) {
    CAPTURE(seed);
    Config config{.cold = true};
    if (seed % 4 != 0) config.split = seed % 4 == 1 ? "static:0,1,0,0" : "static:0,1,2,1";
    if (seed % 4 > 1) config.halos = static_cast<int>(seed % 7 * seed % 23);
    if (seed % 3 != 0) config.fusion = true;
    if (seed % 11 == 0) config.device_memory = 64 << 10;
    Runtime rt(config, fake_machine(2, 3, seed));
    const bool is_same = run_random_steps(rt, seed, 24) == on_the_cpu(seed, 24);
    REQUIRE(is_same);
  }
}

TEST_CASE("random loops report a device's fault, and leave the runtime usable") {
  for (std::uint64_t seed = 1; seed <= seeds(16); ++seed) {
    CAPTURE(seed);
    Faults faults;
    Runtime rt({.split = "static:0,1,1", .cold = true, .halos = 3, .fusion = true},
               with_faults(fake_machine(2, 2, seed), faults));
    (seed % 2 == 0 ? faults.launch : faults.copy) = static_cast<int>(seed * 5 % 37);
    const std::vector<Number> expected = [] {
      Runtime plain = runtime_with(1);
      return smoothed(plain, 80);
    }();
    CHECK_THROWS_WITH((smoothed(rt, 80), rt.wait()), contains("injected"));
    faults.clear();
    try {
      rt.wait();
    } catch (const DeviceError& error) {
      CHECK_THAT(error.what(), contains("injected"));
    }
    REQUIRE(smoothed(rt, 80) == expected);
  }
}

TEST_CASE("random loops give the same values with real fused kernels", "[everywhere]") {
  const char* const kind = std::getenv("TEST_ACCELERATOR");
  for (std::uint64_t seed = 1; kind != nullptr && seed <= seeds(4); ++seed) {
    CAPTURE(seed);
    Runtime rt({.devices = std::string(kind) + (seed % 2 == 0 ? "" : ":0"),
                .split = "static",
                .cold = true,
                .halos = 4,
                .fusion = true});
    const bool is_same = run_random_steps(rt, seed, 10) == on_the_cpu(seed, 10);
    REQUIRE(is_same);
  }
}

TEST_CASE("pointwise neighbours are fused, and temporaries are not stored", "[everywhere]") {
  if (std::getenv("TEST_ACCELERATOR") == nullptr) return;
  const Config config = configs_under_test().front();
  using Names = std::set<std::string>;
  // The first needs its range tested. The third would change what the first has yet to read.
  CHECK(fused_in(config, [](Runtime& rt, auto a, auto b, auto /*c*/) {
          rt.parallel_for(inner, smooth, in(a), out(b));
          const auto temporary = rt.buffer<Number>(length);
          rt.parallel_for(length, times, Number{3}, in(b), out(temporary));
          rt.parallel_for(inner, add, in(temporary), inout(a));
        }) == Names{"smooth + times"});
  CHECK(fused_in(config, [](Runtime& rt, auto a, auto /*b*/, auto /*c*/) {
          const auto temporary = rt.buffer<Number>(length);
          rt.parallel_for(length, times, Number{3}, in(a), out(temporary));
          rt.parallel_for(inner, add, in(temporary), inout(a));
        }) == Names{"times + add with 1 buffer not stored"});
  // Only the last step's temporary can still be read.
  CHECK(fused_in(config, [](Runtime& rt, auto a, auto b, auto /*c*/) {
          for (Number step = 0; step < 3; ++step) {
            rt.parallel_for(length, times, step, in(a), out(b));
            rt.parallel_for(length, add, in(b), inout(a));
          }
        }) == Names{"times + add", "times + add with 1 buffer not stored"});
}

TEST_CASE("launches over one table are fused where they touch the same cells", "[everywhere]") {
  if (std::getenv("TEST_ACCELERATOR") == nullptr) return;
  static constexpr Kernel triple{
      "triple", [](auto, auto, auto i, auto, const auto& line, auto from, auto to) {
        to[line.first + i] = 3 * from[line.first + i] % 1009;
      }};
  static constexpr Kernel gain{"gain", [](auto, auto, auto i, auto, const auto& line, auto from,
                                          auto to) { to[line.first + i] += from[line.first + i]; }};
  static constexpr Kernel shift{"shift",
                                [](auto, auto, auto i, auto, const auto& line, auto from, auto to) {
                                  to[line.first + i] = from[line.first + i + 1];
                                }};
  // These two have the same subscript, but a whole line shares its element.
  static constexpr Kernel mark{"mark", [](auto, auto, auto i, auto, const auto& line, auto to) {
                                 k::when(i == 7, [&] { to[line.first] = 5; });
                               }};
  static constexpr Kernel spread{"spread", [](auto, auto, auto i, auto, const auto& line, auto from,
                                              auto to) { to[line.first + i] += from[line.first]; }};
  const auto of_length = [](Index cells) { return TableBox::of({{}, {1, 1, cells}}); };
  CHECK(fused_in(configs_under_test().front(), [&](Runtime& rt, auto x, auto y, auto z) {
          const BoxTable<Line> lines({{of_length(900), 3}, {of_length(2000), 1000}});
          const auto step = [lines](Sequence& sequence, auto a, auto b, auto c) {
            sequence.parallel_for(lines, 1, triple, in(a), out(b));
            sequence.parallel_for(lines, 1, gain, in(b), out(a));
            sequence.parallel_for(lines, 1, shift, in(b), out(c));
            sequence.parallel_for(lines, 1, mark, out(c));
            sequence.parallel_for(lines, 1, spread, in(c), out(b));
          };
          Placement(rt, "lines", std::vector<Index>{1}, {})[0].submit("step", step, inout(x),
                                                                      inout(y), inout(z));
        }) == std::set<std::string>{"triple + gain"});
}

TEST_CASE("small adjoining boxes that several GPUs wait for leave their own as one copy") {
  const auto copies_for = [](Index third) {
    const TraceFile file;
    {
      Runtime rt(file.added_to({.devices = "cuda", .cold = true, .simulate = "node"}));
      const auto x = rt.buffer<Number>(3 * third);
      const auto y = rt.buffer<Number>(3 * third);
      rt.parallel_for(x.size(), count_up, out(x), on("cuda:0"), cost(Cost{1e10}));
      for (const Index part : {0, 2, 1}) {
        const Box<1> box{part * third, (part + 1) * third};
        rt.parallel_for(third, times, Number{2}, in(x.slice(box)), out(y.slice(box)),
                        on("cuda:" + std::to_string(part + 1)));
      }
      const std::vector<Number> values = values_of(rt, y);
      CHECK(std::ranges::equal(values, std::views::iota(Index{0}, y.size()), {}, {},
                               [](Index i) { return 2 * i % 1009; }));
    }
    return std::ranges::count_if(file.read().events("transfer"),
                                 [](const Json& copy) { return copy["args"]["from"] == 0; });
  };
  CHECK(copies_for(100) == 1);
  CHECK(copies_for(200'000) == 3);
}

TEST_CASE("a fill is fused with the combining of its reduction", "[everywhere]") {
  if (std::getenv("TEST_ACCELERATOR") == nullptr) return;
  const auto names =
      fused_in(configs_under_test().front(), [](Runtime& rt, auto a, auto b, auto c) {
        for (Number step = 0; step < 3; ++step) {
          rt.parallel_for(length, add, in(b), inout(a));
          rt.fill(c.slice(step, step + 1), step);
          rt.parallel_for(length, sum, in(a), reduce(c.slice(step, step + 1), plus));
        }
      });
  CHECK(names.contains("add + sum"));
  CHECK(names.contains("fill + combine reduction"));
}

TEST_CASE("deep halos take fewer copies between devices") {
  std::vector<std::size_t> copies;
  std::vector<std::vector<Number>> values;
  for (const int depth : {0, 15}) {
    const TraceFile file;
    {
      Runtime rt = runtime_with(
          1, 2, file.added_to({.split = "static:0,1,1", .cold = true, .halos = depth}));
      values.push_back(smoothed(rt, 160));
    }
    const RecordedTrace trace = file.read();
    trace.check_consistency();
    copies.push_back(trace.events("transfer").size());
  }
  CHECK(values[0] == values[1]);
  CHECK(copies[0] >= 320);
  CHECK(copies[1] <= 40);
}

TEST_CASE("random loops give the same values with deep halos between ranks", "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    for (std::uint64_t seed = 1; seed <= seeds(8); ++seed) {
      CAPTURE(ranks, seed);
      const std::vector<Number> expected = [&] {
        Runtime plain({.alone = true}, fake_machine(1));
        return run_random_steps(plain, seed, 30);
      }();
      Cluster cluster{ranks, 1, seed % 4 == 0 ? 2 : 0};
      if (seed % 3 != 0) cluster.config.halos = static_cast<int>(seed * 3 % 20);
      for (const std::string& outcome : on_ranks(cluster, [&](Runtime& rt) {
             return run_random_steps(rt, seed, 30) == expected ? "same" : "different";
           }))
        CHECK(outcome == "same");
    }
  }
}

TEST_CASE("by default, ranks exchange a long loop's halos seldom, and a short one's as they are",
          "[ranks]") {
  for (const int ranks : rank_counts(2)) {
    const auto outcomes = on_ranks({ranks}, [](Runtime& rt) {
      std::array x{counted(rt), counted(rt)};
      const auto sent_in = [&](int steps) {
        const MessageCount before = rt.messages_sent();
        for (int step = 0; step < steps; ++step, std::swap(x[0], x[1]))
          rt.parallel_for(inner, smooth, in(x[0]), out(x[1]));
        return MessageCount{rt.messages_sent().count - before.count,
                            rt.messages_sent().bytes - before.bytes};
      };
      const MessageCount few = sent_in(3);
      const MessageCount many = sent_in(330);
      return few.bytes == few.count * sizeof(Number) && many.count <= 4 * few.count
                 ? "as expected"
                 : std::to_string(many.count);
    });
    for (const std::string& outcome : outcomes) CHECK(outcome == "as expected");
  }
}

TEST_CASE("a repeated step is launched as a graph, with swapped buffers and changing scalars",
          "[.cuda_double]") {
  constexpr int steps = 100;
  const auto run = [](Runtime& rt) {
    std::array x{counted(rt), counted(rt), counted(rt)};
    {
      const std::array held{rt.host_view(inout(x[0])), rt.host_view(inout(x[1])),
                            rt.host_view(inout(x[2]))};
      for (Number step = 0; step < steps; ++step, std::swap(x[0], x[1])) {
        for (int sweep = 0; sweep < 4; ++sweep) {
          rt.parallel_for(inner, smooth, in(x[0]), out(x[2]));
          rt.parallel_for(inner, smooth, in(x[2]), out(x[1]));
        }
        rt.parallel_for(length, times, step, in(x[1]), out(x[0]));
      }
    }
    return values_of(rt, x[0]);
  };
  Runtime cpu({.devices = "cpu"});
  const std::vector<Number> expected = run(cpu);
  for (const bool replays : {true, false}) {
    const FreshMachine machine;
    Runtime rt({.devices = "cuda:0", .cold = true, .fusion = false, .replay = replays});
    CHECK(run(rt) == expected);
    const int launches = machine->calls("cuGraphLaunch") + machine->calls("cuLaunchKernel");
    // How long the batches are depends on the times that the device shows.
    CHECK((launches < 9 * steps) == replays);
    CHECK((machine->calls("cuGraphExecKernelNodeSetParams") > 0) == replays);
  }
}

TEST_CASE("on a busy GPU each step becomes one graph, unless it is very long", "[.cuda_double]") {
  using namespace detail;
  const FreshMachine cuda;
  const Config config{.devices = "cuda:0", .fusion = false};
  Machine machine = discover_machine(config);
  const Machine clock = discover_machine({.simulate = "workstation"});
  const DeviceTable devices(machine, *clock.simulation, 0);
  Strand strand([] {});
  Programs programs(devices, strand, [] {}, *clock.simulation, nullptr);
  Batcher batcher(DeviceId{0}, devices, programs, nullptr, config, [] {});

  const double seconds = GENERATE(10e-6, 2e-3);
  const std::array<Program, 9> kernels{};
  std::vector<Launch> step;
  for (const Program& kernel : kernels)
    batcher.note_time_alone(step.emplace_back(Launch{nullptr, &kernel, {{}, {1, 1, 1}}}), seconds);
  const Batchable about;
  std::vector<std::size_t> graphs;
  for (int number = 0; number < 20; ++number) {
    for (const Launch& launch : step) {
      const std::string_view why = batcher.hold(InstructionId::none, launch, about);
      if (why.empty()) continue;
      for (const Bundle& bundle : batcher.release(why, false)) {
        if (number >= 3) graphs.push_back(bundle.launches.size());
      }
    }
  }
  CHECK(graphs ==
        (seconds < 1e-3 ? std::vector<std::size_t>(17, 9) : std::vector<std::size_t>(51, 3)));
}

TEST_CASE("a graph that the driver refuses fails its launches", "[.cuda_double]") {
  const FreshMachine machine;
  Runtime rt({.devices = "cuda:0", .cold = true, .fusion = false});
  machine->fail_call(GENERATE("cuGraphLaunch", "cuGraphAddKernelNode"));
  const std::array x{counted(rt), counted(rt)};
  {
    const std::array held{rt.host_view(inout(x[0])), rt.host_view(inout(x[1]))};
    for (std::size_t step = 0; step < 400; ++step)
      rt.parallel_for(inner, smooth, in(x[step % 2]), out(x[1 - step % 2]));
  }
  CHECK_THROWS_WITH(rt.wait(), contains("cuGraph"));
  Runtime cpu({.devices = "cpu"});
  CHECK(smoothed(rt, 200) == smoothed(cpu, 200));
}

TEST_CASE("a launch that is held starts although the program never waits for it") {
  Runtime rt = runtime_with(1, 1, {.split = "static:0,1", .cold = true, .fusion = true});
  const auto x = counted(rt);
  rt.wait();
  rt.parallel_for(length, count_up, out(x), on("cuda"));
  while (rt.usage()[1].chunks < 2) std::this_thread::yield();
  CHECK(values_of(rt, x)[7] == 7);
}

}  // namespace
}  // namespace loop_passes
}  // namespace hetra::test
