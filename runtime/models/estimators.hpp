// Running estimates from noisy times.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace hetra::detail {

// The last few samples, oldest first.
template <std::size_t Capacity>
class Recent {
 public:
  bool empty() const { return count_ == 0; }
  std::span<const double> values() const { return std::span(samples_).first(count_); }

  void add(double sample) {
    if (count_ == Capacity) std::shift_left(samples_.begin(), samples_.begin() + count_--, 1);
    samples_[count_++] = sample;
    std::array<double, Capacity> sorted = samples_;
    std::nth_element(sorted.begin(), sorted.begin() + middle(), sorted.begin() + count_);
    median_ = sorted[middle()];
  }

  // Of two in the middle, the lower: disturbances only ever add time.
  double median_or(double guess) const { return empty() ? guess : median_; }

 private:
  std::size_t middle() const { return (count_ - 1) / 2; }

  std::array<double, Capacity> samples_{};
  std::size_t count_ = 0;
  double median_ = 0;
};

// The mean of a quantity that comes and goes, such as a copy at every tenth launch.
class Average {
 public:
  double value() const { return mean_; }
  // It counts as one sample of several, since it may itself be a mean.
  void restore(double mean) {
    mean_ = mean;
    count_ = 8;
  }
  void add(double sample) {
    run_ = sample > 2 * mean_ ? run_ + 1 : 0;
    if (run_ == 3) count_ = 0;  // it has come to stay
    count_ = std::min(count_ + 1, memory);
    mean_ += (sample - mean_) / count_;
  }

 private:
  static constexpr int memory = 64;
  double mean_ = 0;
  int run_ = 0;
  int count_ = 0;
};

// A time that is steady but for noise, spikes and the occasional lasting change. One outlier
// changes nothing; two in a row are believed.
class Level {
 public:
  bool empty() const { return samples_.empty(); }
  double value() const { return value_; }
  std::span<const double> values() const { return samples_.values(); }

  double spread() const {
    return deviations_.values().size() < 3 ? first_spread : deviations_.median_or(0);
  }
  bool is_outlier(double sample, double tolerance = 1) const {
    return std::abs(std::log(sample / value_)) > tolerance * std::max(0.08, 4 * spread());
  }

  // True if it has shown a lasting change.
  bool add(double sample) {
    const int side = empty() || !is_outlier(sample) ? 0 : sample > value_ ? 1 : -1;
    if (!empty()) deviations_.add(std::abs(std::log(sample / value_)));
    const bool changed = side != 0 && side == last_side_;
    last_side_ = changed ? 0 : side;
    if (changed) samples_ = {};
    samples_.add(sample);
    update();
    return changed;
  }

  // The quantity is now another one, which the samples so far say this much about, or nothing.
  void rescale(double factor) {
    const Recent<8> before = samples_;
    samples_ = {};
    for (const double sample : before.values()) samples_.add(sample * factor);
    value_ *= factor;
  }
  void restart() {
    samples_ = {};
    last_side_ = 0;
  }

 private:
  static constexpr double first_spread = 0.02;

  // The mean of those near the median has less noise than the median itself.
  void update() {
    value_ = samples_.median_or(0);
    double sum = 0;
    int count = 0;
    for (const double sample : values()) {
      if (is_outlier(sample)) continue;
      sum += sample;
      ++count;
    }
    value_ = sum / count;
  }

  Recent<8> samples_;
  Recent<9> deviations_;
  double value_ = 0;
  int last_side_ = 0;
};

}  // namespace hetra::detail
