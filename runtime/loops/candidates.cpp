#include "loops/candidates.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hetra::detail {
namespace {

constexpr int balancing_rounds = 8;
constexpr Index deepest_halo = 64;

PerDevice<double> computing_under(const Cut& cut, LoopSteps steps, const LoopMachine& machine) {
  PerDevice<double> seconds(machine.devices.size());
  for (const LoopStep* step : steps) {
    if (step->is_on_host()) continue;
    for (const DevicePart& part : cut.parts_of(*step, machine.cpu))
      seconds[part.device] += machine.seconds(*step, part);
  }
  return seconds;
}

double busy_joules(const Cut& cut, LoopSteps steps, const LoopMachine& machine) {
  const PerDevice<double> seconds = computing_under(cut, steps, machine);
  double joules = 0;
  for (const DeviceId device : DeviceSet::first(machine.devices.size()))
    joules += seconds[device] * machine.powers.busy_watts[index_of(device)];
  // Accelerators do the same work however many share it, so one factor serves all of their cuts.
  return cut.share_of(machine.cpu) > 0 ? joules : joules * machine.fused_traffic;
}

Cut cut_by(DeviceSet devices, const PerDevice<double>& weights) {
  double total = 0;
  for (const DeviceId device : devices) total += weights[device];
  Cut cut;
  double so_far = 0;
  for (const DeviceId device : devices)
    cut.bands.push_back({device, (so_far += weights[device]) / total});
  return cut;
}

// `seconds` is that of computing alone, so no exchange can make it less.
TimedCut balanced_cut(DeviceSet devices, PerDevice<double> weights, LoopSteps steps,
                      const LoopMachine& machine) {
  TimedCut best{{}, INFINITY};
  for (int round = 0; round < balancing_rounds; ++round) {
    Cut cut = cut_by(devices, weights);
    const PerDevice<double> seconds = computing_under(cut, steps, machine);
    const double longest = std::ranges::max(seconds);
    if (longest < best.seconds) best = {std::move(cut), longest};
    // Where work is uneven, a full correction would overshoot.
    for (const DeviceId device : devices)
      weights[device] *= std::pow(longest / std::max(seconds[device], longest / 2), 0.7);
  }
  return best;
}

TimedCut with_best_depth(Cut cut, LoopSteps steps, const LoopMachine& machine) {
  double thinnest = INFINITY;
  for (const LoopStep* step : steps) {
    if (!step->is_major || !step->rows) continue;
    for (const Cut::Band& band : cut.bands)
      thinnest = std::min(thinnest, cut.share_of(band.device) / step->rows->for_each);
  }
  TimedCut best{cut, seconds_under(cut, steps, machine)};
  for (cut.depth = 4; cut.depth <= deepest_halo && static_cast<double>(cut.depth) <= thinnest / 4;
       cut.depth *= 2) {
    const double seconds = seconds_under(cut, steps, machine);
    if (seconds < 0.998 * best.seconds) best = {cut, seconds};
    if (seconds > 1.02 * best.seconds) break;
  }
  return best;
}

}  // namespace

bool may_overlap(DeviceSet devices, const LoopMachine& machine) {
  const auto kind_of = [&](DeviceId device) { return machine.devices[device].info->kind; };
  return std::ranges::count(devices, kind_of(*devices.begin()), kind_of) == devices.size();
}

double seconds_under(const Cut& cut, LoopSteps steps, const LoopMachine& machine) {
  Timeline timeline(machine, cut);
  const auto play = [&] {
    for (const LoopStep* step : steps) timeline.play(*step);
    return timeline.seconds();
  };
  const double warm = play();
  const double filling = timeline.seconds_exchanging();
  // Deep halos are exchanged seldom, so the steps are played until that has happened a few times.
  const Index turns = 1 + 3 * cut.depth / std::ssize(steps);
  for (Index turn = 1; turn < turns; ++turn) play();
  const double all = play() - warm;
  // A loop over many fields may still not have used up any halo, though each turn takes a row.
  const double least = filling * static_cast<double>(turns) / static_cast<double>(cut.depth + 1);
  const double unseen = std::max(0.0, least - (timeline.seconds_exchanging() - filling));
  return (all + unseen) / static_cast<double>(turns);
}

double score_of(const TimedCut& timed, LoopSteps steps, const LoopMachine& machine) {
  if (machine.powers.objective == Objective::time) return timed.seconds;
  return machine.powers.score(timed.seconds, busy_joules(timed.cut, steps, machine));
}

std::vector<TimedCut> candidate_cuts(LoopSteps steps, const LoopMachine& machine, DeviceSet usable,
                                     std::optional<Index> depth) {
  std::vector<TimedCut> cuts;
  PerDevice<double> speeds(machine.devices.size());
  for (const DeviceId device : usable) {
    const Cut alone{{{device}}};
    cuts.push_back({alone, seconds_under(alone, steps, machine)});
    speeds[device] = 1 / std::max(std::ranges::max(computing_under(alone, steps, machine)), 1e-12);
  }
  const double best_alone = std::ranges::min(cuts, {}, &TimedCut::seconds).seconds;
  std::vector<DeviceId> by_speed(usable.begin(), usable.end());
  std::ranges::stable_sort(by_speed, std::greater{},
                           [&](DeviceId device) { return speeds[device]; });

  const bool saves_energy = machine.powers.objective != Objective::time;
  std::vector<DeviceSet> tried;
  const auto consider = [&](DeviceSet devices) {
    if (devices.size() < 2 || std::ranges::count(tried, devices) > 0) return;
    tried.push_back(devices);
    auto [cut, least] = balanced_cut(devices, speeds, steps, machine);
    if (least * machine.fused_traffic >= best_alone && !saves_energy) return;
    if (may_overlap(devices, machine)) {
      if (!depth) return cuts.push_back(with_best_depth(std::move(cut), steps, machine));
      cut.depth = *depth;
    }
    cuts.push_back({cut, seconds_under(cut, steps, machine)});
  };
  DeviceSet fastest;
  for (const DeviceId device : by_speed) {
    fastest.add(device);
    consider(fastest);
    DeviceSet accelerators = fastest;
    accelerators.remove(machine.cpu);
    consider(accelerators);
  }
  if (!saves_energy) return cuts;
  std::ranges::stable_sort(by_speed, {}, [&](DeviceId device) {
    return machine.powers.busy_watts[index_of(device)] / speeds[device];
  });
  for (DeviceSet most_frugal; const DeviceId device : by_speed) {
    most_frugal.add(device);
    consider(most_frugal);
  }
  return cuts;
}

SeparateSplits separate_splits(LoopSteps steps, const LoopMachine& machine, DeviceSet usable) {
  const auto crossing = [&](double bytes) {
    double quickest = INFINITY;
    for (const DeviceId id : usable) {
      const LoopDevice& device = machine.devices[id];
      if (device.link != nullptr)
        quickest = std::min(quickest, device.link->seconds(bytes) + device.overhead);
    }
    return 2 * quickest;
  };
  SeparateSplits result;
  std::set<const void*> kernels;
  std::map<std::uint64_t, const LoopStep*> writers;
  const auto note_writes = [&](const LoopStep* step) {
    for (const LoopAccess& access : step->accesses) {
      if (access.writes) writers[access.buffer] = step;
    }
  };
  std::ranges::for_each(steps, note_writes);
  for (const LoopStep* step : steps) {
    if (!step->is_on_host()) kernels.insert(step->kernel);
    double speed = 0;
    for (const DeviceId device : usable) {
      if (!step->is_on_host() && step->able.contains(device))
        speed += 1 / std::max(machine.seconds(*step, {device, {0, step->length}}), 1e-12);
    }
    if (speed > 0) result.computing += machine.fused_traffic / speed;
    for (const LoopAccess& access : step->accesses) {
      if (step->is_on_host() || (step->follows_hand_back && access.is_wrapped))
        result.computing += crossing(access.bytes) / 2;
      const auto found = writers.find(access.buffer);
      if (!access.reads || step->is_on_host() || found == writers.end() ||
          found->second->is_on_host())
        continue;
      const bool is_split_alike =
          found->second->kernel == step->kernel && found->second->range == step->range;
      if (!is_split_alike || !access.is_local()) {
        result.moving += crossing(access.bytes);
      } else if (access.halo > 0) {
        result.moving += crossing(access.halo * access.row_bytes);
      }
    }
    note_writes(step);
  }
  result.kernels = static_cast<int>(kernels.size());
  return result;
}

double traffic_when_fused(LoopSteps steps) {
  double separate = 0;
  double joint = 0;
  std::map<std::uint64_t, LoopAccess>
      group;  // what the launches that are fused so far do to each buffer
  std::set<const void*> kernels;
  for (const LoopStep* step : steps) {
    const auto is_entangled = [&](const LoopAccess& access) {
      const auto other = group.find(access.buffer);
      return other != group.end() && (access.writes || other->second.writes) &&
             access.halo + other->second.halo > 0;
    };
    if (!step->is_on_host() && !step->is_major) continue;
    const bool reduces = std::ranges::any_of(step->accesses, &LoopAccess::reduces);
    if (!(step->may_repeat || reduces) || kernels.contains(step->kernel) ||
        std::ranges::any_of(step->accesses, is_entangled)) {
      group.clear();
      kernels.clear();
    }
    if (step->is_on_host()) continue;
    kernels.insert(step->kernel);
    for (const LoopAccess& access : step->accesses) {
      const auto [entry, is_first] = group.try_emplace(access.buffer, LoopAccess{.halo = 0});
      LoopAccess& so_far = entry->second;
      separate += access.bytes * ((access.reads ? 1 : 0) + (access.writes ? 1 : 0));
      joint += access.bytes *
               ((access.reads && is_first ? 1 : 0) + (access.writes && !so_far.writes ? 1 : 0));
      // A new buffer that is read at once is probably a temporary, which need not be stored.
      if (access.reads && std::exchange(so_far.is_new, false)) joint -= access.bytes;
      so_far.is_new = (so_far.is_new || access.is_new);
      so_far.writes = so_far.writes || access.writes;
      so_far.halo = std::max(so_far.halo, access.halo);
    }
  }
  return separate > 0 ? joint / separate : 1;
}

bool run_in_series(LoopSteps steps) {
  const auto is_most = [](const LoopAccess& access) {
    return 2 * access.bytes > access.buffer_bytes;
  };
  const LoopStep* last = nullptr;
  const auto follows_last = [&](const LoopAccess& access) {
    return is_most(access) && std::ranges::any_of(last->accesses, [&](const LoopAccess& other) {
             return other.buffer == access.buffer && is_most(other) &&
                    (other.writes || access.writes);
           });
  };
  for (const LoopStep* step : steps) {
    if (!step->is_major || step->length > 1) continue;
    if (last != nullptr && std::ranges::none_of(step->accesses, follows_last)) return false;
    last = step;
  }
  return true;
}

double resident_bytes(LoopSteps steps) {
  std::map<std::uint64_t, double> buffers;
  // Of the buffers that each turn makes anew, only a few are there at a time.
  std::map<std::uint64_t, double> made;
  for (const LoopStep* step : steps) {
    for (const LoopAccess& access : step->accesses) {
      double& bytes =
          (access.is_new || made.contains(access.buffer) ? made : buffers)[access.buffer];
      bytes = std::max(bytes, access.bytes);
    }
  }
  double total = 0;
  for (const auto& buffer : buffers) total += buffer.second;
  double largest = 0;
  for (const auto& buffer : made) largest = std::max(largest, buffer.second);
  return total + static_cast<double>(std::min<std::size_t>(made.size(), 3)) * largest;
}

}  // namespace hetra::detail
