#include "tiling/advisor.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace hetra::detail {
namespace {

// Trials, and chains that turn out slower than their launches, may cost this share of the time.
constexpr double tolerated_loss = 0.02;
// What a trial is expected to lose, as a share of its own time.
constexpr double risk_of_trial = 0.1;

}  // namespace

// The C library may report that of the whole socket, of which a few cores reach only a part.
double last_cache_bytes(int cores) {
  const long most = std::max(32L, 4L * cores) << 20;
  return static_cast<double>(std::clamp(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L, most));
}

std::vector<TileTarget> tile_targets(int cores) {
  constexpr double megabyte = 1 << 20;
  const double own = std::max(static_cast<double>(sysconf(_SC_LEVEL2_CACHE_SIZE)), megabyte / 4);
  // A virtual machine reports a last level that it shares with strangers.
  const double shared =
      std::max(std::min(last_cache_bytes(cores) / cores / 2, 4 * megabyte), 2 * own);
  return {
      {own, 12, 64, cores}, {shared, 0, 16, cores}, {shared, 16, 48, cores}, {shared, 0, 6, cores}};
}

std::size_t TileAdvisor::best() const {
  // One that has not been tried is taken to gain nothing.
  const auto least = std::ranges::min_element(
      ratios_, {}, [](const std::optional<double>& ratio) { return ratio.value_or(1); });
  return static_cast<std::size_t>(least - ratios_.begin());
}

std::size_t TileAdvisor::choose() const {
  if (seconds_since_trial_ <= seconds_before_trial_) return best();
  return next_trial_;
}

void TileAdvisor::record(std::size_t target, double tiled, double untiled) {
  std::optional<double>& ratio = ratios_[target];
  const std::optional<double> usual = ratios_[best()];
  const bool is_trial = target != best() || !usual;
  const double now = tiled / untiled;
  // A trial replaces what was known, which is old. The best has many samples, and each is noisy.
  ratio = is_trial ? now : std::sqrt(*usual * now);
  seconds_since_trial_ += tiled;
  if (is_trial || target == next_trial_) next_trial_ = (target + 1) % ratios_.size();
  if (is_trial) {
    seconds_since_trial_ = 0;
    seconds_before_trial_ =
        std::max(tiled - usual.value_or(now) * untiled, risk_of_trial * tiled) / tolerated_loss;
  }
  if (ratios_[best()].value_or(1) >= 1)
    pause_ = std::max(tiled - untiled, risk_of_trial * tiled) / tolerated_loss;
}

// One that has been measured keeps its figure, since this chain may just be unusually short.
void TileAdvisor::pass_over(std::size_t target) {
  constexpr double hopeless = 100;
  if (!ratios_[target]) ratios_[target] = hopeless;
  if (target == next_trial_) next_trial_ = (target + 1) % ratios_.size();
}

double TileAdvisor::take_pause() { return std::exchange(pause_, 0); }

}  // namespace hetra::detail
