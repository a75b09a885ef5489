#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace hetra::detail {

// Recognises a sequence that comes again and again, such as the kernels of a time step.
class Repeats {
 public:
  static constexpr std::size_t longest = 64;

  // Returns whether the period has changed.
  bool add(const void* item) {
    for (std::size_t lag = 1; lag <= longest; ++lag)
      matches_[lag] = items_[(count_ - lag) % longest] == item ? matches_[lag] + 1 : 0;
    items_[count_++ % longest] = item;
    if (period_ > 0 && matches_[period_] > 0) {
      phase_ = (phase_ + 1) % period_;
      return false;
    }
    // Of the periods that have come twice, the one that has held the longest.
    const std::size_t before = period_;
    period_ = 0;
    for (std::size_t lag = 1; lag <= longest; ++lag) {
      if (matches_[lag] >= std::max(lag, fewest_matches) && matches_[lag] > matches_[period_])
        period_ = lag;
    }
    phase_ = period_ == 0 ? 0 : (matches_[period_] - 1) % period_;
    return period_ != before;
  }

  std::size_t period() const { return period_; }  // 0 if there is none
  // The latest item's place in its period, which counts from where the repetition began.
  std::size_t phase() const { return phase_; }

 private:
  // A step may have a few equal launches in a row, such as its walls.
  static constexpr std::size_t fewest_matches = 4;

  std::array<const void*, longest> items_{};
  // For each lag, how many items in a row have been the same as the one that far back.
  std::array<std::size_t, longest + 1> matches_{};
  std::size_t count_ = 0;
  std::size_t period_ = 0;
  std::size_t phase_ = 0;
};

}  // namespace hetra::detail
