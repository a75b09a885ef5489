#include "loops/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace hetra::detail {
namespace {

// For each pair of devices. It keeps reviews under 1% of the time.
constexpr double seconds_between_reviews = 10e-3;
// Each further device is one more that can be late, which no prediction shows.
constexpr double risk_of_sharing = 0.04;
constexpr double risk_of_each_device = 0.005;
// A device that has only had a few small chunks may well be slower than they suggest. While a loop
// is young, finding out costs little, since its data is still scattered.
constexpr double risk_of_unproven = 0.4;
constexpr int young_turns = 6;
constexpr int most_young_moves = 4;
// A gain below this is as likely to be noise.
constexpr double least_loop_gain = 0.015;
constexpr double least_gain_from_twin = 0.3;
// A loop that has lasted so long is expected to go on for this many times as long.
constexpr double expected_future = 4;
// The part of the time that trials of unused devices may add; and of one that has never run.
constexpr double trial_budget = 0.003;
constexpr double first_trial_budget = 0.1;
constexpr double slower_than_any_memory = 0.5e-9;  // seconds for a byte
// Of a card that has not run the loop, over the fastest device that has.
constexpr double hoped_for_speed = 4;

// A splitter also absorbs noise, tries other orders of the devices, and hides copies behind chunks.
// So it keeps the loops that hand on little data, those whose kernels suit different devices, and
// one kernel whose halos it can measure and no cut would deepen.
bool suits_a_splitter(const SeparateSplits& separate, const Cut& cut, double seconds) {
  if (separate.moving < 0.02 * seconds) return true;
  if (separate.kernels > 1) return separate.computing + separate.moving < 0.75 * seconds;
  return cut.depth == 0 && separate.moving < 0.35 * seconds;
}

std::string reason_for(const TimedCut& chosen, const TimedCut& alone, int kernels,
                       const LoopMachine& machine) {
  const std::string loop =
      kernels > 1 ? fmt::format("its loop of {} kernels", kernels) : "its loop";
  const auto name_of = [&](const Cut& cut) {
    return machine.devices[cut.bands.front().device].info->id();
  };
  if (!chosen.cut.is_shared())
    return fmt::format(
        "{} stays on {}, since sharing it would not repay the {}", loop, name_of(chosen.cut),
        machine.powers.objective == Objective::time ? "copies" : "copies and the energy");
  return fmt::format("{} has one cut, {:.2f} times as fast as {} alone{}", loop,
                     alone.seconds / chosen.seconds, name_of(alone.cut),
                     chosen.cut.depth > 0
                         ? fmt::format("; neighbours both compute up to {} rows", chosen.cut.depth)
                         : "");
}

}  // namespace

void Loop::absorb(Loop& other) {
  busy_seconds_ += other.busy_seconds_;
  // Those of a longer one would be too far out of order.
  if (other.kernels() == 1) steps_.take_from(other.steps_);
}

Loop::Share Loop::add(LoopStep step, int unseen) {
  if (unseen > 0) busy_seconds_ += unseen * step.family->seconds;
  if (steps_.add(std::move(step))) {
    // What has been learned is of another loop.
    until_review_ = moves_ = 0;
    tally_ = {.from = launches_};
    corrections_.clear();
  }
  const LoopStep& added = steps_.latest();
  if (!added.is_on_host()) {
    launches_ += 1 + unseen;
    since_move_ = std::min(since_move_ + 1, 1 << 20);
    until_review_ = std::max(until_review_ - 1, 0);
    const auto devices = static_cast<double>(machine_.devices.size());
    const bool is_due =
        until_review_ == 0 || busy_seconds_ > 2 * busy_at_review_ + 1e-3 ||
        (is_steady() && seconds_since_review_ > seconds_between_reviews * devices * devices);
    if (is_due && added.is_major && steps_.latest_has_recurred()) review();
  }
  if (!timeline_) return {};

  const double before = timeline_->seconds();
  Timeline::Played played = timeline_->play(added);
  Share share{
      std::move(played.parts), played.overlap, {}, {timeline_->seconds() - before, launches_}};
  seconds_since_review_ += share.prediction.seconds * (1 + unseen);
  seconds_since_trial_ += share.prediction.seconds * (1 + unseen);
  if (added.is_major) watch_for_drift(added, played.computing);
  if (added.is_major && is_steady()) add_trial(added, share);
  return share;
}

// Trying an accelerator costs moving the data and perhaps compiling. Waiting until the loop has
// taken as long as that limits what a short loop can lose.
bool Loop::is_worth_a_look(DeviceId id, LoopSteps steps) const {
  const LoopDevice& device = machine_.devices[id];
  double price = device.link->seconds(resident_bytes(steps), 2 * kernels());
  if (steps_.latest().uncompiled.contains(id)) price += 4 * device.info->compile_seconds;
  return busy_seconds_ > price;
}

// Returns those whose speed is known, or worth finding out.
DeviceSet Loop::survey_devices(LoopSteps steps) {
  DeviceSet usable;
  double card_overhead = 0;
  for (const DeviceId id : DeviceSet::first(machine_.devices.size())) {
    LoopDevice& device = machine_.devices[id];
    double seconds = 0;
    double bytes = 0;
    std::optional<double> overhead;
    // A data sheet's guess must not make a card look better than one that has been measured.
    const double usual =
        std::max(device.info->launch_seconds, device.info->runs_on_host ? 0 : card_overhead);
    for (const LoopStep* step : steps) {
      if (!step->is_major || !step->able.contains(id) || !step->family->model[id].known()) continue;
      seconds += machine_.seconds(*step, {id, {0, step->length}});
      bytes += step->bytes;
      // That of a reduction includes bringing its result back.
      const double own = step->family->model[id].overhead.median_or(usual);
      overhead = std::min(overhead.value_or(own), own);
    }
    device.overhead = overhead.value_or(usual);
    if (!device.info->runs_on_host) card_overhead = device.overhead;
    if (bytes > 0) device.seconds_for_each_byte = seconds / bytes;
    if (device.seconds_for_each_byte > 0) usable.add(id);
  }
  // Drivers list the fastest card first.
  const auto card = std::ranges::find_if(
      steps_.latest().able, [&](DeviceId id) { return !machine_.devices[id].info->runs_on_host; });
  if (card == steps_.latest().able.end() || usable.contains(*card) || usable.empty() ||
      !is_worth_a_look(*card, steps))
    return usable;
  const auto rate_of = [&](DeviceId id) { return machine_.devices[id].seconds_for_each_byte; };
  machine_.devices[*card].seconds_for_each_byte =
      rate_of(std::ranges::min(usable, {}, rate_of)) / hoped_for_speed;
  usable.add(*card);
  return usable;
}

void Loop::review() {
  learn_from_tally();
  review_period_ = std::clamp(2 * review_period_, kernels(), 4096);
  until_review_ = review_period_;
  seconds_since_review_ = 0;
  busy_at_review_ = busy_seconds_;
  usual_.clear();

  const std::vector<const LoopStep*> steps = steps_.turns();
  const DeviceSet usable = survey_devices(steps);
  // Only the policies can spread launches that cannot be split, or stream more than a device holds.
  const double bytes = resident_bytes(steps);
  const auto is_too_small = [&](DeviceId id) {
    return bytes > static_cast<double>(machine_.devices[id].info->budget);
  };
  const bool is_whole = steps_.latest().length == 1;
  // What fills a card is unlikely to be faster on the CPU, and trying that would move all the data.
  const auto is_filled = [&](DeviceId id) {
    const DeviceInfo& info = *machine_.devices[id].info;
    return !info.runs_on_host && steps_.latest().range.size() >= info.items_to_fill;
  };
  const bool knows_enough =
      usable.size() > 1 || (is_whole && std::ranges::any_of(usable, is_filled));
  if (!knows_enough || (is_whole && !run_in_series(steps)) ||
      std::ranges::any_of(usable, is_too_small))
    return adopt({});

  machine_.powers = machine_.latest_powers();
  if (may_fuse_) machine_.fused_traffic = traffic_when_fused(steps);
  std::vector<TimedCut> cuts = candidate_cuts(steps, machine_, usable, depth_);
  for (TimedCut& timed : cuts) timed.seconds *= correction_for(timed.cut);
  TimedCut best =
      std::ranges::min(cuts, {}, [&](const TimedCut& timed) { return with_risk(timed, steps); });
  const SeparateSplits separate = separate_splits(steps, machine_, usable);
  const double predicted = best.seconds / correction_for(best.cut);
  if (!is_whole && suits_a_splitter(separate, best.cut, predicted * (timeline_ ? 0.8 : 1)))
    return adopt({});

  if (timeline_ && !repays(best, steps))
    best = {*cut(), seconds_under(*cut(), steps, machine_) * correction_for(*cut())};
  wanted_ = best.cut.devices();
  std::map<const void*, DeviceSet> uncompiled;
  for (const LoopStep* step : steps) uncompiled[step->kernel] = step->uncompiled;
  const bool is_ready = std::ranges::none_of(
      uncompiled, [&](const auto& each) { return (each.second.bits() & wanted_.bits()) != 0; });
  if (!is_ready && (!timeline_ || cut()->devices() != wanted_)) return review_soon();

  const TimedCut alone = std::ranges::min(
      std::span(cuts).first(static_cast<std::size_t>(usable.size())), {}, &TimedCut::seconds);
  reason_ = reason_for(best, alone, separate.kernels, machine_);
  if (!timeline_ || best.cut.depth != cut()->depth || best.cut.distance_to(*cut()) > 1e-9)
    adopt(best.cut);
}

bool Loop::is_young() const {
  return moves_ == 0 ||
         (moves_ < most_young_moves && launches_ < first_cut_ + young_turns * kernels());
}

double Loop::with_risk(const TimedCut& timed, LoopSteps steps) const {
  double risk = timed.cut.is_shared() ? risk_of_sharing : 0;
  double unproven = 0;
  for (const Cut::Band& band : timed.cut.bands) {
    risk += risk_of_each_device;
    if (band.device != machine_.cpu && !machine_.proven.contains(band.device))
      unproven += timed.cut.share_of(band.device);
  }
  // Drivers list the fastest card first.
  const DeviceId first = timed.cut.bands.front().device;
  if (!timed.cut.is_shared() && number_of(first) > (machine_.cpu == DeviceId{0} ? 1 : 0))
    unproven *= is_young() ? 3 : 1;
  risk += unproven * risk_of_unproven * (is_young() ? 0.25 : 1);
  return score_of({timed.cut, timed.seconds * (1 + risk)}, steps, machine_);
}

// The data leaves the old devices and reaches the new ones, and no launch runs ahead meanwhile.
double Loop::seconds_to_move(const Cut& next, LoopSteps steps) const {
  const double bytes = resident_bytes(steps) * cut()->distance_to(next);
  double seconds = 0;
  for (const DeviceSet devices : {cut()->devices(), next.devices()}) {
    double slowest = 0;
    for (const DeviceId id : devices) {
      const LoopDevice& device = machine_.devices[id];
      if (device.link != nullptr)
        slowest = std::max(
            slowest, device.link->seconds(bytes, 2 * kernels()) + 2 * kernels() * device.overhead);
    }
    seconds += slowest;
  }
  return seconds;
}

bool Loop::repays(const TimedCut& next, LoopSteps steps) const {
  const double now =
      with_risk({*cut(), seconds_under(*cut(), steps, machine_) * correction_for(*cut())}, steps);
  const double gain = now - with_risk(next, steps);
  // An idle card of the same product only seems faster, unless this one has really slowed down.
  const auto product_of = [&](const Cut& each) {
    return machine_.devices[each.bands.front().device].info->name;
  };
  const bool is_to_twin =
      !cut()->is_shared() && !next.cut.is_shared() && product_of(next.cut) == product_of(*cut());
  if (gain < (is_to_twin ? least_gain_from_twin : least_loop_gain) * now) return false;
  // Bands that keep shifting will do so again, so a small move has only until then to pay.
  const bool is_shift = next.cut.devices() == cut()->devices() && gain < now / 4;
  const double to_come = is_shift ? launches_ - last_move_ : expected_future * launches_;
  return (is_young() && (cut()->is_shared() || gain > now / 5)) ||
         gain * to_come / static_cast<double>(steps.size()) > seconds_to_move(next.cut, steps);
}

void Loop::adopt(std::optional<Cut> cut) {
  wanted_ = cut ? cut->devices() : DeviceSet{};
  timeline_.reset();
  if (!cut) return;
  timeline_.emplace(machine_, std::move(*cut));
  for (const DeviceId device : wanted_) machine_.proven.add(device);
  if (moves_++ == 0) first_cut_ = launches_;
  last_move_ = launches_;
  since_move_ = 0;
  review_soon();
}

// By then every kernel has been measured twice more, which is when its model believes a change.
void Loop::review_soon() {
  until_review_ = 2 * kernels() + 1;
  review_period_ = kernels();
  tally_ = {.from = launches_ + until_review_};
}

void Loop::watch_for_drift(const LoopStep& step, double seconds) {
  const double now = seconds / step.cost;
  const double usual = usual_.try_emplace(step.family, now).first->second;
  if (now <= 1.15 * usual && usual <= 1.15 * now) return;
  const int planned = until_review_;
  review_soon();
  until_review_ = std::min(until_review_, planned);
}

void Loop::began(double now) {
  if (running_++ == 0) busy_since_ = now;
}

// Time in which none of its steps is under way is the program's own, and the same under any cut.
void Loop::ended(double now, const Prediction& prediction) {
  --running_;
  const double busy = now - std::exchange(busy_since_, now);
  busy_seconds_ += busy;
  // A batch ends all at once, so the time of the first to count may be that of earlier ones too.
  if (prediction.step < tally_.from || (tally_.steps == 0 && busy == 0) || ++tally_.steps == 1)
    return;
  tally_.measured += busy;
  tally_.predicted += prediction.seconds;
  if (tally_.is_far_off()) until_review_ = 0;
}

void Loop::learn_from_tally() {
  // What was true of other devices long ago must not keep them out for ever.
  for (auto& entry : corrections_) entry.second = std::pow(entry.second, 0.98);
  if (!timeline_ || tally_.predicted <= 0) return;
  if (!tally_.is_far_off() && tally_.steps < std::max<Index>(32, 2 * cut()->depth)) return;
  const double ratio = tally_.measured / tally_.predicted;
  double& correction = corrections_.try_emplace(cut()->devices().bits(), ratio).first->second;
  correction = std::sqrt(correction * ratio);
  tally_ = {.from = tally_.from};
}

// An accelerator that has not been tried is taken to fare like others alone, and a set of devices
// no better than the worst so far.
double Loop::correction_for(const Cut& cut) const {
  if (const auto own = corrections_.find(cut.devices().bits()); own != corrections_.end())
    return own->second;
  const DeviceSet cpu(machine_.cpu);
  if (cut.devices() == cpu) return 1;
  std::optional<double> worst;
  for (const auto& [devices, correction] : corrections_) {
    if (cut.is_shared() || (std::has_single_bit(devices) && devices != cpu.bits()))
      worst = std::max(worst.value_or(0), correction);
  }
  return worst.value_or(1);
}

// A device that is left out gets the end of a launch, once the loop has paid for that.
void Loop::add_trial(const LoopStep& step, Share& share) {
  if (step.length < 16 || seconds_since_trial_ * first_trial_budget < 100e-6) return;
  const auto age_of = [](const LoopStep& each, DeviceId id) { return each.family->model[id].age; };
  std::optional<DeviceId> oldest;
  for (const DeviceId id : step.able) {
    if (cut()->devices().contains(id) || step.uncompiled.contains(id)) continue;
    if (!oldest || age_of(step, id) > age_of(step, *oldest)) oldest = id;
  }
  if (!oldest) return;
  const LoopDevice& device = machine_.devices[*oldest];
  DevicePart& last = share.parts.back();
  const double filling =
      static_cast<double>(device.info->items_to_fill) / static_cast<double>(step.range.size());
  const double part = std::clamp(filling, 1.0 / 256, 1.0 / 8);
  const Index size = std::clamp<Index>(std::llround(part * static_cast<double>(step.length)), 1,
                                       last.segment.size());
  const DevicePart trial{*oldest, {step.length - size, step.length}};
  // It also breaks the sequence of launches, which then runs unfused until it is recognised again.
  double loss = machine_.seconds(step, trial) +
                3 * kernels() * share.prediction.seconds * (1 / machine_.fused_traffic - 1);
  for (const DeviceId id : {*oldest, last.device}) {
    const LoopDevice& end = machine_.devices[id];
    if (end.link != nullptr)
      loss += end.link->seconds(part * step.bytes, 2 * static_cast<int>(step.accesses.size())) +
              4 * end.overhead;
  }
  // After a phase on an accelerator, the CPU's first launches also pay for the host's new pages.
  const bool is_doubtful = *oldest == machine_.cpu && step.family->model[*oldest].samples < 3 &&
                           device.seconds_for_each_byte > slower_than_any_memory;
  const double budget =
      device.seconds_for_each_byte > 0 && !is_doubtful ? trial_budget : first_trial_budget;
  if (loss > budget * seconds_since_trial_ || size == last.segment.size()) return;
  // The kernels take turns. Ages count each kernel's own launches, so they only roughly agree.
  const auto is_staler = [&](const LoopStep* other) {
    return other->is_major && other->able.contains(*oldest) &&
           age_of(*other, *oldest) > 2 * age_of(step, *oldest) + 2;
  };
  if (loss > budget * seconds_since_trial_ / 2 && std::ranges::any_of(steps_.turns(), is_staler))
    return;
  last.segment.end = trial.segment.begin;
  share.parts.push_back(trial);
  share.overlap = 0;
  share.on_trial = oldest;
  seconds_since_trial_ = 0;
  review_soon();
}

}  // namespace hetra::detail
