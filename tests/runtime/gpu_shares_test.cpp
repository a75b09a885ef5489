#include "ranks/gpu_shares.hpp"

#include <hetra/runtime.hpp>

#include <cstdlib>

#include "devices/cuda_double/fresh_machine.hpp"

namespace hetra::test {
namespace {

using Ranks = std::vector<std::vector<detail::GpuClaim>>;
using Sharers = std::vector<std::vector<std::size_t>>;

Sharers sharers_of(const Ranks& ranks) {
  Sharers all;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    all.push_back(detail::gpu_sharers(ranks, rank));
  return all;
}

TEST_CASE("the ranks of a node divide its cards") {
  CHECK(sharers_of({{{"a"}}, {{"b"}}}) == Sharers{{1}, {1}});
  CHECK(sharers_of({{{"a"}}, {{"a"}}, {}}) == Sharers{{2}, {2}, {}});
  CHECK(sharers_of({{{"a"}, {"b"}, {"c"}}, {{"a"}, {"b"}, {"c"}}}) ==
        Sharers{{1, 0, 1}, {0, 1, 0}});
  CHECK(sharers_of({{{"a"}, {"b"}}, {{"b"}, {"a"}}}) == Sharers{{1, 0}, {1, 0}});
  CHECK(sharers_of(Ranks(3, {{"a"}, {"b"}})) == Sharers{{2, 0}, {0, 1}, {2, 0}});
  CHECK(sharers_of({{{"a", true}}, {{"a", true}}}) == Sharers{{2}, {2}});
  CHECK(sharers_of({{{"a"}, {"b"}}, {{"b"}, {"c"}}}) == Sharers{{1, 2}, {2, 1}});
}

// Slurm shows each rank its own card as number 0. A wrapper script may name one card in two ways.
TEST_CASE("ranks tell cards apart by their UUIDs", "[.cuda_double_ranks]") {
  const int rank = launcher().rank;
  const bool have_their_own = GENERATE(true, false);
  setenv("CUDA_VISIBLE_DEVICES", have_their_own || rank == 0 ? "0" : "GPU-0", 1);
  const FreshMachine machine({.gpus = 1, .first_card = have_their_own ? rank : 0});
  const DeviceInfo gpu = Runtime({.devices = "cuda"}).devices().at(0);
  CHECK(gpu.budget == gpu.memory / 10 * 9 / (have_their_own ? 1 : 2));
}

}  // namespace
}  // namespace hetra::test
