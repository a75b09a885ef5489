#include "balance.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

namespace hetra::amr {
namespace {

// Packing and copying for one more neighbour, as a part of a step's latency.
constexpr double message_latency = 0.4;
constexpr std::size_t most_neighbours = 3;

// When these devices end together, or infinity if one of them would only hold up the others.
double common_end(double cells, std::span<const Pace> paces, std::span<const std::size_t> team) {
  double rate = 0;
  double latest = 0;
  for (const std::size_t device : team) {
    rate += 1 / paces[device].seconds_for_each_cell;
    cells += paces[device].latency / paces[device].seconds_for_each_cell;
    latest = std::max(latest, paces[device].latency);
  }
  return cells / rate > latest ? cells / rate : INFINITY;
}

}  // namespace

std::vector<double> shares_of(double cells, std::span<const Pace> paces) {
  std::vector<std::size_t> ranking(paces.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  // Equal devices measure a little differently, and must not swap places from level to level.
  std::ranges::stable_sort(ranking, {}, [&](std::size_t device) {
    return std::round(
        4 * std::log2(paces[device].latency + cells * paces[device].seconds_for_each_cell));
  });
  std::span<const std::size_t> best = std::span(ranking).first(1);
  double soonest = INFINITY;
  double latency = 0;
  for (std::size_t count = 1; count <= ranking.size(); ++count) {
    const auto team = std::span(ranking).first(count);
    latency = std::max(latency, paces[team.back()].latency);
    const auto neighbours = static_cast<double>(std::min(count - 1, most_neighbours));
    const double end = common_end(cells, paces, team) + message_latency * latency * neighbours;
    if (end < soonest) std::tie(best, soonest) = std::pair(team, end);
  }
  std::vector<double> shares(paces.size());
  const double end = common_end(cells, paces, best);
  for (const std::size_t device : best) {
    const Pace& pace = paces[device];
    shares[device] =
        best.size() == 1 ? 1 : (end - pace.latency) / pace.seconds_for_each_cell / cells;
  }
  return shares;
}

std::vector<std::size_t> owners_of(std::span<const Cells> grids, std::span<const double> shares) {
  const double scale = cells_in(grids) / std::reduce(shares.begin(), shares.end());
  std::vector<std::size_t> owners;
  std::size_t device = 0;
  double due = shares[0] * scale;
  for (const Cells& grid : grids) {
    const auto size = static_cast<double>(grid.size());
    while (due < size / 2 && device + 1 < shares.size()) due += shares[++device] * scale;
    owners.push_back(device);
    due -= size;
  }
  return owners;
}

}  // namespace hetra::amr
