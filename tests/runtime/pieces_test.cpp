// Placement, sequences and tables of boxes.
#include <hetra/placement.hpp>

#include <fstream>
#include <thread>

#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {

struct NumberedBox {
  TableBox box;
  int first;
};
HETRA_STRUCT(NumberedBox, box, first);

namespace {

constexpr Kernel halve_piece{"halve", [](auto i, auto from, auto to) { to[i] = from[i] / 2; }};
constexpr Kernel add_piece{"add", [](auto i, auto from, auto to) { to[i] += from[i]; }};

// Forty pieces, each round of which multiplies their values by 1.5.
class Rods {
 public:
  static constexpr Index size = 4096;
  static constexpr Cost for_each_item{1e4, 8};

  explicit Rods(const Config& config)
      : rt(config), placement(rt, "rods", std::vector<Index>(40, size), for_each_item) {
    for (std::size_t piece = 0; piece < placement.size(); ++piece)
      rt.fill(rods_.emplace_back(rt.private_buffer<double>(size)), 1);
  }

  // Returns how many pieces each device has after them.
  std::vector<int> run(int rounds) {
    const auto step = [](Sequence& sequence, const auto& rod) {
      const auto half = sequence.temporary<double>(rod.extent());
      sequence.parallel_for(Box<1>{0, size}, halve_piece, in(rod), out(half),
                            cost(Cost{for_each_item.flops * size}));
      sequence.parallel_for(Box<1>{0, size}, add_piece, in(half), out(rod));
    };
    for (int round = 0; round < rounds; ++round, value_ *= 1.5) {
      for (std::size_t piece = 0; piece < rods_.size(); ++piece)
        placement[piece].submit("step", step, inout(rods_[piece]), share(size));
      rt.wait();
      if (auto better = placement.revised()) placement = *better;
    }
    std::vector<int> counts(rt.devices().size());
    for (std::size_t piece = 0; piece < rods_.size(); ++piece) {
      REQUIRE(rt.host_view(in(rods_[piece]))[size - 1] == value_);
      ++counts.at(static_cast<std::size_t>(placement[piece].device()));
    }
    return counts;
  }

  Runtime rt;
  Placement placement;

 private:
  std::vector<Buffer<double>> rods_;
  double value_ = 1;
};

// The second GPU falls to a quarter of its speed after 2.5 s.
std::string slowing_platform(const TemporaryDirectory& folder) {
  std::string file = folder.path() / "platform.json";
  std::ofstream(file) << R"({"cpu": {"cores": 2, "gflops_per_core": 1, "gb_per_s": 10}, "gpus": [
      {"gflops": 4, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50},
      {"gflops": 4, "gb_per_s": 1000, "memory_gib": 1, "link_gb_per_s": 50,
       "slowdowns": [{"at": 2.5, "speed": 0.25}]}]})";
  return file;
}

bool are_near(const std::vector<int>& counts, const std::vector<int>& expected, int slack) {
  return std::ranges::equal(counts, expected,
                            [=](int a, int b) { return std::abs(a - b) <= slack; });
}

TEST_CASE("pieces go by learned speeds, and leave a device that slows down", "[lengthy]") {
  const TemporaryDirectory folder;
  Config config = GENERATE(Config{}, Config{.split = "dynamic"}, Config{.scheduler = "heft"});
  config.simulate = slowing_platform(folder);
  Rods rods(config);
  const std::vector<int> before = rods.run(5);
  REQUIRE(rods.rt.seconds() < 2.5);
  const std::vector<int> after = rods.run(16);
  CAPTURE(config.split, config.scheduler, before, after);
  CHECK(are_near(before, {8, 16, 16}, 2));
  CHECK(are_near(after, {11, 23, 6}, config.split == "dynamic" ? 4 : 2));
}

TEST_CASE("a job that is run again does not wait to have earned its GPU", "[.cuda_double]") {
  const TemporaryDirectory folder;
  const std::vector<Index> sizes(2, 1 << 20);
  const auto placed_in = [&](Runtime& rt) { return Placement(rt, "slow", sizes, {1e3, 8}); };
  const Config config{.devices = "cpu,cuda:0", .cpus = 1, .cache_dir = folder.path()};
  {
    Runtime rt(config);
    const Placement placement = placed_in(rt);
    REQUIRE((placement[0].is_cpu() && placement[1].is_cpu()));
    // Together they take a quarter of what would earn the GPU within one run.
    const auto work = [](Sequence& /*sequence*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    };
    for (std::size_t piece = 0; piece < 2; ++piece)
      placement[piece].submit("slow", work, share(sizes[piece]));
    rt.wait();
  }
  Runtime rt(config);
  const Placement placement = placed_in(rt);
  CHECK_FALSE((placement[0].is_cpu() && placement[1].is_cpu()));
}

TEST_CASE("fixed shares hold, whatever the speeds") {
  const TemporaryDirectory folder;
  Rods rods({.split = "static:0.5,0.1,0.4", .simulate = slowing_platform(folder)});
  CHECK(rods.run(8) == std::vector{20, 4, 16});
}

TEST_CASE("a program's own splitter places pieces, and a wrong one is refused") {
  struct ToLast final : Splitter, Split {
    explicit ToLast(Segment given) : chunk(given) {}
    std::unique_ptr<Split> split(const ReadyWork& /*work*/) override {
      return std::make_unique<ToLast>(chunk);
    }
    std::optional<Segment> next(int device, int /*in_flight*/) override {
      return device == 4 ? std::exchange(chunk, {}) : Segment{};
    }
    Segment chunk;
  };
  const auto device_for = [](Segment chunk) {
    Config config{.split = "own", .simulate = "node"};
    config.splitters["own"] = [=](const PolicyContext&) { return std::make_unique<ToLast>(chunk); };
    Runtime rt(config);
    return Placement(rt, "three", std::vector<Index>{1, 2, 3}, {})[1].device();
  };
  CHECK(device_for({0, 3}) == 4);
  CHECK_THROWS_WITH(device_for({0, 2}), contains("left 1 of its 3 positions"));
  CHECK_THROWS_WITH(device_for({0, 4}), contains("lies outside"));
}

TEST_CASE("pieces without items or with an absurd cost are refused") {
  Runtime rt({.devices = "cpu"});
  CHECK(Placement(rt, "none", {}, {}).size() == 0);
  CHECK_THROWS_WITH(Placement(rt, "empty", std::vector<Index>{4, 0}, {}), contains("one item"));
  CHECK_THROWS_WITH(Placement(rt, "dear", std::vector<Index>{4}, {NAN}), contains("finite"));
  const TableBox large = TableBox::of({{}, {2048, 1024, 1024}});
  CHECK_THROWS_WITH(BoxTable<NumberedBox>({{large, 0}}), contains("2^31"));
}

TEST_CASE("--check finds a sequence's kernel that leaves its array") {
  Runtime rt({.devices = "cpu", .check = true});
  const Placement placement(rt, "one", std::vector<Index>{8}, {});
  CHECK_THROWS_WITH(placement[1], contains("'one': it has 1 pieces"));
  const auto x = rt.private_buffer<double>(8);
  rt.fill(x, 1);
  const auto too_far = [](Sequence& sequence, const auto& from) {
    sequence.parallel_for(Box<1>{0, 9}, halve_piece, in(from),
                          out(sequence.temporary<double>(Extent{9})));
  };
  CHECK_THROWS_WITH(placement[0].submit("too far", too_far, in(x)), contains("pieces_test.cpp"));
}

TEST_CASE("a table runs each of its boxes once for each layer", "[everywhere]") {
  const char* const kind = std::getenv("TEST_ACCELERATOR");
  Runtime rt({.devices = kind != nullptr ? std::string(kind) + ":0" : "cpu"});
  const std::vector<Box<3>> boxes{
      {{-1, 2, 3}, {1, 5, 8}}, {{0, 0, 0}, {3, 0, 2}}, {{7, 7, 7}, {8, 8, 8}}, {{}, {0, 0, 0}}};
  std::vector<NumberedBox> rows;
  std::vector<int> expected;
  for (const auto& [lo, hi] : boxes) {
    rows.push_back({TableBox::of({lo, hi}), static_cast<int>(expected.size())});
    for (Index i = lo[0]; i < hi[0]; ++i) {
      for (Index j = lo[1]; j < hi[1]; ++j) {
        for (Index l = lo[2]; l < hi[2]; ++l)
          expected.push_back(static_cast<int>(100 * i + 10 * j + l));
      }
    }
  }
  static constexpr Kernel number{"number",
                                 [](auto i, auto j, auto l, auto layer, const auto& row, auto to) {
                                   const auto& box = row.box;
                                   const auto line = (i - box.lo[0]) * box.size[1] + j - box.lo[1];
                                   to(layer, row.first + line * box.size[2] + l - box.lo[2]) +=
                                       k::cast<int>(1000 * layer + 100 * i + 10 * j + l);
                                 }};
  std::vector<int> found(2 * expected.size());
  const Placement placement(rt, "table", std::vector<Index>{1}, {});
  placement[0].submit(
      "number",
      [table = BoxTable(rows)](Sequence& sequence, const auto& to) {
        sequence.parallel_for(table, 2, number, out(to));
      },
      inout(rt.wrap(found, Extent{2, expected.size()})));
  rt.wait();
  for (std::size_t i = 0; i < found.size(); ++i)
    REQUIRE(found[i] == expected[i % expected.size()] + (i < expected.size() ? 0 : 1000));
}

}  // namespace
}  // namespace hetra::test
