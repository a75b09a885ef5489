#include "splitting/portions.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hetra::policies {

std::vector<double> shares_among_able(const ReadyWork& work, std::vector<double> shares) {
  const auto can_run = [&](std::size_t device) {
    return work.can_run_on(static_cast<int>(device));
  };
  const auto total = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
  for (std::size_t device = 0; device < shares.size(); ++device) {
    if (!can_run(device)) shares[device] = 0;
  }
  if (total() == 0) {
    for (std::size_t device = 0; device < shares.size(); ++device) shares[device] = can_run(device);
  }
  const double sum = total();
  for (double& share : shares) share /= sum;
  return shares;
}

Segment take_front(const ReadyWork& work, Segment& remaining, double cost) {
  const Index end = std::max(remaining.begin + 1, work.position_at(remaining, cost));
  return {std::exchange(remaining.begin, end), end};
}

Segment take_back(const ReadyWork& work, Segment& remaining, double cost) {
  const Index begin =
      std::min(remaining.end - 1, work.position_at(remaining, work.cost(remaining) - cost));
  return {begin, std::exchange(remaining.end, begin)};
}

}  // namespace hetra::policies
