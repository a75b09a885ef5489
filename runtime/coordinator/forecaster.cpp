#include "coordinator/forecaster.hpp"

#include <algorithm>
#include <cmath>

namespace hetra::detail {
namespace {

// It is a prime, so that every launch of a step gets its turn.
constexpr double launches_between_surveys = 17;

constexpr auto is_any = [](const AccessRecord& /*access*/) { return true; };
constexpr auto is_written = [](const AccessRecord& access) { return writes(access.mode); };

}  // namespace

Forecaster::Forecaster(const Engine& engine, const Workload& workload, Families& families)
    : engine_(engine),
      workload_(workload),
      cost_(workload.cost(workload.call().range)),
      bytes_(workload.bytes_where(is_any)),
      family_(families.of(workload.submission(), cost_, bytes_)),
      tallies_(engine.devices.size()) {}

Stretch Forecaster::portion_of(Segment segment) const {
  const auto share_before = [&](Index position) {
    if (position == 0 || position == workload_.length()) return position == 0 ? 0.0 : 1.0;
    return std::min(1.0, workload_.cost(workload_.chunk({0, position})) / cost_);
  };
  // A position of no cost still has to be a portion.
  constexpr double least = 1e-12;
  const double from = std::min(share_before(segment.begin), 1 - least);
  return {from, std::clamp(share_before(segment.end), from + least / 2, 1.0),
          static_cast<double>(workload_.items(workload_.chunk(segment)))};
}

bool Forecaster::overflows(DeviceId device, double share) const {
  const DeviceStore* store = engine_.stager.store(device);
  if (store == nullptr || bytes_ <= static_cast<double>(store->budget())) return false;
  if (!working_set_) working_set_ = working_set(engine_, workload_, device);
  return working_set_->of(share) > static_cast<double>(store->budget());
}

Computation Forecaster::computation(DeviceId device, Segment segment) const {
  if (device == engine_.devices.cpu() || segment.size() == 1) return {};
  return computation(device, portion_of(segment));
}

Computation Forecaster::computation(DeviceId device, const Stretch& portion) const {
  const DeviceInfo& info = engine_.devices[device].info();
  const FamilyModel& model = family_.model;
  const bool known = model[device].known();
  Computation result{known ? cost_ * model.time_of(device, portion) : 0,
                     model[device].overhead.median_or(info.launch_seconds)};
  // OpenCL cannot copy to one part of a buffer while a kernel uses another.
  if (!overlaps_copies(info) || workload_.length() == 1) return result;
  // The first chunks are larger, or they would say nothing about the speed of a filled device.
  result.most_chunks = portion.items / (model.items_to_fill(device) * (known ? 1 : 4));
  if (!known || model.is_even() || result.most_chunks < 2) return result;
  auto& profile = result.profile.emplace();
  const double step = portion.size() / Computation::parts;
  for (double from = portion.from; double& dearness : profile) {
    const double seconds = cost_ * model.time_of(device, {from, from + step, portion.items});
    dearness = seconds * Computation::parts / result.seconds;
    from += step;
  }
  return result;
}

std::optional<Forecast> Forecaster::forecast(DeviceId device, Segment segment) const {
  const DeviceModel& model = family_.model[device];
  if (!model.known()) return std::nullopt;
  Forecast result{.spread = model.time.spread(), .samples = model.samples, .age = model.age};
  if (segment.empty()) return result;

  const bool is_cpu = device == engine_.devices.cpu();
  const Stretch portion = portion_of(segment);
  const LinkModel& wire = engine_.link_of(device);
  Volume in{model.refreshed_common.value(), model.refreshed_divided.value()};
  double out = is_cpu ? 0 : family_.model.returned.value() * portion.size();
  // A burst at every tenth launch pays the latency only then, but nothing hides it.
  const auto is_occasional = [&](double bytes, double frequency) {
    if (frequency <= 0 || frequency >= 0.75) return false;
    result.occasional += frequency * wire.seconds(bytes / frequency);
    return true;
  };
  if (is_occasional(in.of(portion.size()), model.refreshing.value())) in = {};
  if (is_occasional(out, family_.model.returning.value())) out = 0;
  if (overflows(device, portion.size())) {
    in.divided = working_set_->divided;
    out = workload_.bytes_where(is_written) * portion.size();
  }
  const Pipeline pipeline{wire, in.divided * portion.size(), out, computation(device, portion),
                          model.refreshed_buffers};
  result.computing = pipeline.computation.seconds;
  result.staging = wire.seconds(in.of(portion.size()));
  result.seconds =
      result.staging - wire.seconds(pipeline.bytes_in) + pipeline.seconds(pipeline.best_chunks());
  // A result leaves only once the host has seen the kernel end, which is about half of an overhead.
  if (out > 0) result.seconds += pipeline.computation.overhead / 2;
  const double exchange = segment.size() < workload_.length()
                              ? model.exchange.median_or(model.exchange_guess.median_or(0))
                              : model.gathering.median_or(0);
  result.staging += exchange;
  result.seconds += exchange;
  return result;
}

void Forecaster::survey_inputs(DeviceId device) {
  Family::Trail& trail = family_.trails[device];
  if (trail.segment.empty()) return;
  const double share = portion_of(trail.segment).size();
  if (overflows(device, share)) return;
  const Survey found = survey(engine_, workload_, device, trail.segment);
  DeviceModel& model = family_.model[device];
  if (trail.segment.size() < workload_.length()) {
    model.exchange_guess.add(found.exchange);
  } else if (family_.repeats == 2) {
    model.gathering.add(found.exchange);
  }
  tallies_[device].refreshing =
      engine_.link_of(device).seconds(found.refreshed.of(share), found.buffers);
  // One new buffer may be the other half of a pair. A second means a stream of them.
  trail.unseen_inputs = found.has_unseen ? trail.unseen_inputs + 1 : 0;
  if (trail.unseen_inputs == 1) return;
  if (found.buffers > 0) model.refreshed_buffers = found.buffers;
  model.refreshing.add(found.buffers > 0 ? 1 : 0);
  model.refreshed_common.add(found.refreshed.common);
  model.refreshed_divided.add(found.refreshed.divided);
}

void Forecaster::begin(double returned, bool is_replayed) {
  // Before a device has written the buffer, that is only an assumption.
  if (family_.launches <= 1 && family_.stored_launches == 0) {
    family_.model.returned = family_.model.returning = {};
  }
  family_.model.returned.add(returned);
  family_.model.returning.add(returned > 0 ? 1 : 0);
  const auto is_on_devices = [](const AccessRecord& access) {
    return state_of(access).on_devices.load();
  };
  if (workload_.length() == 1 || workload_.length() != family_.length) return;
  if (is_replayed && std::fmod(family_.launches, launches_between_surveys) != 0) return;
  const bool any_on_devices = std::ranges::any_of(workload_.submission().accesses, is_on_devices);
  for (const DeviceId device : engine_.devices.all()) {
    if (any_on_devices || device != engine_.devices.cpu()) survey_inputs(device);
  }
}

void Forecaster::record(DeviceId device, Segment segment, const AssignmentTimes& times,
                        double lag) {
  if (times.chunks == 0) return;
  if (times.overhead) family_.model[device].overhead.add(*times.overhead);
  Sample sample{portion_of(segment), std::max(times.computing, 1e-9) / cost_};
  sample.portion.items /= times.chunks;
  Tally& tally = tallies_[device];
  tally.samples.push_back(sample);
  if (tally.samples.size() > 1 && sample.portion.size() <= tally.samples.front().portion.size())
    return;
  std::swap(tally.samples.front(), tally.samples.back());
  tally.largest = segment;
  tally.staging = times.chunks == 1 ? std::optional(lag + times.staging) : std::nullopt;
}

void Forecaster::count_unseen(int launches) {
  family_.launches += launches;
  for (const DeviceId device : engine_.devices.all()) {
    int& age = family_.model[device].age;
    if (device != engine_.devices.cpu()) age = std::min(age + launches, 1 << 30);
  }
}

void Forecaster::end(double seconds) {
  const auto largest_of = [](const Tally& tally) { return tally.largest; };
  const bool is_same =
      std::ranges::equal(tallies_, family_.trails, {}, largest_of, &Family::Trail::segment);
  // Data that moves with a boundary would be mistaken for what every launch exchanges, and of a
  // pair of buffers, one moves a launch later.
  family_.repeats = is_same ? std::min(family_.repeats + 1, 2) : 0;
  const bool repeats = family_.repeats == 2;
  PerDevice<std::vector<Sample>> samples(tallies_.size());
  for (const DeviceId device : engine_.devices.all()) {
    Tally& tally = tallies_[device];
    if (repeats && tally.staging && tally.largest.size() < workload_.length()) {
      family_.model[device].exchange.add(std::max(0.0, *tally.staging - tally.refreshing));
    }
    family_.trails[device].segment = tally.largest;
    samples[device] = std::move(tally.samples);
  }
  family_.model.observe(samples, cost_, seconds);
  family_.cost = cost_;
  family_.items = static_cast<double>(workload_.items(workload_.call().range));
  family_.length = workload_.length();
  ++family_.launches;
}

}  // namespace hetra::detail
