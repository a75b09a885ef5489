#include "coordinator/piece_work.hpp"

#include <algorithm>

namespace hetra::detail {
namespace {

// Of one round, on a device that has not been measured. Such a device is hoped to reach its nominal
// rate, so that it is tried if it could be the best.
constexpr double guessed_launches = 4;
// Neighbours on different devices pack, copy twice and unpack, and the host has to see each copy
// end.
constexpr double launches_of_an_exchange = 10;

}  // namespace

double cost_of(const PieceSet& pieces) {
  return std::max(pieces.for_each_item.flops + pieces.for_each_item.bytes, 1.0) * pieces.items();
}

PiecesAsLaunch::PiecesAsLaunch(const Engine& engine, PieceSet& pieces, DeviceSet eligible)
    : engine_(engine),
      pieces_(pieces),
      family_(*pieces.family),
      eligible_(eligible),
      held_before_(engine.devices.size()) {
  for (const DeviceId device : eligible) {
    std::vector<double>& before = held_before_[device];
    before.push_back(0);
    for (Index piece = 0; const DeviceId holder : pieces.devices) {
      before.push_back(before.back() + (holder == device ? items_in({piece, piece + 1}) : 0));
      ++piece;
    }
  }
}

// One of the same product is the best guess there is.
DeviceId PiecesAsLaunch::measured_like(DeviceId device) const {
  if (family_.model[device].known()) return device;
  const auto twin = std::ranges::find_if(eligible_, [&](DeviceId other) {
    return family_.model[other].known() &&
           engine_.devices[other].info().name == engine_.devices[device].info().name;
  });
  return twin != eligible_.end() ? *twin : device;
}

double PiecesAsLaunch::seconds_for(DeviceId device, double items) const {
  const DeviceInfo& info = engine_.devices[device].info();
  const DeviceModel& model = family_.model[measured_like(device)];
  // The CPU cannot end before its largest task has, on one core.
  if (device == engine_.devices.cpu())
    items = std::max(items, std::min(items, pieces_.items_of_task) * info.compute_units);
  return model.overhead.median_or(guessed_launches * info.launch_seconds) +
         cost_of(pieces_) * items / pieces_.items() *
             (model.known() ? model.time.value() : 1e-9 / info.nominal_gflops);
}

std::optional<Forecast> PiecesAsLaunch::forecast(int number, Segment segment) const {
  if (!can_run_on(number)) return std::nullopt;
  const DeviceId device{number};
  const DeviceModel& model = family_.model[measured_like(device)];
  // A trial lasts for several rounds, so the policy must not take it for as cheap as a second look.
  Forecast result{.spread = model.time.spread(),
                  .samples = std::max(model.samples, 2),
                  .age = family_.model[device].age};
  if (segment.empty()) return result;
  result.seconds = result.computing = seconds_for(device, items_in(segment));
  if (segment.size() < length()) {
    const DeviceInfo& first = engine_.devices[engine_.devices.with_cpu_last().front()].info();
    result.seconds +=
        launches_of_an_exchange * first.launch_seconds + 2 * engine_.link_of(device).latency();
  }
  return result;
}

double PiecesAsLaunch::seconds_to_cross(DeviceId device, double items) const {
  return engine_.link_of(device).seconds(items * pieces_.for_each_item.bytes);
}

double PiecesAsLaunch::seconds_to_stage(int number, Segment segment) const {
  if (pieces_.devices.empty() || !can_run_on(number)) return 0;
  const std::vector<double>& before = held_before_[DeviceId{number}];
  const double held = before[static_cast<std::size_t>(segment.end)] -
                      before[static_cast<std::size_t>(segment.begin)];
  return seconds_to_cross(DeviceId{number}, items_in(segment) - held);
}

// An accelerator runs its pieces together, and each of the CPU's has one core.
std::optional<Forecast> PieceAsTask::forecast(int number, Segment segment) const {
  auto result = all_.forecast(number, segment.empty() ? Segment{} : Segment{0, all_.length()});
  if (!result) return result;
  const DeviceInfo& info = devices_[DeviceId{number}].info();
  result->seconds *= share() * (info.kind == DeviceKind::cpu ? info.compute_units : 1);
  return result;
}

}  // namespace hetra::detail
