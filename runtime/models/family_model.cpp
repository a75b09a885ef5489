#include "models/family_model.hpp"

#include <cmath>
#include <map>
#include <utility>

namespace hetra::detail {
namespace {

constexpr std::size_t most_samples = 20;
constexpr double same_segment = 0.995;
// A fit takes up to a millisecond, which routine samples may cost once in this time.
constexpr double seconds_between_fits = 0.2;
constexpr double many_items = 4096;
constexpr double long_seconds = 0.01;
// By then a device may well have changed, which is likelier than the shape being wrong.
constexpr int stale_age = 4;

// The oldest of the commonest size goes, so that the few large and small ones stay.
void remember(std::vector<Sample>& samples, const Sample& sample) {
  std::erase_if(samples,
                [&](const Sample& other) { return other.portion.likeness(sample.portion) > 0.97; });
  samples.push_back(sample);
  if (samples.size() <= most_samples) return;
  const auto size_class = [](const Sample& each) { return std::ilogb(each.portion.size()); };
  std::map<int, int> counts;
  for (const Sample& each : samples) ++counts[size_class(each)];
  samples.erase(std::ranges::max_element(
      samples, {}, [&](const Sample& each) { return counts[size_class(each)]; }));
}

void rescale(std::vector<Sample>& samples, double factor) {
  for (Sample& sample : samples) sample.time *= factor;
}

}  // namespace

double FamilyModel::time_of(DeviceId device, const Stretch& portion) const {
  const auto index = index_of(device);
  const DeviceModel& model = models_[device];
  const double carried =
      model.misfit == 0 ? 1 : std::exp(model.misfit * (model.anchor.likeness(portion) - 1));
  return model.time.value() * carried * shape_.of(index, portion) / shape_.of(index, model.anchor);
}

// Returns whether the samples have told something new about the shape.
bool FamilyModel::observe_device(DeviceId device, std::span<const Sample> samples) {
  DeviceModel& model = models_[device];
  const Sample& largest = samples.front();
  bool is_news = !model.known();
  if (model.known()) {
    const double before = model.time.value();
    const double expected = time_of(device, largest.portion);
    model.time.rescale(expected / before);
    const bool has_moved = model.anchor.likeness(largest.portion) < same_segment;
    // After a move the shape may be at fault, so a smaller error counts.
    const bool surprises =
        model.time.is_outlier(largest.time, has_moved && !shape_.is_even() ? 0.6 : 1);
    if (has_moved) remember(model.others, {model.anchor, before});
    if (surprises && (has_moved || model.age >= stale_age)) {
      model.time.restart();
      if (!has_moved) rescale(model.others, largest.time / expected);
      is_news = true;
    }
  }
  model.misfit *= model.anchor.likeness(largest.portion);
  model.anchor = largest.portion;
  const double before = model.time.value();
  if (model.time.add(largest.time)) rescale(model.others, model.time.value() / before);

  // What disturbed the largest segment most likely disturbed the others too.
  for (Sample sample : samples.subspan(1)) {
    sample.time *= model.time.value() / largest.time;
    remember(model.others, sample);
  }
  return is_news || (model.samples < 4 && !model.others.empty());
}

void FamilyModel::observe(const PerDevice<std::vector<Sample>>& samples, double cost,
                          double seconds) {
  bool is_news = false;
  is_long_ = std::ranges::any_of(samples, [&](const std::vector<Sample>& own) {
    return !own.empty() && own.front().time * cost > long_seconds;
  });
  for (const DeviceId device : DeviceSet::first(models_.size())) {
    DeviceModel& model = models_[device];
    if (samples[device].empty()) {
      model.age = std::min(model.age + 1, 1 << 30);
      continue;
    }
    const bool repeats = model.anchor.likeness(samples[device].front().portion) >= same_segment;
    is_news = observe_device(device, samples[device]) || is_news;
    if (!repeats || samples[device].size() > 1) seconds_unfitted_ += std::exchange(seconds, 0);
    model.samples = std::min(model.samples + (samples[device].size() > 2 ? 2 : 1), 1 << 30);
    model.age = 0;
  }
  if (is_news || seconds_unfitted_ > seconds_between_fits) refit();
}

void FamilyModel::refit() {
  std::vector<Evidence> evidence;
  evidence.reserve(models_.size());
  for (const DeviceId device : DeviceSet::first(models_.size())) {
    const DeviceModel& model = models_[device];
    // One item fills a core, whatever the size of the work-groups.
    const DeviceInfo& info = devices_[index_of(device)];
    const Index filling = info.runs_on_host ? info.compute_units : info.items_to_fill;
    Evidence& own = evidence.emplace_back(Evidence{model.others, static_cast<double>(filling)});
    own.may_be_unfilled = !info.runs_on_host;
    own.product = static_cast<std::size_t>(
        std::ranges::find(devices_, info.name, &DeviceInfo::name) - devices_.begin());
    if (model.known()) own.samples.push_back({model.anchor, model.time.value(), 2});
  }
  // The times of a few quick items are mostly overhead, and could never repay the search.
  const auto has_many_items = [](const DeviceModel& model) {
    return model.known() && model.anchor.items / model.anchor.size() >= many_items;
  };
  shape_ = Shape(evidence, is_long_ || std::ranges::any_of(models_, has_many_items));
  for (const DeviceId device : DeviceSet::first(models_.size()))
    models_[device].misfit = std::clamp(shape_.misfit(index_of(device)), -0.2, 0.2);
  seconds_unfitted_ = 0;
}

}  // namespace hetra::detail
