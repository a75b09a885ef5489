// Messages that leave from a GPU's memory and arrive there, where the transport takes that.
#include <atomic>

#include "devices/cuda_double/fresh_machine.hpp"
#include "runtime/support/ranks.hpp"

namespace hetra::test {
namespace {

constexpr Kernel number_cells{"number", [](auto i, auto j, auto u) { u(i, j) = 7 * i + j; }};
constexpr Kernel mix_cells{
    "mix", [](auto i, auto j, auto u, auto row, auto v) {
      v(i, j) =
          (u(i - 1, j) + 2 * u(i + 1, j) + 3 * u(i, j - 1) + 5 * u(i, j + 1) + row(0, j)) % 1009;
    }};

struct HaloLoop {
  std::string checksum;
  std::uint64_t bytes_over_link = 0;  // of the GPU, once the loop is under way
};

// The halos are rows and columns, and all ranks read the one row that goes down a tree.
HaloLoop halo_loop(Runtime& rt) {
  constexpr Index n = 700;
  std::array u{rt.buffer<Index>(Extent{n, n}), rt.buffer<Index>(Extent{n, n})};
  const Extent<2> grid = rt.ranks() == 1 ? Extent<2>{1, 1} : Extent<2>{rt.ranks() / 2, 2};
  for (const auto& each : u) {
    rt.distribute(each, block_cyclic(each.extent(), Extent{n / grid[0], n / grid[1]}, grid));
    rt.parallel_for(each.extent(), number_cells, out(each));
  }
  const auto traffic_after = [&](int steps) {
    for (int step = 0; step < steps; ++step, std::swap(u[0], u[1])) {
      rt.parallel_for(Box<2>{{1, 1}, {n - 1, n - 1}}, mix_cells, in(u[0]),
                      in(u[0].slice({{1, 0}, {2, n}})), out(u[1]));
    }
    rt.wait();
    return rt.usage().back().bytes_received + rt.usage().back().bytes_sent;
  };
  const std::uint64_t warm = traffic_after(6);
  const std::uint64_t bytes = traffic_after(6) - warm;
  std::uint64_t sum = 0;
  for (const Index value : rt.host_view(in(u[0])))
    sum = 31 * sum + static_cast<std::uint64_t>(value);
  return {std::to_string(sum), bytes};
}

void check_halo_loop(const Cluster& cluster) {
  Runtime alone({.devices = "cpu"});
  const std::string expected =
      halo_loop(alone).checksum + (cluster.config.host_messages ? " by the host" : " directly");
  for (const std::string& outcome : on_ranks(cluster, [](Runtime& rt) {
         const auto [checksum, bytes] = halo_loop(rt);
         // A corner is a short message, which always takes the host's way.
         return checksum + (bytes > sizeof(Index) * 2 * 6 ? " by the host" : " directly");
       }))
    CHECK(outcome == expected);
}

TEST_CASE("halos go from one rank's GPU to another's without the host") {
  check_halo_loop(
      {.ranks = GENERATE(2, 4),
       .gpus = 1,
       .config = {.split = "static:0,1", .host_messages = GENERATE(false, true), .halos = 0},
       .watch_memory = [](std::size_t /*bytes*/) {}});
}

TEST_CASE("MPI is given a GPU's memory only while its context is current", "[.cuda_double]") {
  const FreshMachine machine;
  std::atomic<int> in_context = 0;
  check_halo_loop({.config = {.devices = "cuda:0", .halos = 0},
                   .watch_memory =
                       [&](std::size_t bytes) {
                         if (bytes == 698 * sizeof(Index) && machine->current_gpu() == 0)
                           ++in_context;
                       },
                   .has_real_devices = true});
  // Both ranks send and receive a column in each step but the first two.
  CHECK(in_context >= 4 * 10);
  CHECK(machine->calls("cuMemAlloc") > 0);
}

}  // namespace
}  // namespace hetra::test
