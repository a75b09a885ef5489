#include "splitting/fixed_split.hpp"

#include <numeric>

namespace hetra::policies {

std::vector<Segment> segments_for(const ReadyWork& work, std::vector<double> shares) {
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

  const Segment all{0, work.length()};
  const double cost = work.cost(all);
  const double sum = total();
  std::vector<Segment> segments;
  segments.reserve(shares.size());
  double so_far = 0;
  Index begin = 0;
  for (const double share : shares) {
    so_far += share;
    Index end = begin;
    if (share > 0) {
      end = so_far == sum ? all.end : std::max(begin, work.position_at(all, cost * so_far / sum));
    }
    segments.push_back({std::exchange(begin, end), end});
  }
  return segments;
}

}  // namespace hetra::policies
