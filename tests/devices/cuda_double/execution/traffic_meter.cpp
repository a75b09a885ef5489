#include "traffic_meter.hpp"

#include <algorithm>

namespace hetra::test::cuda {

void TrafficMeter::start_block(std::size_t threads) {
  threads_.assign(threads, {});
  sectors_.clear();
}

void TrafficMeter::access(int thread, std::uintptr_t address, std::size_t bytes, const void* site) {
  constexpr std::size_t sector_bytes = 32;
  Thread& own = threads_[thread];
  if (own.accesses++ == 0) ++total.busy_threads;
  total.most_accesses_by_a_thread = std::max(total.most_accesses_by_a_thread, own.accesses);
  const std::size_t visit = own.visits[site]++;
  for (auto at = address / sector_bytes; at <= (address + bytes - 1) / sector_bytes; ++at) {
    if (sectors_.emplace(thread / 32, own.meetings, site, visit, at).second)
      total.bytes += sector_bytes;
  }
}

void TrafficMeter::meet(int thread) {
  ++threads_[thread].meetings;
  threads_[thread].visits.clear();
}

}  // namespace hetra::test::cuda
