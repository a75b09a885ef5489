// What every device owes the runtime: variants, portable kernels, times and the cache.
#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

#include "devices/harness.hpp"
#include "devices/saxpy.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

using namespace hetra;
using namespace hetra::detail;
using namespace hetra::test;

namespace {

bool generates_code(const Device& device) { return device.info().kind != DeviceKind::cpu; }

void run(Device& device, const Call& call, const Box3& chunk, std::vector<RawView> views) {
  const auto program = device.compile(call, {});
  start(device, {&call, program.get(), chunk, std::move(views)}).wait();
}

// The device holds the words from `held` on, of views that start at 0.
void check_saxpy(Device& device, const Program* program, Index held, Index lo, Index hi) {
  const Index count = hi + 300 - held;
  const Words x = pattern(count, 1);
  Words y = pattern(count, 2);
  const auto x_memory = upload(device, x);
  const auto y_memory = upload(device, y);
  Call call = saxpy_work(3);
  call.range = range(0, held + count);
  const Extent3 extent{1, 1, held + count};
  const Launch launch{&call,
                      program,
                      range(lo, hi),
                      {{}, view_of(*x_memory, extent, -held), view_of(*y_memory, extent, -held)}};
  CHECK(start(device, launch).error().empty());
  for (Index i = lo - held; i < hi - held; ++i) y[i] += 3 * x[i];
  CHECK(first_difference(download(*y_memory, count), y) == -1);
}

// Adds to each of the functions in `work` a last step.
void then(Call& call, const std::function<void()>& step) {
  const auto extend = [&](auto& function) {
    if (!function) return;
    function = [before = function, step](auto... arguments) {
      before(arguments...);
      step();
    };
  };
  extend(call.cpu);
  extend(call.cuda);
  extend(call.opencl);
}

}  // namespace

TEST_CASE("a host function runs on each of many chunks in flight") {
  constexpr Index chunks = 150;
  constexpr Index size = 37;
  const Call call = copying_work();
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    CHECK(device->compile(call, {}) == nullptr);
    const Words words = pattern(chunks * size, 1);
    const auto from = upload(*device, words);
    const auto to = upload(*device, pattern(words.size(), 2));
    const Extent3 extent{1, 1, words.size()};
    std::vector<Pending> pending;
    pending.reserve(chunks);
    for (Index i = 0; i < chunks; ++i) {
      pending.push_back(start(*device, {&call,
                                        nullptr,
                                        range(i * size, (i + 1) * size),
                                        {view_of(*from, extent), view_of(*to, extent)}}));
    }
    for (const Pending& launch : pending) CHECK(launch.error().empty());
    CHECK(first_difference(download(*to, words.size()), words) == -1);
  }
}

TEST_CASE("a chunk that comes in pieces is covered, and nothing beyond it") {
  constexpr Index size = 37;
  const int pieces = GENERATE(2, 3, 50);
  const Call call = copying_work();
  const Words words = pattern(pieces * size + 1, 1);
  Words expected = words;
  expected.back() = 0;
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    const auto from = upload(*device, words);
    const auto to = upload(*device, Words(words.size()));
    const Extent3 extent{1, 1, words.size()};
    start(*device, Launch{.call = &call,
                          .chunk = range(0, pieces * size),
                          .views = {view_of(*from, extent), view_of(*to, extent)},
                          .pieces = pieces,
                          .piece = [](int i) { return range(i * size, (i + 1) * size); }})
        .wait();
    CHECK(first_difference(download(*to, words.size()), expected) == -1);
  }
}

TEST_CASE("what a host function throws arrives after the work that it had started") {
  constexpr Index count = 1 << 20;
  Call call = copying_work();
  then(call, [] { throw std::domain_error("the variant's own"); });
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    const auto from = upload(*device, pattern(count, 1));
    const auto to = upload(*device, pattern(count, 2));
    const Extent3 extent{1, 1, count};
    CHECK_THROWS_AS(
        run(*device, call, range(0, count), {view_of(*from, extent), view_of(*to, extent)}),
        std::domain_error);
    CHECK(first_difference(download(*to, count), pattern(count, 1)) == -1);
  }
}

TEST_CASE("times lie between an operation's start and its end, and grow with the work") {
  constexpr Index count = 8 << 20;
  const Call call = copying_work();
  Words host = pattern(count, 1);
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    const auto from = upload(*device, host);
    const auto to = upload(*device, host);
    // The least of a few, since any one can be held up.
    const auto seconds = [&](const auto& operation) {
      double least = INFINITY;
      for (int i = 0; i < 5; ++i) {
        const double before = host_seconds();
        const Outcome outcome = start(*device, operation).wait();
        CHECK(before <= outcome.start);
        CHECK(outcome.start <= outcome.end);
        CHECK(outcome.end <= host_seconds());
        least = std::min(least, outcome.end - outcome.start);
      }
      return least;
    };
    for (const Copy& large : {upload_of(host, *from), download_of(*from, host),
                              Copy{{from.get()}, {to.get()}, count * sizeof host[0]}}) {
      Copy small = large;
      small.row_bytes = 4;
      CHECK(seconds(small) < seconds(large));
    }
    const std::vector views{view_of(*from, {1, 1, count}), view_of(*to, {1, 1, count})};
    CHECK(seconds(Launch{&call, nullptr, range(0, 1), views}) <
          seconds(Launch{&call, nullptr, range(0, count), views}));
  }
}

TEST_CASE("a portable kernel keeps to its chunk, whatever the offset and the tail") {
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    INFO(device->info().id());
    const auto program = device->compile(saxpy_work(3), {});
    check_saxpy(*device, program.get(), 0, 0, 1);
    check_saxpy(*device, program.get(), 0, 5, 5 + 1024);
    check_saxpy(*device, program.get(), 1000, 1003, 4001);
    check_saxpy(*device, program.get(), Index{5} << 30, (Index{5} << 30) + 1,
                (Index{5} << 30) + 778);
  }
}

TEST_CASE("a portable kernel runs on a box of three dimensions") {
  const Extent3 extent{5, 19, 71};
  const Box3 chunk{{1, 2, 3}, {4, 19, 70}};
  const Call call{
      .name = "number",
      .rank = 3,
      .range = {{0, 0, 0}, extent},
      .arguments = {words_argument},
      .portable =
          &recorded<3, decltype(samples::number_3d), ViewParameter<std::uint32_t, 3>>("number")};
  Words expected(extent.size());
  for (Index i = 0; i < extent.size(); ++i) {
    const Extent3 at{i / extent[2] / extent[1], i / extent[2] % extent[1], i % extent[2]};
    if (detail::contains(chunk, shifted({{0, 0, 0}, {1, 1, 1}}, at)))
      expected[i] = i + extent.size();
  }
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    INFO(device->info().id());
    const auto memory = upload(*device, Words(extent.size()));
    CHECK_NOTHROW(run(*device, call, chunk, {view_of(*memory, extent)}));
    CHECK(first_difference(download(*memory, extent.size()), expected) == -1);
  }
}

TEST_CASE("a reduction fills all its private copies") {
  constexpr Index count = 10'007;
  constexpr Index copies = 300;
  const Call call{
      .name = "add_up",
      .range = range(0, count),
      .arguments = {words_argument, scalar(std::uint32_t{0}, ArgumentKind::reduced)},
      .portable = &recorded<1, decltype(samples::add_up), ViewParameter<const std::uint32_t, 1>,
                            ReducedParameter<std::uint32_t, 1>>("add_up")};
  const Words values = pattern(count, 1);
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    for (const bool in_registers : {false, true}) {
      INFO(device->info().id() << (in_registers ? ", in registers" : ""));
      const auto input = upload(*device, values);
      const auto totals = upload(*device, pattern(copies, 2));
      const auto program =
          device->compile(call, {.reductions = {{.most_elements = in_registers ? 1 : 2}}});
      const Launch launch{&call,
                          program.get(),
                          range(7, count),
                          {view_of(*input, {1, 1, count}), view_of(*totals, {1, 1, 1})},
                          copies};
      CHECK(start(*device, launch).error().empty());
      const Words parts = download(*totals, copies);
      CHECK(std::reduce(parts.begin(), parts.end()) ==
            std::reduce(values.begin() + 7, values.end()));
    }
  }
}

TEST_CASE("a device compiles on one thread while another copies") {
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    INFO(device->info().id());
    auto compiling =
        std::async(std::launch::async, [&] { return device->compile(saxpy_work(3), {}); });
    for (std::uint32_t i = 0; i < 20; ++i)
      CHECK(download(*upload(*device, pattern(9, i)), 9) == pattern(9, i));
    check_saxpy(*device, compiling.get().get(), 0, 0, 100);
  }
}

TEST_CASE("a compilation that can be stopped gives the same program, or ends when told to") {
  const TemporaryDirectory directory;
  for (const auto& device : devices_under_test(directory.path())) {
    if (!generates_code(*device)) continue;
    INFO(device->info().id());
    std::filesystem::remove_all(directory.path() / "kernels");
    const std::stop_source stopped;
    stopped.request_stop();
    CHECK_THROWS_WITH(device->compile(saxpy_work(3), {}, stopped.get_token()),
                      "the compilation was abandoned");
    const std::stop_source running;
    check_saxpy(*device, device->compile(saxpy_work(3), {}, running.get_token()).get(), 0, 0, 100);
    CHECK(cache_entries(directory.path()).size() == 1);
  }
}

TEST_CASE("work without a variant for the device does not compile") {
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    CHECK_THROWS_WITH(device->compile({.name = "bare"}, {}),
                      "'bare' has no variant for " + device->info().id());
  }
}

TEST_CASE("a compiled kernel is kept, and a spoilt cache costs only a compilation") {
  namespace fs = std::filesystem;
  const std::size_t count = devices_under_test().size();
  for (std::size_t index = 0; index < count; ++index) {
    const TemporaryDirectory directory;
    const auto compile_and_run = [&](const fs::path& cache_dir) {
      const auto device = std::move(devices_under_test(cache_dir)[index]);
      if (!generates_code(*device)) return false;
      INFO(device->info().id());
      check_saxpy(*device, device->compile(saxpy_work(3), {}).get(), 0, 0, 100);
      return true;
    };
    if (!compile_and_run(directory.path())) continue;
    REQUIRE(cache_entries(directory.path()).size() == 1);
    const fs::path entry = cache_entries(directory.path()).front();

    // Compiling again would replace the file.
    const auto long_ago = fs::last_write_time(entry) - std::chrono::minutes(30);
    fs::last_write_time(entry, long_ago);
    compile_and_run(directory.path());
    CHECK(fs::last_write_time(entry) <= long_ago);

    const auto half = fs::file_size(entry) / 2;
    fs::resize_file(entry, half);
    compile_and_run(directory.path());
    CHECK(fs::file_size(entry) > half);

    compile_and_run(entry);  // a file, so no cache can be made under it
  }
}

TEST_CASE("a variant that takes long on the host holds up neither its caller nor copies") {
  for (const auto& device : devices_under_test()) {
    if (!generates_code(*device)) continue;
    INFO(device->info().id());
    std::promise<void> release;
    Call call = copying_work();
    then(call, [released = release.get_future().share()] { released.wait(); });
    const auto from = upload(*device, pattern(9, 1));
    const auto to = upload(*device, pattern(9, 2));
    const Pending launch =
        start(*device,
              {&call, nullptr, range(0, 9), {view_of(*from, {1, 1, 9}), view_of(*to, {1, 1, 9})}});
    CHECK(download(*upload(*device, pattern(9, 3)), 9) == pattern(9, 3));
    release.set_value();
    CHECK(launch.wait().in_variant > 0);
    CHECK(download(*to, 9) == pattern(9, 1));
  }
}
