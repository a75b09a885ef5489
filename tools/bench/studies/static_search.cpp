#include "studies/static_search.hpp"

#include <hetra/policy.hpp>

#include <algorithm>
#include <numeric>

#include "measure/trial.hpp"

namespace hetra::studies {
namespace {

using Shares = std::vector<double>;

// Launches that are averaged. A single one varies by more than the last steps gain.
constexpr int refining_launches = 4;
constexpr int deciding_launches = 24;
constexpr int most_grid_steps = 100;

double total_of(const Shares& shares) { return std::accumulate(shares.begin(), shares.end(), 0.0); }

Shares normalised(Shares shares) {
  const double total = total_of(shares);
  for (double& share : shares) share /= total;
  return shares;
}

class SplitByShares final : public Split {
 public:
  SplitByShares(const ReadyWork& work, const Shares& shares) : segments_(work.divided(shares)) {}

  std::optional<Segment> next(int device, int /*in_flight*/) override {
    const Segment segment = std::exchange(segments_[static_cast<std::size_t>(device)], {});
    return segment.empty() ? std::nullopt : std::optional(segment);
  }

 private:
  std::vector<Segment> segments_;
};

// As `static`, but the shares can change between launches, so one runtime serves for all.
class SteeredSplitter final : public Splitter {
 public:
  explicit SteeredSplitter(const Shares& shares) : shares_(shares) {}

  std::unique_ptr<Split> split(const ReadyWork& work) override {
    return std::make_unique<SplitByShares>(work, shares_);
  }

 private:
  const Shares& shares_;
};

// Every way to deal `steps` equal parts to `devices`.
std::vector<Shares> deals(int steps, std::size_t devices) {
  if (devices == 1) return {{static_cast<double>(steps)}};
  std::vector<Shares> all;
  for (int last = 0; last <= steps; ++last) {
    for (Shares& rest : deals(steps - last, devices - 1)) {
      rest.push_back(last);
      all.push_back(std::move(rest));
    }
  }
  return all;
}

struct Candidate {
  Shares shares;
  double score = 0;
  std::vector<double> ends;  // of each device's part
};

class Search {
 public:
  Search(Config config, const KernelCase& what)
      : trial_(steered(std::move(config)), what.kernel, what.options),
        devices_(trial_.runtime().devices().size()) {}

  Shares best(const SearchEffort& effort) {
    int steps = 1;
    while (steps < most_grid_steps &&
           std::ssize(deals(steps + 1, devices_)) <= effort.grid_points) {
      ++steps;
    }
    std::vector<Candidate> grid;
    for (const Shares& deal : deals(steps, devices_)) grid.push_back(tried(normalised(deal), 1));
    std::ranges::stable_sort(grid, {}, &Candidate::score);
    grid.resize(std::min(grid.size(), static_cast<std::size_t>(effort.finalists)));

    // Noise can lead a refinement astray, so its start stays in the running.
    std::vector<Candidate> finalists;
    for (const Candidate& start : grid) {
      finalists.push_back(tried(start.shares, deciding_launches));
      finalists.push_back(
          tried(refined(start.shares, 0.5 / steps, effort.finest_step), deciding_launches));
    }
    Candidate winner = std::ranges::min(finalists, {}, &Candidate::score);
    // A share that rounds to no iterations might mean more to another splitter.
    for (std::size_t d = 0; d < devices_; ++d) {
      if (winner.ends[d] == 0) winner.shares[d] = 0;
    }
    return normalised(winner.shares);
  }

 private:
  Config steered(Config config) {
    config.split = "steered";
    config.splitters[config.split] = [this](const PolicyContext&) {
      return std::make_unique<SteeredSplitter>(shares_);
    };
    return config;
  }

  Candidate tried(const Shares& shares, int launches) {
    shares_ = shares;
    // Moving a boundary costs copies: for each of two grids, where launches alternate between them.
    for (int i = 0; i < std::min(2, trial_.problem().launches()); ++i) trial_.launch();
    Candidate result{shares, 0, std::vector<double>(devices_)};
    for (int i = 0; i < launches; ++i) {
      const measure::Sample sample = trial_.launch();
      result.score += score_of(sample, trial_.runtime().config().objective) / launches;
      for (std::size_t d = 0; d < devices_; ++d) result.ends[d] += sample.parts[d].end / launches;
    }
    return result;
  }

  // Where several devices finish last, no change to one share helps, so one neighbour evens out
  // all the finishing times at once.
  std::vector<Shares> neighbours(const Candidate& centre, double step) const {
    std::vector<Shares> all;
    Shares even(devices_);
    for (std::size_t d = 0; d < devices_; ++d) {
      if (centre.ends[d] > 0) even[d] = centre.shares[d] / centre.ends[d];
      for (const double change : {step, -step}) {
        Shares moved = centre.shares;
        moved[d] = std::max(0.0, moved[d] + change);
        if (total_of(moved) > 0) all.push_back(normalised(std::move(moved)));
      }
    }
    all.push_back(normalised(std::move(even)));
    std::erase(all, centre.shares);
    return all;
  }

  // Noise always offers a small gain, so each size of step gets only two moves.
  Shares refined(Shares shares, double step, double finest_step) {
    for (;; step /= 2) {
      for (int move = 0; move < 2; ++move) {
        Candidate best = tried(shares, refining_launches);
        for (const Shares& next : neighbours(best, std::max(step, finest_step))) {
          Candidate other = tried(next, refining_launches);
          if (other.score < best.score) best = std::move(other);
        }
        if (std::exchange(shares, best.shares) == best.shares) break;
      }
      if (step <= finest_step) return shares;
    }
  }

  Shares shares_;
  measure::Trial trial_;
  std::size_t devices_;
};

}  // namespace

double score_of(const measure::Sample& sample, Objective objective) {
  if (objective == Objective::time) return sample.seconds;
  return sample.joules.counted * (objective == Objective::edp ? sample.seconds : 1);
}

std::vector<double> best_static_shares(Config config, const KernelCase& what,
                                       const SearchEffort& effort) {
  return Search(std::move(config), what).best(effort);
}

}  // namespace hetra::studies
