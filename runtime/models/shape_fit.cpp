#include "models/shape_fit.hpp"

#include <cmath>

#include "models/least_squares.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t bins = Shape::bins;

// How much the logarithm of the density is expected to change from bin to bin, and to stray.
constexpr double usual_step = 0.3;
constexpr double usual_stray = 2;

double part_in_bin(const Stretch& portion, std::size_t bin) {
  const auto low = static_cast<double>(bin);
  return std::max(0.0, std::min(portion.to * bins, low + 1) - std::max(portion.from * bins, low)) /
         bins;
}

double weighted_median(std::span<const double> values, std::span<const Sample> samples) {
  const auto distance_to_all = [&](double value) {
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum += samples[i].weight * std::abs(values[i] - value);
    }
    return sum;
  };
  return std::ranges::min(values, {}, distance_to_all);
}

// For changes to the logarithms of `density`, which are the first unknowns.
void add_expectations(LeastSquares& system, const Shape::Bins& density) {
  for (std::size_t bin = 0; bin < bins; ++bin) {
    system.add({{bin, 1}}, -std::log(density[bin]), 1 / (usual_stray * usual_stray));
    if (bin == 0) continue;
    system.add({{bin, 1}, {bin - 1, -1}}, std::log(density[bin - 1] / density[bin]),
               1 / (usual_step * usual_step));
  }
}

double log_determinant_of_expectations() {
  Shape::Bins even{};
  even.fill(1);
  LeastSquares system(bins);
  add_expectations(system, even);
  system.solve();
  return system.log_determinant();
}

}  // namespace

ShapeFit::ShapeFit(std::span<const Evidence> devices, double noise)
    : devices_(devices), noise_(noise), log_speeds_(devices.size()) {
  density.fill(1);
  for (const Evidence& device : devices) items_to_fill.push_back(device.items_to_fill);
}

// Like the square, but beyond a few times the noise a sample loses its pull.
double ShapeFit::loss(double error) const {
  return 9 * std::log1p(error * error / (9 * noise_ * noise_));
}

double ShapeFit::work_in(const Stretch& portion) const {
  double work = 0;
  for (std::size_t bin = 0; bin < bins; ++bin) work += density[bin] * part_in_bin(portion, bin);
  return work;
}

double ShapeFit::error(std::size_t device, const Sample& sample) const {
  const double shape = work_in(sample.portion) * sample.portion.underfill(items_to_fill[device]);
  return std::log(sample.time / shape) - log_speeds_[device];
}

double ShapeFit::surprise() const {
  double sum = price_of_freedom_;
  for (std::size_t d = 0; d < devices_.size(); ++d) {
    const auto& samples = devices_[d].samples;
    for (const Sample& sample : samples) sum += sample.weight * loss(error(d, sample));
    // One sample of each device only tells its speed.
    if (!samples.empty()) sum += 2 * static_cast<double>(samples.size() - 1) * std::log(noise_);
  }
  for (std::size_t bin = 0; bin < bins; ++bin) {
    sum += std::pow(std::log(density[bin]) / usual_stray, 2);
    if (bin > 0) sum += std::pow(std::log(density[bin] / density[bin - 1]) / usual_step, 2);
  }
  return sum;
}

void ShapeFit::fit_fillings() {
  for (std::size_t d = 0; d < devices_.size(); ++d) {
    if (devices_[d].product == d) fit_filling(d);
  }
}

// Identical devices are filled alike, though one may have slowed down.
void ShapeFit::fit_filling(std::size_t product) {
  std::vector<std::size_t> twins;
  std::vector<std::vector<double>> per_work;
  double fewest = INFINITY;
  double most = 0;
  for (std::size_t d = 0; d < devices_.size(); ++d) {
    if (devices_[d].product != product || devices_[d].samples.empty()) continue;
    twins.push_back(d);
    per_work.emplace_back();
    for (const Sample& sample : devices_[d].samples) {
      per_work.back().push_back(std::log(sample.time / work_in(sample.portion)));
      fewest = std::min(fewest, sample.portion.items);
      most = std::max(most, sample.portion.items);
    }
  }
  if (twins.empty()) return;

  const double guess = devices_[product].items_to_fill;
  double least_loss = INFINITY;
  std::vector<double> speeds(twins.size());
  const auto attempt = [&](double filling) {
    double sum = 0.1 * std::pow(std::log(filling / guess), 2);
    for (std::size_t i = 0; i < twins.size(); ++i) {
      sum += loss_with(filling, devices_[twins[i]].samples, per_work[i], speeds[i]);
    }
    if (sum >= least_loss) return;
    least_loss = sum;
    for (std::size_t i = 0; i < twins.size(); ++i) {
      items_to_fill[twins[i]] = filling;
      log_speeds_[twins[i]] = speeds[i];
    }
  };
  attempt(guess);
  if (most == fewest || !devices_[product].may_be_unfilled) return;
  constexpr int steps = 16;
  const double step = std::pow(most / fewest, 1.0 / steps);
  for (int i = 0; i <= steps; ++i) attempt(fewest * std::pow(step, i));
  const double coarse = items_to_fill[twins.front()];
  for (int i = -4; i <= 4; ++i) attempt(coarse * std::pow(step, i / 5.0));
}

// Also finds the speed that goes best with that filling.
double ShapeFit::loss_with(double filling, std::span<const Sample> samples,
                           std::vector<double> errors, double& log_speed) const {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    errors[i] -= std::log(samples[i].portion.underfill(filling));
  }
  log_speed = weighted_median(errors, samples);
  double sum = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    sum += samples[i].weight * loss(errors[i] - log_speed);
  }
  return sum;
}

// The first steps heed every sample, since all may start far off.
void ShapeFit::fit_density() {
  for (int step = 0; step < 4; ++step) improve_density(step > 1);
}

// One Gauss-Newton step.
void ShapeFit::improve_density(bool discount_outliers) {
  LeastSquares system(bins + devices_.size());
  add_expectations(system, density);
  double log_determinant_if_even = 0;
  std::vector<Term> terms;
  for (std::size_t d = 0; d < devices_.size(); ++d) {
    double total_weight = 1e-3;
    system.add({{bins + d, 1}}, 0, total_weight);
    for (const Sample& sample : devices_[d].samples) {
      terms.assign({{bins + d, 1}});
      const double work = work_in(sample.portion);
      for (std::size_t bin = 0; bin < bins; ++bin) {
        const double part = part_in_bin(sample.portion, bin);
        if (part > 0) terms.push_back({bin, density[bin] * part / work});
      }
      const double off = error(d, sample);
      const double weight =
          sample.weight / (noise_ * noise_ + (discount_outliers ? off * off / 9 : 0));
      system.add(terms, off, weight);
      total_weight += weight;
    }
    log_determinant_if_even += std::log(total_weight);
  }
  const std::vector<double> change = system.solve();
  for (std::size_t bin = 0; bin < bins; ++bin) {
    density[bin] *= std::exp(std::clamp(change[bin], -2.0, 2.0));
  }
  for (std::size_t d = 0; d < devices_.size(); ++d) log_speeds_[d] += change[bins + d];
  static const double before_any_sample = log_determinant_of_expectations();
  price_of_freedom_ = system.log_determinant() - before_any_sample - log_determinant_if_even;
}

}  // namespace hetra::detail
