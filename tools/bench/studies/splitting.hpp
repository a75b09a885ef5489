// The `auto` split beside its rivals. Times are of one launch, and virtual.
#pragma once

#include "studies/platforms.hpp"
#include "studies/static_search.hpp"

namespace hetra::studies {

// The targets: `auto`'s time over a rival's, and the launch by which it has recovered.
constexpr double most_over_searched = 1.03;
constexpr double most_over_policy = 1.02;
constexpr double most_over_device = 1.02;
constexpr int most_recovery_launches = 5;

struct SplitEffort {
  SearchEffort search;
  int launches = 100;  // whose median is a rival's time
};

struct Rival {
  std::string name;
  double seconds = 0;
};

// The launches after the fifth.
struct Settled {
  double seconds = 0;  // their median
  double mean = 0;     // which shows what re-probing costs
  int reached_at = 0;  // the launch, counted from 1, from which the times stay near the median
  std::vector<double> shares;
};

struct SplitStudy {
  Settled automatic;  // reached within 3%
  std::vector<double> searched_shares;
  double searched_seconds = 0;
  Rival best_policy;
  Rival best_device;
};

SplitStudy study_split(const Config& config, const KernelCase& what, const SplitEffort& effort);

struct RecoveryStudy {
  std::string device;           // that with the largest share, which drops to a third of its speed
  Settled after;                // reached within 5%, counting from the drop
  double searched_seconds = 0;  // on a platform that is slow from the start
};

RecoveryStudy study_recovery(const PlatformFigures& platform, const KernelCase& what,
                             const SplitEffort& effort);

// The first launch, counted from 1, that is within `tolerance` above `settled`, and after which no
// five launches in a row have a median beyond that. So a re-probe or a spike does not count.
int launch_of_settling(std::span<const double> seconds, double settled, double tolerance);

}  // namespace hetra::studies
