#include "coordinator/sharing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "plan/whereabouts.hpp"
#include "support/text.hpp"

namespace hetra::detail {

namespace {

constexpr Index most_scalars = 256;
constexpr const char* not_compiled =
    "it has not run long enough to be worth waiting for a compiler";

}  // namespace

Sharing::Sharing(const Engine& engine, const Workload& workload, Families& families,
                 bool explaining)
    : engine_(engine),
      workload_(workload),
      explaining_(explaining),
      eligible_(workload.eligible()),
      forecaster_(engine, workload, families),
      progress_(engine.devices.size()),
      unassigned_(workload.length()) {
  // What a footprint throws must fail this work, and not all that the scheduler holds.
  if (length() == 1 && engine.devices.has_accelerators()) {
    whole_needs_ = needs_for(engine, workload, engine.devices.cpu(), {0, 1}).needs;
  }
  if (eligible_.contains(engine.devices.cpu()) &&
      (length() > 1 ? engine.splits_freely : engine.places_freely)) {
    for (const DeviceId device : engine.devices.all()) pass_over_uncompiled(device);
  }
  // If it fits nowhere, a device stays eligible, and says what it lacks when asked for room.
  for (const DeviceId device : eligible_) {
    if (eligible_.size() > 1 && !held_back_.contains(device) &&
        !fits(engine, workload, device, {0, 1})) {
      eligible_.remove(device);
    }
  }
}

// A compilation cannot be cancelled, so the end of the run may have to wait for it. It is therefore
// begun unasked only once the run has lasted so long that this would be a small part of it.
void Sharing::pass_over_uncompiled(DeviceId device) {
  const DeviceInfo& info = engine_.devices[device].info();
  if (!eligible_.contains(device) || info.compile_seconds == 0) return;
  const Specialisation specialisation = specialisation_on(device);
  if (engine_.programs.is_ready(device, workload_.call(), specialisation)) return;

  const auto on_cpu = forecaster_.forecast(engine_.devices.cpu(), {0, length()});
  if (!on_cpu && length() > 1) return void(held_back_.add(device));
  const double seconds = on_cpu.value_or(Forecast{}).seconds;
  if (seconds >= info.compile_seconds) return;

  // A device that has run it before finds it in the cache, which a long launch can wait for.
  const bool has_run_it = forecaster_.forecast(device, {}).has_value();
  const bool is_long = seconds >= info.compile_seconds / 20;
  if (has_run_it && is_long) return;
  // One on the host has little to offer to short launches, which are mostly bound by memory.
  const bool has_earned_it =
      seconds > info.launch_seconds / 2 &&
      seconds * forecaster_.family().launches >= info.compile_seconds / 4 &&
      (is_long || !info.runs_on_host || engine_.devices.seconds() >= 5 * info.compile_seconds);
  if (has_run_it || has_earned_it)
    engine_.programs.compile_in_background(device, workload_.call(), specialisation);
  eligible_.remove(device);
  passed_over_.add(device);
}

Specialisation Sharing::specialisation_on(DeviceId device) const {
  const Tuner::Choice* choice = engine_.tuner.choice_for(device, workload_);
  return choice != nullptr ? choice->specialisation : Specialisation{};
}

DeviceSet Sharing::uncompiled() const {
  DeviceSet devices = passed_over_;
  for (const DeviceId device : held_back_) devices.add(device);
  return devices;
}

void Sharing::compile_for(DeviceSet devices) {
  for (const DeviceId device : uncompiled()) {
    if (!devices.contains(device)) continue;
    engine_.programs.compile_in_background(device, workload_.call(), specialisation_on(device));
    is_awaiting_compiler_ = true;
  }
}

bool Sharing::may_run_ahead() const {
  if (eligible_.size() == 1) return !eligible_.contains(engine_.devices.cpu());
  return length() > 1 && forecaster_.family().is_settled;
}

bool Sharing::leaves_no_choice() const {
  return workload_.submission().form == Form::kernel && priority() == 0 && engine_.places_freely &&
         eligible_.size() == 1 && !eligible_.contains(engine_.devices.cpu());
}

void Sharing::set_start(bool is_ahead, std::function<void()> planned) {
  is_ahead_ = is_ahead;
  planned_ = std::move(planned);
}

void Sharing::note_planned() {
  // What follows a launch on the CPU mostly runs there too, and so cannot be queued behind it.
  const bool is_all_on_cpu = dictation_ ? dictation_->stays_on_cpu
                                        : progress_[engine_.devices.cpu()].positions == length();
  if (--unplanned_ == 0 && unassigned_ == 0 && !error_ && !is_all_on_cpu) planned_();
}

double Sharing::declared_flops() const {
  const auto& declared = workload_.submission().cost;
  return declared ? declared(workload_.call().range).flops : 0;
}

double Sharing::seconds_to_stage(int number, Segment segment) const {
  if (segment.empty() || !can_run_on(number)) return 0;
  const DeviceId device{number};
  const DeviceStore* store = engine_.stager.store(device);
  if (length() > 1) {
    return detail::seconds_to_stage(store, needs_for(engine_, workload_, device, segment).needs);
  }
  return detail::seconds_to_stage(store, whole_needs_);
}

double Sharing::seconds_to_send(int number, Segment segment) const {
  if (segment.empty() || !can_run_on(number)) return 0;
  const DeviceId device{number};
  return engine_.link_of(device).seconds(
      bytes_written(needs_for(engine_, workload_, device, segment).needs));
}

void Sharing::prefetch(int number) {
  if (!can_run_on(number) || length() > 1 || ended_) return;
  const DeviceId device{number};
  std::vector<Need> needs;
  try {
    needs = needs_for(engine_, workload_, device, {0, 1}).needs;
  } catch (const UsageError&) {
    return;  // running it there reports the same
  }
  ++prefetches_;
  engine_.stager.prefetch(device, std::move(needs), [this] {
    if (--prefetches_ == 0 && when_quiet_) engine_.strand.run(std::exchange(when_quiet_, nullptr));
  });
}

void Sharing::when_quiet(std::function<void()> then) {
  if (prefetches_ == 0) return then();
  when_quiet_ = std::move(then);
}

void Sharing::run_on(DeviceId device, Ended ended) {
  ended_ = std::move(ended);
  if (eligible_.size() == 1)
    explain(!passed_over_.empty() ? not_compiled : "no other device can run it");
  begin([this, device] { assign_all(std::array{DevicePart{device, {0, 1}}}); });
}

void Sharing::run_shared(Splitter& splitter, Ended ended) {
  ended_ = std::move(ended);
  begin([this, &splitter] {
    if (dictation_) return assign_all(dictation_->parts);
    if (eligible_.size() == 1)
      return explain(!passed_over_.empty() ? not_compiled : "no other device can run it");
    split_ = splitter.split(*this);
    if (!split_) misuse(workload_.label(), "the splitter gave no Split for it");
    if (!held_back_.empty())
      explain("a device that has to compile it joins only if it proves long");
    forecaster_.family().is_settled = split_->is_settled();
    if (overlap_ == 0) return;
    std::vector<DevicePart> parts;
    for (const DeviceId device : engine_.devices.with_cpu_last()) {
      const auto segment = can_start_on(device) ? split_->next(number_of(device), 0) : std::nullopt;
      if (segment && !segment->empty()) parts.push_back({device, *segment});
    }
    assign_all(parts);
  });
}

void Sharing::begin(std::function<void()> proceed) {
  started_ = engine_.executor.now();
  const double returned = workload_.bytes_where([this](const AccessRecord& access) {
    BufferState& buffer = state_of(access);
    if (access.mode == Mode::in || access.mode == Mode::reduce) return false;
    // The host wants the result of a reduction, and not the value that it starts from.
    if (buffer.is_reduced && access.box.size() <= most_scalars) return false;
    const auto interest = Stager::predict_host_read(buffer);
    // A host that reads after every tenth launch would never get what is sent here.
    if (interest == Stager::HostInterest::every_time) send_to_host_.push_back(&buffer);
    return interest != Stager::HostInterest::none;
  });
  try {
    forecaster_.begin(returned, dictation_ && dictation_->is_settled);
    proceed();
  } catch (...) {
    error_ = std::current_exception();
  }
  advance();
}

void Sharing::advance() {
  const DeviceTable& devices = engine_.devices;
  const auto is_idle = [&] {
    return std::ranges::count(progress_, 0, &Progress::in_flight) == std::ssize(devices);
  };
  try {
    for (const DeviceId device : devices.with_cpu_last()) {
      while (can_start_on(device) && unassigned_ > 0 && !error_) {
        const int in_flight = progress_[device].in_flight;
        const auto segment =
            split_ ? split_->next(number_of(device), in_flight) : Segment{0, length()};
        if (!segment || segment->empty()) break;
        claim_positions(*segment);
        assign(device, *segment);
      }
    }
    if (!error_ && unassigned_ > 0 && is_idle()) {
      if (!std::exchange(held_back_, {}).empty()) return advance();
      misuse(workload_.label(), fmt::format("the splitter left {} of its {} positions to no device",
                                            unassigned_, length()));
    }
  } catch (...) {
    error_ = std::current_exception();
  }
  if (is_idle()) end();
}

// A program's own splitter may be wrong, and that must not corrupt the result.
void Sharing::claim_positions(Segment segment) {
  if (assigned_.empty()) first_assigned_ = engine_.executor.now();
  const auto next = assigned_.lower_bound(segment.begin);
  const Index free_from = next == assigned_.begin() ? 0 : std::prev(next)->second;
  const Index free_to = next == assigned_.end() ? length() : next->first;
  if (segment.begin < free_from || segment.end > free_to) {
    misuse(workload_.label(),
           fmt::format("the splitter gave [{}, {}), which overlaps an earlier chunk or lies "
                       "outside [0, {})",
                       segment.begin, segment.end, length()));
  }
  assigned_.emplace_hint(next, segment.begin, segment.end);
  unassigned_ -= segment.size();
}

Segment Sharing::reach_of(DeviceId device, Segment segment) const {
  // With some slack, a small move of a boundary needs no new allocation.
  const Index slack = dictation_ ? dictation_->depth + segment.size() / 8 : overlap_;
  const Segment wish = split_ ? split_->reach(number_of(device), segment) : segment;
  return {std::clamp<Index>(std::min(wish.begin, segment.begin - slack), 0, segment.begin),
          std::clamp(std::max(wish.end, segment.end + slack), segment.end, length())};
}

Segment Sharing::with_overlap(Segment segment) const {
  return {std::max<Index>(0, segment.begin - overlap_), std::min(length(), segment.end + overlap_)};
}

// Returns none if the parts have to run without an overlap.
std::vector<StagedUse> Sharing::stage_overlapping(std::span<const DevicePart> parts) const {
  if (overlap_ == 0 || parts.size() < 2 || unassigned_ > 0) return {};
  std::vector<Use> uses;
  std::vector<StagedUse> staged;
  for (const auto& [device, own] : parts) {
    const DeviceInfo& info = engine_.devices[device].info();
    // Devices of different kinds may round differently.
    if (info.kind != engine_.devices[parts.front().device].info().kind) return {};
    const Surroundings around{workload_.chunk(with_overlap(own)),
                              workload_.chunk(reach_of(device, own))};
    ChunkNeeds chunk = needs_of(workload_, info, around.segment, &around);
    uses.push_back({device, std::move(chunk.needs)});
    staged.push_back({.need_of = std::move(chunk.need_of)});
  }
  const std::vector<InstructionId> ids = engine_.stager.stage_overlapping(std::move(uses));
  staged.resize(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) staged[i].use = ids[i];
  return staged;
}

void Sharing::assign_all(std::span<const DevicePart> parts) {
  for (const DevicePart& part : parts) claim_positions(part.segment);
  std::vector<StagedUse> staged = stage_overlapping(parts);
  ++unplanned_;
  for (const DeviceId device : engine_.devices.with_cpu_last()) {
    const auto part = std::ranges::find(parts, device, &DevicePart::device);
    if (part == parts.end()) continue;
    const auto place = static_cast<std::size_t>(part - parts.begin());
    assign(device, part->segment,
           staged.empty() ? std::nullopt : std::optional(std::move(staged[place])));
  }
  note_planned();
}

// Its positions have been claimed.
void Sharing::assign(DeviceId device, Segment own, std::optional<StagedUse> staged) {
  const Segment segment = staged ? with_overlap(own) : own;
  const Segment reach = reach_of(device, own);
  Progress& progress = progress_[device];
  if (explaining_) {
    progress.cost += cost(own);
    if (const auto expected = forecaster_.forecast(device, segment)) {
      progress.predicted = progress.predicted.value_or(0) + expected->seconds;
    }
  }
  ++progress.in_flight;
  ++unplanned_;
  if (device != engine_.devices.cpu() && engine_.devices[device].info().runs_on_host)
    engine_.devices.yield_host_cores();
  const bool is_first = progress.positions == 0;
  progress.positions += own.size();
  // The devices are started one after another, and a driver's call takes time.
  const double lag = is_first ? engine_.executor.now() - first_assigned_ : 0;
  Assignment::start(
      engine_,
      {&workload_, device, segment, reach, eligible_, send_to_host_,
       forecaster_.computation(device, segment), is_ahead_, [this] { note_planned(); },
       std::move(staged), dictation_ ? dictation_->is_settled : may_run_ahead()},
      [this, &progress, device, own, segment, lag](std::exception_ptr error,
                                                   const AssignmentTimes& times) {
        --progress.in_flight;
        // The launches of a batch all retire together, long after the first of them began.
        unblocked_ =
            std::min({unblocked_, times.unblocked, engine_.executor.now() - times.computing});
        // A task's wait behind others is no part of what was predicted.
        progress.busy = length() > 1 ? engine_.executor.now() - (is_ahead_ ? unblocked_ : started_)
                                     : times.computing + times.overhead.value_or(0);
        try {
          if (error) std::rethrow_exception(error);
          forecaster_.record(device, segment, times, lag);
          for (const DeviceId other : held_back_) {
            const double whole = times.computing * forecaster_.cost() / cost(segment);
            if (whole >= engine_.devices[other].info().compile_seconds) held_back_.remove(other);
          }
          if (split_) split_->ended(number_of(device), own, {times.elapsed, times.computing});
        } catch (...) {
          if (!error_) error_ = std::current_exception();
        }
        advance();
      });
}

void Sharing::end() {
  const double now = engine_.executor.now();
  const double seconds = now - (is_ahead_ ? std::min(unblocked_, now) : started_);
  forecaster_.family().seconds = seconds;
  try {
    // A sequence's launches are explained by its placement.
    if (!error_ && explaining_ && !workload_.submission().stopwatch) give_account(seconds);
    if (!error_) forecaster_.end(seconds);
    const Progress& cpu = progress_[engine_.devices.cpu()];
    const bool is_settled = is_awaiting_compiler_ ? false
                            : dictation_   ? dictation_->is_settled && dictation_->stays_on_cpu
                            : split_       ? split_->is_settled()
                            : length() > 1 ? !passed_over_.empty()
                                           : engine_.places_freely;
    if (!error_ && cpu.positions == length() && is_settled) settled_on_cpu_ = seconds;
  } catch (...) {
    error_ = std::current_exception();
  }
  split_.reset();
  const Ended ended = ended_;
  ended(std::move(error_));
}

void Sharing::give_account(double seconds) {
  Account& account = forecaster_.family().account;
  const Call& call = workload_.call();
  if (workload_.submission().form == Form::kernel)
    account.range = describe(call.range.extent(), call.rank);
  account.is_split = length() > 1;
  if (account.is_split || account.reasons.size() > 16) account.reasons.clear();
  const std::string_view why = workload_.why_whole();
  ++account.reasons[why.empty() ? reason_ : fmt::format("not split, since {}; {}", why, reason_)];
  account.last_seconds = seconds;
  account.total_seconds += seconds;
  for (const DeviceId device : engine_.devices.all()) {
    const Progress& progress = progress_[device];
    Account::Part& part = account.devices[device];
    if (account.is_split) part = {};
    part.share = progress.cost / forecaster_.cost();
    if (progress.cost > 0) {
      ++part.launches;
      part.measured.add(progress.busy);
      part.predicted = progress.predicted;
    } else if (const auto alone = forecast(number_of(device), {0, length()})) {
      part.predicted = alone->seconds;
    }
  }
}

}  // namespace hetra::detail
