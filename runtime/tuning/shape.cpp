#include "tuning/shape.hpp"

#include <cmath>
#include <numeric>

#include "tuning/least_squares.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t bins = Shape::bins;
using Bins = std::array<double, bins>;

// Errors are in logarithms of times. Beyond a few times this, a sample loses its pull.
constexpr double usual_error = 0.04;
// How much the logarithm of the density is expected to change from bin to bin, and to stray.
constexpr double usual_step = 0.3;
constexpr double usual_stray = 2;
// A device that has never shown more work taking longer is trusted with this many times as much.
constexpr double optimism = 3;

double part_in_bin(const Portion& portion, std::size_t bin) {
  const auto low = static_cast<double>(bin);
  return std::max(0.0, std::min(portion.to * bins, low + 1) - std::max(portion.from * bins, low)) /
         bins;
}

double underfill(double items_to_fill, const Portion& portion) {
  return std::max(1.0, items_to_fill / portion.items);
}

double loss(double error) {
  return 9 * std::log1p(error * error / (9 * usual_error * usual_error));
}

// Maximum a posteriori, by turns for each device's filling and for the density.
class Fit {
 public:
  explicit Fit(std::span<const Evidence> devices)
      : items_to_fill(devices.size()), devices_(devices), log_speeds_(devices.size()) {
    density.fill(1);
    for (std::size_t d = 0; d < devices.size(); ++d) items_to_fill[d] = devices[d].items_to_fill;
  }

  void fit_fillings() {
    for (std::size_t d = 0; d < devices_.size(); ++d) fit_filling(d);
  }

  void fit_density() {
    for (int step = 0; step < 4; ++step) improve_density(step > 1);
  }

  double total_loss() const {
    double sum = 0;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
      for (const Sample& sample : devices_[d].samples)
        sum += sample.weight * loss(error(d, sample));
    }
    for (std::size_t bin = 0; bin < bins; ++bin) {
      sum += std::pow(std::log(density[bin]) / usual_stray, 2);
      if (bin > 0) sum += std::pow(std::log(density[bin] / density[bin - 1]) / usual_step, 2);
    }
    return sum;
  }

  Bins density{};
  std::vector<double> items_to_fill;

 private:
  double work_in(const Portion& portion) const {
    double work = 0;
    for (std::size_t bin = 0; bin < bins; ++bin) work += density[bin] * part_in_bin(portion, bin);
    return work;
  }

  double error(std::size_t d, const Sample& sample) const {
    const double shape = work_in(sample.portion) * underfill(items_to_fill[d], sample.portion);
    return std::log(sample.time / shape) - log_speeds_[d];
  }

  void fit_filling(std::size_t d) {
    const auto& samples = devices_[d].samples;
    if (samples.empty()) return;
    const auto items = [](const Sample& sample) { return sample.portion.items; };
    const auto [fewest, most] = std::ranges::minmax(samples, {}, items);
    std::vector<double> per_work;
    per_work.reserve(samples.size());
    for (const Sample& each : samples)
      per_work.push_back(std::log(each.time / work_in(each.portion)));

    double least_loss = INFINITY;
    std::vector<double> errors(samples.size());
    const auto attempt = [&](double filling) {
      for (std::size_t i = 0; i < samples.size(); ++i) {
        errors[i] = per_work[i] - std::log(underfill(filling, samples[i].portion));
      }
      const double speed = weighted_median(errors, samples);
      double sum = 0.02 * std::pow(std::log(filling / devices_[d].items_to_fill), 2);
      for (std::size_t i = 0; i < samples.size(); ++i) {
        sum += samples[i].weight * loss(errors[i] - speed);
      }
      if (sum >= least_loss) return;
      least_loss = sum;
      items_to_fill[d] = filling;
      log_speeds_[d] = speed;
    };
    attempt(devices_[d].items_to_fill);
    constexpr int steps = 16;
    const double step = std::pow(items(most) / items(fewest), 1.0 / steps);
    for (int i = 0; i <= steps; ++i) attempt(items(fewest) * std::pow(step, i));
    const double coarse = items_to_fill[d];
    for (int i = -4; i <= 4; ++i) attempt(coarse * std::pow(step, i / 5.0));
  }

  static double weighted_median(std::span<const double> values, std::span<const Sample> samples) {
    const auto distance_to_all = [&](double value) {
      double sum = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        sum += samples[i].weight * std::abs(values[i] - value);
      }
      return sum;
    };
    return std::ranges::min(values, {}, distance_to_all);
  }

  // One Gauss-Newton step. The first ones heed every sample, since all may start far off.
  void improve_density(bool discount_outliers) {
    LeastSquares system(bins + devices_.size());
    std::vector<Term> terms;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
      system.add({{bins + d, 1}}, 0, 1e-3);
      for (const Sample& sample : devices_[d].samples) {
        terms.assign({{bins + d, 1}});
        const double work = work_in(sample.portion);
        for (std::size_t bin = 0; bin < bins; ++bin) {
          const double part = part_in_bin(sample.portion, bin);
          if (part > 0) terms.push_back({bin, density[bin] * part / work});
        }
        const double off = error(d, sample);
        const double variance = usual_error * usual_error + (discount_outliers ? off * off / 9 : 0);
        system.add(terms, off, sample.weight / variance);
      }
    }
    for (std::size_t bin = 0; bin < bins; ++bin) {
      system.add({{bin, 1}}, -std::log(density[bin]), 1 / (usual_stray * usual_stray));
      if (bin == 0) continue;
      system.add({{bin, 1}, {bin - 1, -1}}, std::log(density[bin - 1] / density[bin]),
                 1 / (usual_step * usual_step));
    }
    const std::vector<double> change = system.solve();
    for (std::size_t bin = 0; bin < bins; ++bin) {
      density[bin] *= std::exp(std::clamp(change[bin], -2.0, 2.0));
    }
    for (std::size_t d = 0; d < devices_.size(); ++d) log_speeds_[d] += change[bins + d];
  }

  std::span<const Evidence> devices_;
  std::vector<double> log_speeds_;
};

// Uneven work and unfilled devices can each mimic the other, so both orders are tried.
Fit uneven_fit(std::span<const Evidence> devices, const Fit& even) {
  std::array fits{even, Fit(devices)};
  for (Fit& fit : fits) {
    for (int round = 0; round < 3; ++round) {
      fit.fit_density();
      fit.fit_fillings();
    }
    fit.fit_density();
  }
  return std::ranges::min(fits, {}, &Fit::total_loss);
}

}  // namespace

Shape::Shape(std::span<const Evidence> devices) {
  Fit fit(devices);
  fit.fit_fillings();
  // Noise alone can always be explained a little better by uneven work.
  constexpr double least_improvement = 6;
  if (const double even_loss = fit.total_loss(); even_loss > least_improvement) {
    Fit uneven = uneven_fit(devices, fit);
    is_even_ = uneven.total_loss() > even_loss - least_improvement;
    if (!is_even_) fit = std::move(uneven);
  }
  density_ = fit.density;
  std::exclusive_scan(density_.begin(), density_.end(), before_.begin(), 0.0);
  items_to_fill_ = std::move(fit.items_to_fill);

  for (std::size_t d = 0; d < devices.size(); ++d) {
    double most = 0;
    for (const Sample& sample : devices[d].samples) most = std::max(most, sample.portion.items);
    double& filling = items_to_fill_[d];
    if (filling > 0.9 * most) filling = std::max(filling, optimism * most);
  }
}

double Shape::of(std::size_t device, const Portion& portion) const {
  const auto work_before = [&](double position) {
    const std::size_t bin = std::min(static_cast<std::size_t>(position * bins), bins - 1);
    return (before_[bin] + density_[bin] * (position * bins - static_cast<double>(bin))) / bins;
  };
  const double work =
      is_even_ ? portion.size() : work_before(portion.to) - work_before(portion.from);
  return std::max(work, 1e-15) *
         (items_to_fill_.empty() ? 1 : underfill(items_to_fill_[device], portion));
}

}  // namespace hetra::detail
