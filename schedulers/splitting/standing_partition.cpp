#include "splitting/standing_partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "splitting/trial.hpp"

namespace hetra::policies {
namespace {

// So many launches after a move are planned afresh; later ones only now and then.
constexpr int watchful_launches = 8;
// For each pair of devices. It keeps planning near 1% of the time.
constexpr double seconds_between_plans = 2e-3;

// Of all the launches to come, if this one makes the move.
double total_score(const Forecasts& forecasts, const Partition& partition) {
  return forecasts.score(partition, forecasts.moving) +
         (forecasts.work.launches_to_come() - 1) * forecasts.score(partition, forecasts.settled) +
         forecasts.work.launches_to_come() * makespan(partition, forecasts.occasional);
}

// Seconds for each unit of cost, in each quarter of the range.
using Paces = std::array<double, 4>;

Paces paces_of(const Forecasts& forecasts, int device) {
  Paces paces{1, 1, 1, 1};
  const Index quarter = forecasts.work.length() / std::ssize(paces);
  if (quarter == 0) return paces;
  for (Index begin = 0; double& pace : paces) {
    const Segment segment{begin, begin + quarter};
    pace = forecasts.settled(device, segment) / forecasts.work.cost(segment);
    begin += quarter;
  }
  return paces;
}

double variation(const Paces& paces) { return std::ranges::max(paces) / std::ranges::min(paces); }

// If uneven work slows every device alike, one order is as good as another.
bool order_matters(const Forecasts& forecasts) {
  const Paces first = paces_of(forecasts, forecasts.known.front());
  return std::ranges::any_of(forecasts.known, [&](int device) {
    Paces relative = paces_of(forecasts, device);
    std::ranges::transform(relative, first, relative.begin(), std::divides{});
    return variation(relative) > 1.6;
  });
}

// Where work is uneven, it matters who gets which part: a device behind a slow link does best with
// much work on little data.
constexpr std::size_t arrangements = 4;
Lineup arranged(Lineup lineup, std::size_t arrangement) {
  if (arrangement == 1) std::ranges::reverse(lineup);
  if (arrangement == 2) std::ranges::rotate(lineup, lineup.begin() + 1);
  if (arrangement == 3)
    std::rotate(lineup.begin(), lineup.begin() + 1, lineup.begin() + std::ssize(lineup) / 2 + 1);
  return lineup;
}

}  // namespace

std::unique_ptr<Split> StandingPartition::next_launch(const Forecasts& forecasts) {
  adapt_to(forecasts);
  if (partition_.empty() || is_due(forecasts)) replan(forecasts);
  const double seconds = makespan(partition_, forecasts.settled);
  launches_since_move_ = std::min(launches_since_move_ + 1, watchful_launches);
  seconds_since_plan_ += seconds;
  ++launches_planned_;
  for (const int device : forecasts.known) {
    // After a move, the devices in use are measured first.
    const bool can_wait =
        forecasts.of(device).samples > 1 && launches_since_move_ < watchful_launches;
    if (uses(device) || can_wait) continue;
    const auto trial = trial_of(forecasts, device, partition_, seconds, launches_planned_);
    if (!trial) continue;
    forecasts.work.explain(
        fmt::format("a trial of {}, in case it has become faster", forecasts.info(device).id()));
    return std::make_unique<ContestedSplit>(forecasts.work, *trial, std::vector<Margin>{}, seconds,
                                            false);
  }
  forecasts.work.explain(reason_);
  return std::make_unique<ContestedSplit>(forecasts.work, partition_, margins_, seconds,
                                          launches_since_move_ == watchful_launches);
}

// Launches of one family can differ a little in length, and in where they may run.
void StandingPartition::adapt_to(const Forecasts& forecasts) {
  for (int device = 0; device < std::ssize(partition_); ++device) {
    if (uses(device) && !forecasts.knows(device)) partition_.clear();
  }
  const Index before = std::exchange(length_, forecasts.work.length());
  if (before == length_) return;
  const auto scaled = [&](Index position) -> Index {
    const double part = static_cast<double>(position) / static_cast<double>(before);
    return position == before ? length_ : std::llround(part * static_cast<double>(length_));
  };
  for (Segment& segment : partition_) segment = {scaled(segment.begin), scaled(segment.end)};
  margins_.clear();
}

// For a device that is left out, the forecast of the whole stands in.
std::vector<double> StandingPartition::times(const Forecasts& forecasts) const {
  std::vector<double> seconds;
  seconds.reserve(forecasts.known.size());
  for (const int device : forecasts.known) {
    const Segment& own = partition_[static_cast<std::size_t>(device)];
    seconds.push_back(forecasts.settled(device, own.empty() ? forecasts.all() : own));
  }
  return seconds;
}

bool StandingPartition::is_due(const Forecasts& forecasts) const {
  const auto devices = static_cast<double>(forecasts.known.size());
  if (launches_since_move_ < watchful_launches && devices > 1) return true;
  if (follower_.is_suspicious()) return true;
  if (seconds_since_plan_ > seconds_between_plans * devices * devices) return true;
  const auto is_similar = [](double a, double b) { return a <= 1.15 * b && b <= 1.15 * a; };
  return !std::ranges::equal(times(forecasts), planned_times_, is_similar);
}

// A gain below this is as likely to be noise, and chasing it would keep data moving.
double StandingPartition::least_gain(const Forecasts& forecasts) const {
  double noise = 0.003;
  for (const int device : lineup_of(partition_)) {
    noise = std::max(
        noise, 1.2 * forecasts.of(device).spread / std::sqrt(std::max(1, launches_since_move_)));
  }
  // A margin makes up for a small imbalance anyway. Move upon move means that the forecasts keep
  // promising what they cannot deliver.
  return (margins_.empty() ? noise : 2 * noise) + 0.005 * std::max(0, moves_in_a_row_ - 3);
}

Partition StandingPartition::ideal_partition(const Forecasts& forecasts) {
  const Partitioner partitioner = forecasts.partitioner(forecasts.settled);
  if (forecasts.known.size() == 1 ||
      variation(paces_of(forecasts, forecasts.known.front())) < 1.2) {
    return forecasts.best(arranged(forecasts.known, arrangement_), forecasts.settled);
  }
  const auto best_in = [&](std::size_t arrangement) {
    return partitioner.polished(
        forecasts.best(arranged(forecasts.known, arrangement), forecasts.settled));
  };
  Partition best = best_in(arrangement_);
  if (!order_matters(forecasts)) return best;
  // Another arrangement moves nearly all the data, and rests on what is least well known.
  double bar = 0.94 * total_score(forecasts, best);
  const std::size_t current = arrangement_;
  for (std::size_t other = 0; other < (forecasts.known.size() > 2 ? arrangements : 2); ++other) {
    if (other == current) continue;
    Partition partition = best_in(other);
    const double score = total_score(forecasts, partition);
    if (score >= bar) continue;
    bar = score;
    best = std::move(partition);
    arrangement_ = other;
  }
  return best;
}

void StandingPartition::replan(const Forecasts& forecasts) {
  if (!partition_.empty() && forecasts.known.size() > 1 && launches_since_move_ >= 2) {
    if (auto nearest = follower_.move_from(partition_, forecasts, launches_planned_)) {
      partition_ = std::move(*nearest);
      launches_since_move_ = 0;
    }
  }
  const bool follows = follower_.follows(launches_planned_) && !partition_.empty();
  Partition ideal = follows ? partition_ : ideal_partition(forecasts);
  // Occasional copies hold up every device, so no balance makes up for them.
  if (!follows && makespan(ideal, forecasts.occasional) > 0) {
    for (const int device : forecasts.known) {
      Partition alone = forecasts.partitioner(forecasts.settled).best({device});
      if (total_score(forecasts, alone) < total_score(forecasts, ideal)) ideal = std::move(alone);
    }
  }
  if (partition_.empty()) {
    // With few launches to come, it matters most where the data is now.
    const Partition nearest = forecasts.best(forecasts.known, forecasts.moving);
    partition_ = total_score(forecasts, nearest) < total_score(forecasts, ideal) ? nearest : ideal;
  } else if (ideal != partition_) {
    const bool sheds = lineup_of(ideal).size() < lineup_of(partition_).size();
    const double bar = total_score(forecasts, partition_) * (sheds ? 1 : 1 - least_gain(forecasts));
    if (total_score(forecasts, ideal) < bar) {
      partition_ = ideal;
      moves_in_a_row_ = launches_since_move_ < watchful_launches ? moves_in_a_row_ + 1 : 1;
      launches_since_move_ = 0;
    }
  }
  if (launches_since_move_ == watchful_launches) moves_in_a_row_ /= 2;
  // A device that is busy fetching would lose its part of the margin, and fetch that next time.
  const bool is_fetching =
      launches_since_move_ == 0 &&
      makespan(partition_, forecasts.moving) > 1.5 * makespan(partition_, forecasts.settled);
  margins_ =
      is_fetching || follows ? std::vector<Margin>{} : margins_for(forecasts.work, partition_);
  planned_times_ = times(forecasts);
  seconds_since_plan_ = 0;
  reason_ = reason(forecasts, forecasts.score(partition_, forecasts.settled) >
                                  1.05 * forecasts.score(ideal, forecasts.settled));
}

std::string StandingPartition::reason(const Forecasts& forecasts, bool is_held_back) const {
  if (follower_.follows(launches_planned_)) return "it runs where other work leaves its data";
  std::vector<std::string> unused;
  std::vector<std::string> untried;
  for (int device = 0; device < forecasts.count(); ++device) {
    if (!forecasts.work.can_run_on(device) || uses(device)) continue;
    (forecasts.knows(device) ? unused : untried).push_back(forecasts.info(device).id());
  }
  std::string text = "one device runs it all";
  if (lineup_of(partition_).size() > 1) {
    const int fastest = forecasts.fastest_alone();
    text = fmt::format(
        "the devices should end together, {:.2f} times as fast as {} alone",
        forecasts.settled(fastest, forecasts.all()) / makespan(partition_, forecasts.settled),
        forecasts.info(fastest).id());
  }
  if (!margins_.empty()) text += "; neighbours share a margin to absorb noise";
  if (!untried.empty())
    text += fmt::format("; it is too short to try {}", fmt::join(untried, ", "));
  if (is_held_back) return text + "; a better split would not yet repay its copies";
  if (!unused.empty())
    text += fmt::format("; adding {} would not {}", fmt::join(unused, ", "),
                        forecasts.saves_energy() ? "repay its energy" : "help");
  return text;
}

}  // namespace hetra::policies
