#include "coordinator/piece_placer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "coordinator/advance_decisions.hpp"
#include "coordinator/piece_work.hpp"

namespace hetra::detail {
namespace {

// A device's first sequences wait for about this many compilations.
constexpr double compilations_of_a_sequence = 8;
// Of a job that has been run before.
constexpr double runs_to_come = 8;
// The part of its latency that each launch costs. Most are queued behind another, but the host has
// to plan each, and some wait for a table or a result to be copied.
constexpr double paid_latency = 0.5;
// Until the CPU has run larger ones, its tasks are hoped to be this small.
constexpr double guessed_items_of_task = 4096;
// Policies other than auto do not ask whether a move pays.
constexpr double least_gain_of_a_move = 0.1;

}  // namespace

PiecePlacer::PiecePlacer(const Engine& engine, Families& families, Splitter& splitter,
                         SchedulerFactory make_scheduler, const Config& config)
    : engine_(engine),
      families_(families),
      splitter_(splitter),
      make_scheduler_(std::move(make_scheduler)),
      asks_scheduler_(engine.splits_freely && !engine.places_freely),
      is_checking_(config.check) {}

PerDevice<double> PiecePlacer::items_on(const PieceSet& pieces,
                                        std::span<const DeviceId> devices) const {
  PerDevice<double> items(engine_.devices.size());
  for (std::size_t piece = 0; piece < devices.size(); ++piece)
    items[devices[piece]] += pieces.items_before[piece + 1] - pieces.items_before[piece];
  return items;
}

void PiecePlacer::learn() {
  std::erase_if(in_use_, [this](const std::shared_ptr<PieceSet>& pieces) {
    const bool is_dropped = pieces.use_count() == 1;
    learn_from(*pieces);
    return is_dropped;
  });
}

void PiecePlacer::learn_from(PieceSet& pieces) {
  const PerDevice<double> items = items_on(pieces, pieces.devices);
  const std::scoped_lock lock(pieces.mutex);
  double rounds = INFINITY;
  for (const DeviceId device : engine_.devices.all()) {
    if (items[device] > 0) rounds = std::min(rounds, pieces.times[device].items / items[device]);
  }
  if (rounds < 1) return;

  Family& family = *pieces.family;
  Account& account = family.account;
  const double cost = cost_of(pieces);
  PerDevice<std::vector<Sample>> samples(items.size());
  const PiecesAsLaunch work(engine_, pieces, engine_.devices.all());
  account.last_seconds = 0;
  for (const DeviceId device : engine_.devices.all()) {
    Account::Part& part = account.devices[device];
    part = {.share = items[device] / pieces.items()};
    if (items[device] == 0) continue;
    const DeviceInfo& info = engine_.devices[device].info();
    const PieceSet::Times times = std::exchange(pieces.times[device], {});
    const double own_rounds = times.items / items[device];
    const double busy = times.seconds / own_rounds;
    const bool is_cpu = device == engine_.devices.cpu();
    const double cores = is_cpu ? info.compute_units : 1;
    const double seconds =
        std::max(busy / cores, busy * std::min(1.0, times.most_items / items[device]));
    const double overhead =
        is_cpu ? 0 : times.launches / own_rounds * paid_latency * info.launch_seconds;
    if (is_cpu) {
      cpu_seconds_ += seconds * own_rounds;
      double& largest = items_of_tasks_[&family];
      largest = std::max(largest, times.most_items);
    }
    if (family.model[device].known()) part.predicted = work.seconds_for(device, items[device]);
    part.measured.add(seconds + overhead);
    account.last_seconds = std::max(account.last_seconds, seconds + overhead);
    family.model[device].overhead.add(overhead);
    samples[device] = {{all_pieces, std::max(busy, 1e-9) / cores / part.share / cost}};
  }
  // The models believe a change only when they see it twice, which the mean of many rounds is
  // worth.
  for (int times = rounds >= 2 ? 2 : 1; times > 0; --times)
    family.model.observe(samples, cost, account.last_seconds);
  family.cost = cost;
  family.items = all_pieces.items;
  family.launches += std::floor(rounds);
  account.range = fmt::format("{} piece{} with {} items", pieces.count(),
                              pieces.count() == 1 ? "" : "s", pieces.items());
  account.is_split = true;
  account.reasons = {{pieces.reason, 1}};
  account.total_seconds += rounds * account.last_seconds;
}

// Sequences cannot start without their device's programs. So under the default policies a device
// that has to compile them joins once the CPU has spent as long on such work as that takes.
// Programs stay in the cache, so a job that is run again repays a GPU's sooner.
DeviceSet PiecePlacer::eligible_devices(const PieceSet& pieces) {
  const Family& family = *pieces.family;
  const DeviceId cpu = engine_.devices.cpu();
  if (family.launches == 0 && family.model[cpu].known() && counted_.insert(&family).second)
    stored_cpu_seconds_ +=
        family.stored_launches * cost_of(pieces) * family.model[cpu].time.value();
  const DeviceSet selected = DeviceSet::first(engine_.devices.selected().size());
  const bool may_wait = selected.contains(cpu) && engine_.splits_freely && engine_.places_freely;
  DeviceSet eligible;
  for (const DeviceId device : is_checking_ ? DeviceSet() : selected) {
    const DeviceInfo& info = engine_.devices[device].info();
    if (family.model[device].known()) compiled_.add(device);
    const double spent =
        cpu_seconds_ + (info.runs_on_host ? 0 : runs_to_come * stored_cpu_seconds_);
    const bool is_earned =
        compiled_.contains(device) || spent >= compilations_of_a_sequence * info.compile_seconds;
    if (info.has_double && (is_earned || !may_wait)) eligible.add(device);
  }
  return eligible.empty() ? DeviceSet(cpu) : eligible;
}

std::vector<DeviceId> PiecePlacer::ask_policy(PieceSet& pieces, DeviceSet eligible) {
  if (eligible.size() == 1) {
    pieces.reason = engine_.devices.selected().size() > 1 && !is_checking_
                        ? "it has not run long enough to be worth waiting for a compiler"
                        : "no other device can run it";
    return std::vector(pieces.count(), *eligible.begin());
  }
  const PiecesAsLaunch work(engine_, pieces, eligible);
  if (!asks_scheduler_) return split_in_advance(splitter_, work, engine_.devices);
  std::deque<PieceAsTask> tasks;
  std::vector<ReadyWork*> list;
  list.reserve(pieces.count());
  for (Index piece = 0; piece < work.length(); ++piece)
    list.push_back(&tasks.emplace_back(work, piece, engine_.devices));
  pieces.reason = "the scheduler has placed each piece";
  return schedule_in_advance(make_scheduler_, list, engine_.devices);
}

void PiecePlacer::place(const std::shared_ptr<PieceSet>& pieces) {
  learn();
  Submission named{.form = Form::kernel, .type = &type_tag<PieceSet>};
  named.call.name = pieces->name;
  const double cost = cost_of(*pieces);
  Family& family = families_.of(named, cost, cost);
  pieces->family = &family;
  pieces->items_of_task = std::max(items_of_tasks_[&family], guessed_items_of_task);
  pieces->times.resize(engine_.devices.size());

  const DeviceSet eligible = eligible_devices(*pieces);
  std::vector<DeviceId> chosen = ask_policy(*pieces, eligible);
  const PiecesAsLaunch work(engine_, *pieces, engine_.devices.all());
  const auto longest = [&](std::span<const DeviceId> devices) {
    const PerDevice<double> items = items_on(*pieces, devices);
    double seconds = 0;
    for (const DeviceId device : engine_.devices.all()) {
      if (items[device] > 0) seconds = std::max(seconds, work.seconds_for(device, items[device]));
    }
    return seconds;
  };
  if (pieces->devices.empty() || (engine_.splits_freely && !asks_scheduler_) ||
      longest(chosen) < (1 - least_gain_of_a_move) * longest(pieces->devices))
    pieces->devices = std::move(chosen);
  in_use_.push_back(pieces);
}

}  // namespace hetra::detail
