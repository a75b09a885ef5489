// The whole runtime on the CUDA double.
#include <hetra/hetra.hpp>
#include <hetra/models.hpp>

#include <numeric>
#include <thread>

#include "devices/cuda_double/fresh_machine.hpp"
#include "support/temporary_directory.hpp"

namespace hetra::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t mebibyte = 1 << 20;

// Each iteration updates one of the bins, in the way that `update` does.
template <class T, class Update, class... How>
void check_array_reduction(Index bins, Update update, T first, How... how) {
  CAPTURE(bins, sizeof(T));
  constexpr Index count = 20'000;
  constexpr auto body = [](auto i, auto x, auto to) { Update{}(to, i * 7919 % to.size(), x[i]); };
  std::vector<T> x(count);
  for (Index i = 0; i < count; ++i) x[i] = static_cast<T>(i % 499 == 0 ? 2 : i % 3 == 0 ? -1 : 1);
  std::vector<T> expected(bins, first);
  for (Index i = 0; i < count; ++i) update(expected, i * 7919 % bins, x[i]);

  const FreshMachine machine;
  std::vector<T> found(bins, first);
  Runtime runtime({.devices = "cuda:0", .cold = true});
  runtime.parallel_for(count, Kernel{"bins", body}, in(runtime.wrap(x)),
                       reduce(runtime.wrap(found), how...));
  runtime.wait();
  const bool is_right = found == expected;
  CHECK(is_right);
  const CudaDouble::KernelLaunch last = machine->launches().back();
  CHECK(std::cmp_equal(last.grid[0] * last.block[0], runtime.devices()[0].items_to_fill));
  // A copy for each item, or even for each group, would be far more.
  CHECK(runtime.usage()[0].bytes_sent <= std::max(mebibyte + 4, bins * sizeof(T) + 4));
}

TEST_CASE("an array reduction of any size fills the GPU", "[.cuda_double]") {
  const auto add = [](auto& to, auto at, auto x) { to[at] += x; };
  for (const Index bins : {100, 8192, 1'000'000}) check_array_reduction(bins, add, 5, plus);
  check_array_reduction(8192, add, std::complex<double>(1, 2), plus);
  check_array_reduction(8191, add, std::int16_t{5}, plus);
}

TEST_CASE("an array reduction with any operator fills the GPU", "[.cuda_double]") {
  const Index bins = GENERATE(101, 50'001);
  const auto raise = [](auto& to, auto at, auto x) { k::when(x > to[at], [&] { to[at] = x; }); };
  check_array_reduction(bins, raise, 0.5F, maximum);
  check_array_reduction(bins, raise, std::int8_t{0}, maximum);
  const auto look_first = [](auto& to, auto at, auto x) {
    k::when(x > to[at], [&] { to[at] = k::max(to[at], x); });
  };
  check_array_reduction(bins, look_first, 0, maximum);
  check_array_reduction(
      bins, [](auto& to, auto at, auto x) { to[at] = k::min(to[at], x); }, 1.5, minimum);
  check_array_reduction(
      bins, [](auto& to, auto at, auto x) { to[at] *= x; }, std::int64_t{3}, multiplies);
  check_array_reduction(
      bins, [](auto& to, auto at, auto x) { to[at] ^= x; }, 9U, std::bit_xor{}, 0U);
}

TEST_CASE("reductions of different sizes and operators share a kernel", "[.cuda_double]") {
  const FreshMachine machine;
  Runtime runtime({.devices = "cuda:0", .cold = true});
  std::vector<int> total(1);
  std::vector<int> few(10, 1'000'000);
  std::vector<int> many(10'000);
  const auto body = [](auto i, auto sum, auto least, auto counts) {
    sum[0] += 1;
    least[i % 10] = k::min(least[i % 10], k::cast<int>(i));
    counts[i / 2] += 1;
  };
  runtime.parallel_for(20'000, Kernel{"three", body}, reduce(runtime.wrap(total), plus),
                       reduce(runtime.wrap(few), minimum), reduce(runtime.wrap(many), plus));
  runtime.wait();
  CHECK(total[0] == 20'000);
  CHECK(few == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(std::ranges::count(many, 2) == 10'000);
  CHECK(machine->launches().back().grid[0] == 32);
}

// Its iterations cannot take turns on one copy, since each has two elements in hand at once.
TEST_CASE("a reduction that cannot be made atomic keeps a copy for each item", "[.cuda_double]") {
  const FreshMachine machine;
  Runtime runtime({.devices = "cuda:0", .cold = true});
  std::vector<int> bins(8);
  const auto body = [](auto i, auto to) {
    const auto even = to[i % 4 * 2] + 1;
    const auto odd = to[i % 4 * 2 + 1] + 2;
    to[i % 4 * 2] = even;
    to[i % 4 * 2 + 1] = odd;
  };
  runtime.parallel_for(20'000, Kernel{"pairs", body}, reduce(runtime.wrap(bins), plus));
  runtime.wait();
  CHECK(bins == std::vector{5000, 10'000, 5000, 10'000, 5000, 10'000, 5000, 10'000});
}

TEST_CASE("the default budget leaves out what other processes hold", "[.cuda_double]") {
  const FreshMachine machine(
      {.memory = 64 * mebibyte, .memory_of_others = 56 * mebibyte, .library_memory = mebibyte});
  Runtime runtime({.devices = "cuda:0", .cold = true});
  CHECK(machine->contexts_made(0) == 0);
  CHECK(runtime.devices()[0].budget <= 4 * mebibyte);

  // Each buffer is as large as all that is free, and the second kernel loads after the first has
  // run.
  std::vector<int> numbers(2 * mebibyte);
  const auto buffer = runtime.wrap(numbers);
  const auto step = Box<1>{0, buffer.size()};
  runtime.parallel_for(step, Kernel{"set", [](auto i, auto to) { to[i] = 3; }}, out(buffer));
  runtime.parallel_for(step, Kernel{"add", [](auto i, auto to) { to[i] += 4; }}, inout(buffer));
  runtime.wait();
  CHECK(std::ranges::count(numbers, 7) == std::ssize(numbers));
}

TEST_CASE("no start-up of a variant enters its model", "[.cuda_double]") {
  constexpr auto start_up = 300ms;
  const FreshMachine machine({.context_start_time = start_up});
  const TemporaryDirectory cache;
  const Config config{.devices = "cuda:0", .cache_dir = cache.path()};
  const auto samples_after = [&](const std::vector<std::chrono::milliseconds>& on_the_host) {
    clear_models(config);
    {
      Runtime runtime(config);
      const auto buffer = runtime.buffer<int>(1);
      for (const auto time : on_the_host) {
        const auto variant = [time](CudaStream, View<int>) { std::this_thread::sleep_for(time); };
        runtime.submit("library", Variants{cuda(variant)}, out(buffer));
      }
      runtime.wait();
    }
    const std::vector<StoredModel> models = stored_models(config).models;
    return models.empty() ? 0 : models.front().samples;
  };
  CHECK(samples_after({start_up}) == 0);
  CHECK(samples_after({start_up, 30ms}) == 0);
  // What every call takes is no start-up.
  CHECK(samples_after({start_up, start_up, start_up}) == 2);
}

}  // namespace
}  // namespace hetra::test
