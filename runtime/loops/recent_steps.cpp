#include "loops/recent_steps.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace hetra::detail {
namespace {

constexpr std::size_t most_steps = 160;
// Turns are taken until they have this many steps.
constexpr std::size_t steps_to_play = 32;

}  // namespace

void RecentSteps::forget_oldest() {
  const LoopStep& oldest = steps_.front();
  if (!oldest.is_on_host() && --occurrences_[oldest.role()] == 0) occurrences_.erase(oldest.role());
  steps_.pop_front();
}

void RecentSteps::push(LoopStep step) {
  if (steps_.size() == most_steps) forget_oldest();
  if (!step.is_on_host()) {
    ++occurrences_[step.role()];
    step.is_major = std::ranges::none_of(steps_, [&](const LoopStep& other) {
      return other.is_major && other.range.size() / 16 > step.range.size();
    });
    since_major_ = step.is_major ? 0 : since_major_ + 1;
  }
  steps_.push_back(std::move(step));
}

// Large launches that have stayed away for some turns are over. If they do come back, that was only
// a long pause, so each time it takes twice as long to believe.
bool RecentSteps::add(LoopStep step) {
  push(std::move(step));
  if (latest().is_on_host() || since_major_ <= (3 * roles()) << std::min(shrinkings_, 8))
    return false;
  ++shrinkings_;
  while (std::ranges::any_of(steps_, &LoopStep::is_major)) forget_oldest();
  occurrences_.clear();
  for (LoopStep& kept : std::exchange(steps_, {})) push(std::move(kept));
  return true;
}

void RecentSteps::take_from(RecentSteps& other) {
  for (LoopStep& step : std::exchange(other.steps_, {})) push(std::move(step));
  other.occurrences_.clear();
}

bool RecentSteps::has_run(const Family* family) const {
  return std::ranges::count(steps_, family, &LoopStep::family) > 0;
}

bool RecentSteps::has_written(std::uint64_t buffer) const {
  return std::ranges::any_of(steps_, [&](const LoopStep& step) {
    return std::ranges::any_of(step.accesses, [&](const LoopAccess& access) {
      return access.writes && access.buffer == buffer;
    });
  });
}

std::vector<const LoopStep*> RecentSteps::turns() const {
  std::vector<const LoopStep*> steps;
  std::size_t whole = 0;
  std::set<LoopStep::Role> seen;
  const auto has_all_roles = [&] {
    return std::ranges::all_of(occurrences_, [&](const auto& each) {
      return each.second < 3 || seen.contains(each.first);
    });
  };
  for (const LoopStep& step : std::views::reverse(steps_)) {
    if (step.role() == latest().role()) {
      whole = steps.size();
      if (whole >= steps_to_play && has_all_roles()) break;
    }
    steps.push_back(&step);
    seen.insert(step.role());
  }
  return {steps.rend() - static_cast<std::ptrdiff_t>(whole), steps.rend()};
}

}  // namespace hetra::detail
