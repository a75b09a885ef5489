#include "models/shape.hpp"

#include <cmath>
#include <numeric>

#include "models/shape_fit.hpp"

namespace hetra::detail {
namespace {

// That of a quiet device, and that of cores which the machine's other users disturb.
constexpr std::array noises{0.04, 0.15};
// A device that has never shown more work taking longer is trusted with this many times as much.
constexpr double optimism = 3;

// Uneven work and unfilled devices can each mimic the other, so a fit may start with either.
ShapeFit made_uneven(ShapeFit fit) {
  for (int round = 0; round < 2; ++round) {
    fit.fit_density();
    fit.fit_fillings();
  }
  fit.fit_density();
  return fit;
}

// Where every sample left a device unfilled, the fit says only that it takes more to fill it.
void extend_unfilled(std::span<const Evidence> devices, std::vector<double>& fillings) {
  std::vector<double> most(devices.size());  // by product
  for (const Evidence& device : devices) {
    for (const Sample& sample : device.samples) {
      most[device.product] = std::max(most[device.product], sample.portion.items);
    }
  }
  for (std::size_t d = 0; d < devices.size(); ++d) {
    const double seen = most[devices[d].product];
    if (devices[d].may_be_unfilled && fillings[d] > 0.95 * seen)
      fillings[d] = std::max(fillings[d], optimism * seen);
  }
}

}  // namespace

Shape::Shape(std::span<const Evidence> devices, bool may_be_uneven) {
  std::vector<ShapeFit> fits;
  for (const double noise : noises) fits.emplace_back(devices, noise).fit_fillings();
  // Uneven work is looked for only if even work needs the greater noise, or an outlier, to fit.
  const auto fits_closely = [&](std::size_t d) {
    return std::ranges::all_of(devices[d].samples, [&](const Sample& sample) {
      return std::abs(fits[0].error(d, sample)) < 2 * noises[0];
    });
  };
  for (std::size_t d = 0; d < devices.size() && fits.size() == noises.size(); ++d) {
    if (!may_be_uneven || fits_closely(d)) continue;
    for (std::size_t even = 0; even < noises.size(); ++even)
      fits.push_back(made_uneven(fits[even]));
    fits.push_back(made_uneven(ShapeFit(devices, noises[0])));
  }
  const auto likeliest = std::ranges::min_element(fits, {}, &ShapeFit::surprise);
  is_even_ = likeliest - fits.begin() < std::ssize(noises);
  ShapeFit& fit = *likeliest;
  for (std::size_t d = 0; d < devices.size(); ++d) {
    const auto& samples = devices[d].samples;
    misfits_.push_back(is_even_ || samples.empty() ? 0 : fit.error(d, samples.back()));
  }
  density_ = fit.density;
  std::exclusive_scan(density_.begin(), density_.end(), before_.begin(), 0.0);
  items_to_fill_ = std::move(fit.items_to_fill);

  extend_unfilled(devices, items_to_fill_);
}

double Shape::unevenness() const { return std::ranges::max(density_) / std::ranges::min(density_); }

double Shape::of(std::size_t device, const Stretch& portion) const {
  const auto work_before = [&](double position) {
    const std::size_t bin = std::min(static_cast<std::size_t>(position * bins), bins - 1);
    return (before_[bin] + density_[bin] * (position * bins - static_cast<double>(bin))) / bins;
  };
  const double work =
      is_even_ ? portion.size() : work_before(portion.to) - work_before(portion.from);
  return std::max(work, 1e-15) * portion.underfill(items_to_fill_[device]);
}

}  // namespace hetra::detail
