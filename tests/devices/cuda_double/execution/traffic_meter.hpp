// Counts what a kernel asks of global memory, as a GPU would merge it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "../control.hpp"

namespace hetra::test::cuda {

// The threads of a warp run one after another here. So their accesses count as one request if each
// is the same visit to the same instruction since the thread last met the others.
class TrafficMeter {
 public:
  void start_block(std::size_t threads);
  void access(int thread, std::uintptr_t address, std::size_t bytes, const void* site);
  // At a barrier or a shuffle.
  void meet(int thread);

  CudaDouble::Traffic total;

 private:
  struct Thread {
    std::size_t accesses = 0;
    std::size_t meetings = 0;
    std::map<const void*, std::size_t> visits;
  };

  // The warp, its meetings, the site, the visit and the sector.
  using Sector = std::tuple<int, std::size_t, const void*, std::size_t, std::uintptr_t>;

  std::vector<Thread> threads_;
  std::set<Sector> sectors_;
};

}  // namespace hetra::test::cuda
