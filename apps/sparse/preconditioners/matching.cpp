// An assignment of least cost, where an entry costs minus the logarithm of its size. Each row that
// has no column yet finds its cheapest way to a free one, by Dijkstra's search.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

#include "preconditioners/orderings.hpp"

namespace hetra::sparse {
namespace {

constexpr double unreached = std::numeric_limits<double>::infinity();
constexpr std::int32_t unassigned = -1;

class Assignment {
 public:
  Assignment(const Pattern& pattern, std::span<const double> sizes)
      : pattern_(pattern), costs_(sizes.size()) {
    std::ranges::transform(sizes, costs_.begin(), [](double size) { return -std::log(size); });
  }

  Matching solve() && {
    // A diagonal entry that is its row's largest costs nothing, and then any other such entry.
    for (const bool only_diagonal : {true, false}) {
      for (std::int32_t row = 0; row < pattern_.rows(); ++row) {
        for (Index at = pattern_.starts[row]; at < pattern_.starts[row + 1]; ++at) {
          const std::int32_t column = pattern_.columns[at];
          if (costs_[at] > 1e-12 || (only_diagonal && column != row)) continue;
          if (column_of_[row] == unassigned && row_of_[column] == unassigned) assign(row, column);
        }
      }
    }
    for (std::int32_t row = 0; row < pattern_.rows(); ++row) {
      if (column_of_[row] == unassigned && !augment(row))
        return {unchanged_order(pattern_.rows()), row};
    }
    return {std::move(column_of_), std::nullopt};
  }

 private:
  // Among equal distances, a free column comes first, and then the one that was reached first.
  using Visit = std::tuple<double, Index, std::int32_t>;

  void assign(std::int32_t row, std::int32_t column) {
    column_of_[row] = column;
    row_of_[column] = row;
  }

  void reach_from(std::int32_t row, double distance) {
    for (Index at = pattern_.starts[row]; at < pattern_.starts[row + 1]; ++at) {
      const std::int32_t column = pattern_.columns[at];
      const double through =
          distance + std::max(0.0, costs_[at] - row_prices_[row] - column_prices_[column]);
      if (!(through < distances_[column])) continue;
      if (distances_[column] == unreached) reached_.push_back(column);
      distances_[column] = through;
      came_from_[column] = row;
      queue_.emplace(through, row_of_[column] == unassigned ? 0 : std::ssize(reached_), column);
    }
  }

  bool augment(std::int32_t start) {
    queue_ = {};
    reach_from(start, 0);
    while (!queue_.empty()) {
      const auto [distance, turn, column] = queue_.top();
      queue_.pop();
      if (distance > distances_[column]) continue;
      if (row_of_[column] == unassigned) {
        finish(start, column, distance);
        return true;
      }
      reach_from(row_of_[column], distance);
    }
    return false;
  }

  // The prices keep every entry's net cost at 0 or more, and that of an assigned one at 0.
  void finish(std::int32_t start, std::int32_t column, double length) {
    row_prices_[start] += length;
    for (const std::int32_t each : reached_) {
      const double gain = length - std::exchange(distances_[each], unreached);
      if (gain <= 0 || row_of_[each] == unassigned) continue;
      column_prices_[each] -= gain;
      row_prices_[row_of_[each]] += gain;
    }
    reached_.clear();
    while (column != unassigned) {
      const std::int32_t row = came_from_[column];
      const std::int32_t former = column_of_[row];
      assign(row, column);
      column = former;
    }
  }

  const Pattern& pattern_;
  std::size_t size_ = static_cast<std::size_t>(pattern_.rows());
  std::vector<double> costs_;
  Order column_of_ = Order(size_, unassigned);
  Order row_of_ = column_of_;
  Order came_from_ = column_of_;
  std::vector<double> row_prices_ = std::vector<double>(size_);
  std::vector<double> column_prices_ = row_prices_;
  std::vector<double> distances_ = std::vector<double>(size_, unreached);
  std::vector<std::int32_t> reached_;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue_;
};

}  // namespace

Order unchanged_order(Index size) {
  Order order(static_cast<std::size_t>(size));
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order inverse_of(const Order& order) {
  Order inverse(order.size());
  for (std::int32_t place = 0; const std::int32_t old : order) inverse[old] = place++;
  return inverse;
}

Matching heaviest_matching(const Pattern& pattern, std::span<const double> sizes) {
  return Assignment(pattern, sizes).solve();
}

}  // namespace hetra::sparse
