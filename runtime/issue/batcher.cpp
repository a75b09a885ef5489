#include "issue/batcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

// A shorter step is taken several times over, since a graph of two launches saves little.
constexpr std::size_t fewest_in_batch = 8;
constexpr std::size_t most_learning_batches = 16;
// More would delay what the policies learn, and save nothing that counts.
constexpr double longest_batch_seconds = 5e-3;
// What the host takes to plan one launch.
constexpr double launch_planning_seconds = 4e-6;
// One batch in so many runs launch by launch, to measure each kernel's part of the time again.
constexpr std::size_t batches_between_timings = 128;

}  // namespace

Batcher::Batcher(DeviceId device, const DeviceTable& devices, Programs& programs, Tracer* tracer,
                 const Config& config, std::function<void()> on_compiled)
    : device_(device),
      devices_(devices),
      tracer_(tracer),
      makes_graphs_(config.replay && devices[device].replays()),
      fuses_(config.fusion.value_or(!config.tune)),
      always_fuses_(config.fusion.value_or(false)),
      explaining_(config.explain),
      grouper_(devices[device].info().items_to_fill),
      fused_(device, devices, programs, always_fuses_, std::move(on_compiled)) {}

// It gives up on a program that never lets two launches collect.
bool Batcher::is_learning() const {
  return launches_examined_ < 3 * repeats_.period() && batches_ < most_learning_batches;
}

bool Batcher::is_batching() const {
  return always_fuses_ ||
         (repeats_.period() > 0 &&
          (makes_graphs_ || (fuses_ && (is_learning() || is_inside_group_.any()))));
}

std::string_view Batcher::hold(InstructionId id, const Launch& launch, const Batchable& about) {
  const bool has_changed = repeats_.add(launch.program);
  if (has_changed) {
    batches_ = launches_examined_ = 0;
    last_phase_ = std::max<std::size_t>(repeats_.period(), 1) - 1;
    is_inside_group_.reset();
  }
  const Time& time = times_[launch.program];
  const double seconds = time.seconds * static_cast<double>(launch.chunk.size()) / time.items;
  held_.push_back({id, &launch, &about, seconds, repeats_.phase()});
  held_seconds_ += seconds;
  if (held_.size() >= Repeats::longest) return "the limit on its length";
  if (always_fuses_) return {};
  return has_changed || !is_batching() ? "a launch that did not repeat" : why_complete();
}

std::string_view Batcher::why_complete() const {
  const std::size_t phase = repeats_.phase();
  // The first batches hold two steps, to show which groups reach from one into the next.
  const std::size_t fewest =
      std::max(fewest_in_batch, fuses_ && is_learning() ? 2 * repeats_.period() : 0);
  if (phase == last_phase_ && (held_.size() >= fewest || repeats_.period() >= fewest))
    return "the end of a step";
  if (is_inside_group_[phase] || (fuses_ && is_learning())) return {};
  if (held_seconds_ > longest_batch_seconds) return "the limit on its length";
  const auto to_come = static_cast<double>(std::max(fewest_in_batch, repeats_.period()));
  const bool covers_planning = !makes_graphs_ || held_seconds_ > to_come * launch_planning_seconds;
  return batches_in_flight_ == 0 && covers_planning ? "the device being idle" : "";
}

std::vector<FusionGroup> Batcher::groups(bool may_fuse) {
  std::vector<FusionGroup> groups;
  if (!may_fuse) {
    groups.reserve(held_.size());
    for (const HeldLaunch& launch : held_) groups.push_back({{&launch}});
    return groups;
  }
  launches_examined_ += held_.size();
  groups = grouper_.group(held_);
  for (const FusionGroup& group : groups) {
    for (const HeldLaunch* launch = group.members.front(); launch != group.members.back(); ++launch)
      is_inside_group_.set(launch->phase);
  }
  return groups;
}

std::vector<Bundle> Batcher::release(std::string_view why, bool one_by_one) {
  const bool is_timing = !always_fuses_ && ++batches_ % batches_between_timings == 0;
  one_by_one = one_by_one || is_timing || held_.size() < 2;
  const std::vector<FusionGroup> all = groups(fuses_ && !one_by_one);
  std::vector<FusedKernel*> kernels;
  kernels.reserve(all.size());
  for (const FusionGroup& group : all)
    kernels.push_back(group.members.size() > 1 ? fused_.find(group) : nullptr);
  const auto any_is = [&](FusedKernel::State state) {
    return std::ranges::any_of(kernels, [&](const FusedKernel* kernel) {
      return kernel != nullptr && kernel->state == state;
    });
  };
  if (always_fuses_ && any_is(FusedKernel::State::compiling)) return {};
  for (FusedKernel*& kernel : kernels)
    kernel = kernel != nullptr && kernel->is_usable() ? kernel : nullptr;
  // A kernel on trial has to be timed by itself.
  const bool is_graph = makes_graphs_ && !one_by_one && repeats_.period() > 0 &&
                        !any_is(FusedKernel::State::on_trial) &&
                        (all.size() > 1 || kernels.front() == nullptr);

  std::vector<Bundle> bundles(is_graph ? 1 : 0);
  for (std::size_t g = 0; g < all.size(); ++g) {
    for (const HeldLaunch* member : all[g].members) {
      if (!is_graph && (kernels[g] == nullptr || member == all[g].members.front()))
        bundles.emplace_back();
      bundles.back().members.push_back({member->id, std::max(member->seconds, 1e-9),
                                        kernels[g] != nullptr ? kernels[g]->time_ratio : 1});
      if (is_graph && kernels[g] == nullptr) bundles.back().launches.push_back(*member->launch);
    }
    if (kernels[g] == nullptr) continue;
    Bundle& bundle = bundles.back();
    bundle.launches.push_back(fused_.launch_of(all[g], *kernels[g], bundle.calls.emplace_back()));
    if (!is_graph) bundle.on_trial = kernels[g];
  }
  bundles.back().ends_batch = true;
  ++batches_in_flight_;
  if (explaining_ || tracer_ != nullptr) add_to_account(all, kernels, is_graph, why);
  // A loop that waits in the middle of its step has its batches end there.
  if (why == waiting_program) last_phase_ = held_.back().phase;
  for (std::size_t tries = 0; tries < repeats_.period() && is_inside_group_[last_phase_]; ++tries)
    last_phase_ = (last_phase_ + 1) % repeats_.period();
  held_.clear();
  held_seconds_ = 0;
  return bundles;
}

void Batcher::note_end(const Bundle& bundle, std::optional<double> seconds) {
  if (bundle.ends_batch) --batches_in_flight_;
  if (!seconds || bundle.on_trial == nullptr) return;
  double separate = 0;
  for (const Bundle::Member& member : bundle.members) separate += member.seconds;
  bundle.on_trial->note_trial(*seconds, separate);
}

void Batcher::note_time_alone(const Launch& launch, double seconds) {
  Time& time = times_[launch.program];
  const auto items = static_cast<double>(launch.chunk.size());
  // Noise only ever adds time, so a longer one is believed a step at a time.
  time = {time.items == items && time.seconds > 0 ? std::min(seconds, 1.5 * time.seconds) : seconds,
          items};
}

void Batcher::add_to_account(std::span<const FusionGroup> groups,
                             std::span<FusedKernel* const> kernels, bool is_graph,
                             std::string_view why) {
  traced::Batch batch{.device = number_of(device_), .end = why, .is_replayed = is_graph};
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (kernels[g] == nullptr) continue;
    std::string& name = batch.fused.emplace_back(kernels[g]->kernel.name);
    if (const std::size_t count = groups[g].fusion.unstored.size(); count > 0)
      name += fmt::format(" with {} buffer{} not stored", count, count > 1 ? "s" : "");
    ++fused_names_[name];
  }
  if (!is_graph && batch.fused.empty()) return;
  ++endings_[std::string(why)];
  graphs_ += is_graph ? 1 : 0;
  launches_in_graphs_ += is_graph ? held_.size() : 0;
  if (tracer_ == nullptr) return;
  for (const HeldLaunch& launch : held_) {
    if (!launch.about->is_fold) batch.tasks.push_back(launch.about->workload->task());
  }
  tracer_->record(std::move(batch));
}

std::string Batcher::explanation() const {
  if (endings_.empty()) return {};
  std::string text = fmt::format("batches on {}:", devices_[device_].info().id());
  if (graphs_ > 0)
    text += fmt::format(" {} replayed as graphs, with {} launches in all", graphs_,
                        launches_in_graphs_);
  return text + '\n' + line_of_counts("fused", fused_names_) + line_of_counts("ended by", endings_);
}

}  // namespace hetra::detail
