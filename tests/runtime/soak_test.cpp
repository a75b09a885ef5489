// SOAK_MINUTES=20 runtime_test [soak]: random programs with shuffled schedules, for a long time.
#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>

#include "runtime/support/machines.hpp"
#include "runtime/support/random_program.hpp"
#include "runtime/support/ranks.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

std::size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

bool is_right(Runtime& runtime, std::uint64_t seed) {
  const auto program = random_program(seed, 60);
  return run_on(runtime, program, Spread::at_random) == run_sequentially(program);
}

TEST_CASE("a long run of random programs stays right, and takes no more memory", "[.soak]") {
  const char* minutes = std::getenv("SOAK_MINUTES");
  const double seconds = 60 * std::stod(minutes != nullptr ? minutes : "1");
  // These two show what a runtime keeps while it lives, and the others what it leaves behind.
  Runtime on_cores = runtime_with(3);
  Runtime on_gpus({.device_memory = 600, .shuffle = 1}, fake_machine(2, 3));
  std::size_t settled = 0;
  std::uint64_t seed = 1;
  for (; on_cores.seconds() < seconds; ++seed) {
    CAPTURE(seed);
    // A runtime keeps a timing model for each new size of work, so these repeat their programs.
    REQUIRE(is_right(on_cores, seed % 100));
    REQUIRE(is_right(on_gpus, seed % 100));
    const Cluster cluster{1 + static_cast<int>(seed % 4),
                          2,
                          static_cast<int>(seed % 3),
                          true,
                          {.window = seed % 5 == 0 ? 3U : 8192U, .shuffle = seed}};
    const auto run = [&](Runtime& runtime) { return is_right(runtime, seed) ? "right" : "wrong"; };
    for (const std::string& outcome : on_ranks(cluster, run)) REQUIRE(outcome == "right");
    if (settled == 0 && on_cores.seconds() > seconds / 4) settled = heap_in_use();
  }
  fmt::print("{} programs; {} KiB of heap after a quarter of the time, and {} KiB at the end\n",
             seed - 1, settled >> 10, heap_in_use() >> 10);
  CHECK(heap_in_use() < settled + (std::size_t{256} << 10));
}

}  // namespace
}  // namespace hetra::test
