#include "workers/chains.hpp"

#include <algorithm>
#include <bit>

#include "launch/host_call.hpp"
#include "launch/tracing.hpp"
#include "workers/chain_run.hpp"
#include "workers/dispatcher.hpp"

namespace hetra::detail {
namespace {

// Less than this stays in the cores' own caches from one launch to the next.
constexpr Index fewest_items = 1 << 15;
constexpr double fewest_bytes = 1 << 20;
// The first launch of a kernel also pays for new pages.
constexpr int timings_needed = 2;
// Looking for chains, and timing launches again, may each cost this share of a loop's time.
constexpr double tolerated_overhead = 0.01;
// A launch in a chain cannot be cancelled, and its future is ready only when the chain has ended.
constexpr double longest_chain_seconds = 2;
// A loop whose data fits in the last cache seldom gains, so it is tried only once it has proved
// long.
constexpr double launches_before_trial_in_cache = 1000;

Index items_of(const Task* launch) { return workload_of(*launch).work().range.size(); }

// Those that take nearly all of the time, as opposed to walls and sources.
std::vector<Task*> major_ones(std::vector<Task*> launches) {
  const Index largest = items_of(std::ranges::max(launches, {}, items_of));
  std::erase_if(launches, [&](const Task* launch) { return items_of(launch) < largest / 16; });
  return launches;
}

}  // namespace

double Chains::History::seconds_for(const Task& launch) const {
  return seconds_for_each_item * static_cast<double>(items_of(&launch));
}

Chains::Chains(Dispatcher& dispatcher, Executor& workers, DeviceTable& devices,
               const Config& config)
    : dispatcher_(dispatcher),
      workers_(workers),
      devices_(devices),
      is_on_(config.tiling && !config.check && config.shuffle == 0 && config.simulate.empty()),
      forced_bytes_(config.tile_bytes),
      explaining_(config.explain),
      targets_(forced_bytes_ > 0
                   ? std::vector{TileTarget{static_cast<double>(forced_bytes_), 0, 32}}
                   : tile_targets(workers.cores())) {
  turn_.owner = this;
  turn_.run = [](Job& job) noexcept -> Job* {
    static_cast<Turn&>(job).owner->take_turn();
    return nullptr;
  };
}

bool Chains::is_large(const Task& launch) const {
  const Workload& workload = workload_of(launch);
  return forced_bytes_ > 0 ||
         (items_of(&launch) >= fewest_items && threads_if_brief(workload, workers_.cores()) == 0 &&
          workload.bytes_where([](const AccessRecord& /*access*/) { return true; }) >=
              fewest_bytes);
}

bool Chains::accept(Task& launch) {
  if (!why_not_chained(launch, devices_.cpu()).empty()) return false;
  History& history = history_of(launch);
  std::unique_lock lock(mutex_);
  if (history.paused_launches >= 1) {
    --history.paused_launches;
    return false;
  }
  offered_.push_back(&launch);
  if (std::exchange(has_turn_, true)) return true;
  lock.unlock();
  workers_.push(turn_);
  return true;
}

Chains::History& Chains::history_of(const Task& launch) {
  const auto size = std::bit_width(static_cast<std::uint64_t>(items_of(&launch)));
  const std::scoped_lock lock(mutex_);
  return histories_[{workload_of(launch).work().portable, static_cast<int>(size)}];
}

void Chains::take_turn() {
  {
    const std::scoped_lock lock(mutex_);
    ready_.swap(offered_);
  }
  let_the_program_submit();
  if (start_chain()) return;
  for (Task* launch : std::exchange(ready_, {})) dispatcher_.start_alone(*launch);
  end_turn();
}

// After a wait, the first launch is ready while the program is still submitting the next ones.
void Chains::let_the_program_submit() const {
  if (!has_gained_) return;
  const double patience = std::min(
      tolerated_overhead * workload_of(*ready_.front()).timing()->cpu_seconds() / workers_.cores(),
      100e-6);
  const double began = host_seconds();
  std::uint64_t seen = submitted_;
  for (double last = began, now = began; now < std::min(last + patience / 2, began + patience);) {
    now = host_seconds();
    if (std::exchange(seen, submitted_.load(std::memory_order_relaxed)) != seen) last = now;
  }
}

bool Chains::start_chain() {
  const double began = host_seconds();
  if (dispatcher_.poison().any()) return false;
  FoundChain found = find_chain(ready_, devices_.cpu());
  if (found.launches.empty()) return false;
  // The last launch of a chain would otherwise never be timed.
  if (const History& first = history_of(*found.launches.front());
      first.is_known && first.timings < timings_needed)
    return start_timed(*found.launches.front());
  if (std::ranges::count_if(found.launches, [&](Task* launch) { return is_large(*launch); }) < 2)
    return false;
  if (forced_bytes_ > 0) return start_tiled(std::move(found), {}, began);
  if (postpones_first_trial(found.launches)) return false;

  // Whether tiling pays can be told only for launches whose untiled time is known.
  std::vector<Task*> major = major_ones(found.launches);
  double seconds = 0;
  const auto end = std::ranges::find_if(major, [&](const Task* launch) {
    const History& history = history_of(*launch);
    const bool is_stale =
        launch == major.front() &&
        tolerated_overhead * history.tiled_since_timing > history.seconds_for(*launch);
    return history.timings < timings_needed || is_stale ||
           (seconds += history.seconds_for(*launch)) > longest_chain_seconds;
  });
  if (end - major.begin() < 2) return start_timed(*found.launches.front());
  if (end != major.end()) {
    history_of(**end).is_known = true;
    found.launches.erase(std::ranges::find(found.launches, *end), found.launches.end());
    found.end = seconds > longest_chain_seconds ? "the limit on its length"
                                                : "a launch that had yet to be timed";
    major.erase(end, major.end());
  }
  return start_tiled(std::move(found), std::move(major), began);
}

bool Chains::postpones_first_trial(const std::vector<Task*>& launches) {
  const std::vector<Task*> major = major_ones(launches);
  if (history_of(*major.front()).is_known) return false;
  std::map<const BufferState*, std::size_t> buffers;
  for (const Task* launch : major) {
    for (const AccessRecord& access : launch->accesses()) {
      std::size_t& bytes = buffers[&state_of(access)];
      bytes = std::max(bytes, state_of(access).bytes(access.box));
    }
  }
  double bytes = 0;
  for (const auto& buffer : buffers) bytes += static_cast<double>(buffer.second);
  const bool fits = bytes <= last_cache_bytes(workers_.cores()) / 2;
  if (fits && explaining_) account_.note_postponement();
  for (const Task* launch : major) {
    History& history = history_of(*launch);
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(history.is_known, true) && fits)
      history.paused_launches = launches_before_trial_in_cache;
  }
  return fits;
}

ChosenTiling Chains::tiling_for(std::span<Task* const> launches, std::size_t target,
                                History& loop) {
  TileTarget wanted = targets_[target];
  wanted.cores = workers_.cores();
  const auto [chosen, is_replayed] = tilings_.tiling_for(launches, wanted);
  loop.replans_in_a_row = is_replayed ? 0 : loop.replans_in_a_row + 1;
  return chosen;
}

bool Chains::start_tiled(FoundChain found, std::vector<Task*> major, double began) {
  // Chains of one loop begin at different launches, so its History must not depend on the order.
  History* loop = &history_of(*(major.empty() ? found.launches : major).front());
  for (const Task* launch : major) loop = std::min(loop, &history_of(*launch), std::less{});
  if (!loop->advisor) loop->advisor.emplace(targets_.size());
  std::size_t target = loop->advisor->choose();
  ChosenTiling chosen = tiling_for(found.launches, target, *loop);
  for (std::size_t tries = 1;
       !chosen.tiling && chosen.limit == TileLimit::depth && tries < targets_.size(); ++tries) {
    loop->advisor->pass_over(target);
    target = (target + 1) % targets_.size();
    chosen = tiling_for(found.launches, target, *loop);
  }
  if (chosen.limit != TileLimit::none) {
    found.end = chosen.limit == TileLimit::depth ? "the depth that suits the cache"
                                                 : "a launch that needs distant data";
  }
  if (!chosen.tiling) {
    if (explaining_) account_.note_refusal(found.end);
    if (loop->replans_in_a_row > 2) pause(major, (host_seconds() - began) / tolerated_overhead);
    return false;
  }

  std::vector<Task*>& launches = found.launches;
  launches.resize(chosen.tiling->launches());
  launches.erase(std::ranges::find_if(launches, [&](Task* launch) { return !claim(*launch); }),
                 launches.end());
  if (launches.empty()) return false;
  std::erase_if(major, [&](Task* launch) { return std::ranges::count(launches, launch) == 0; });
  Tracer* const tracer = dispatcher_.tracer();
  const auto run = std::make_shared<ChainRun>(launches, chosen.tiling, devices_, workers_, tracer);
  for (std::size_t l = 0; l < launches.size(); ++l)
    launches[l]->extras().finish_in_chain = [run, l] { run->finish(l); };

  const bool is_replayed = loop->replans_in_a_row == 0;
  const std::string shape = tracer != nullptr || explaining_ ? describe(*chosen.tiling) : "";
  if (tracer != nullptr) {
    traced::TiledChain record{{}, shape, found.end, is_replayed};
    for (const Task* launch : launches) record.tasks.push_back(launch->id());
    tracer->record(std::move(record));
  }
  // Planning counts only for a loop that keeps needing it.
  const double start = loop->replans_in_a_row > 2 ? began : host_seconds();
  run->start([=, this, why = found.end] {
    const double tiled = host_seconds() - start;
    const double untiled = untiled_seconds(major);
    for (const Task* launch : major)
      history_of(*launch).tiled_since_timing += tiled / static_cast<double>(major.size());
    if (explaining_) {
      std::vector<std::string_view> names;
      names.reserve(launches.size());
      for (const Task* launch : launches) names.push_back(launch->label.name);
      account_.note_chain({names, shape, why, is_replayed, tiled, untiled});
    }
    if (untiled > 0) {
      has_gained_ = has_gained_ || tiled < untiled;
      loop->advisor->record(target, tiled, untiled);
      const double seconds = loop->advisor->take_pause();
      if (explaining_ && seconds > 0) account_.note_pause();
      pause(major, seconds);
    }
    end_turn();
  });
  return true;
}

// It runs as any launch does, but with no other large one beside it.
bool Chains::start_timed(Task& launch) {
  if (!claim(launch)) return false;
  const Workload& workload = workload_of(launch);
  const Box3& range = workload.work().range;
  const int cores = workers_.cores();
  Launch whole = cpu_launch(workload, range, cores);
  if (Tracer* tracer = dispatcher_.tracer())
    trace_shares(*tracer, whole, traced_chunk(workload, devices_.cpu(), range));
  if (explaining_) account_.note_timing(launch.label.name);
  devices_[devices_.cpu()].launch(std::move(whole), {}, [=, this, &launch](const Outcome& outcome) {
    const Workload& own = workload_of(launch);
    const double seconds = outcome.end - outcome.start;
    own.timing()->note_cpu_seconds(seconds * cores);
    // Noise only ever adds time, so a longer one is believed a step at a time.
    History& history = history_of(launch);
    const double now = seconds / static_cast<double>(items_of(&launch));
    history.seconds_for_each_item =
        history.timings++ == 0 ? now : std::min(now, 1.1 * history.seconds_for_each_item);
    history.tiled_since_timing = 0;
    devices_.count_chunk(devices_.cpu(), own.cost(range));
    launch.extras().finish_in_chain = [error = outcome.error] {
      if (error) std::rethrow_exception(error);
    };
    end_turn();
  });
  return true;
}

bool Chains::claim(Task& launch) {
  if (dispatcher_.is_cancelled(launch) || launch.claimed.exchange(true)) return false;
  const bool is_ready = std::erase(ready_, &launch) > 0;
  if (is_ready) roots_.push_back(&launch);
  if (Tracer* tracer = dispatcher_.tracer()) {
    if (!is_ready) tracer->ready(launch.id());
    tracer->taken(launch.id());
    tracer->record(
        traced_part(workload_of(launch), devices_.cpu(), workload_of(launch).work().range));
  }
  return true;
}

double Chains::untiled_seconds(std::span<Task* const> launches) {
  double seconds = 0;
  for (const Task* launch : launches) seconds += history_of(*launch).seconds_for(*launch);
  return seconds;
}

// Counted in launches, so that time in which the program does something else repays nothing.
void Chains::pause(std::span<Task* const> launches, double seconds) {
  const double each = seconds / std::max(untiled_seconds(launches), 1e-6);
  for (const Task* launch : launches) {
    History& history = history_of(*launch);
    const std::scoped_lock lock(mutex_);
    history.paused_launches += each;
  }
}

// The next turn waits until the graph has released all that follows this one.
void Chains::end_turn() {
  dispatcher_.end_chain(std::exchange(roots_, {}));
  std::unique_lock lock(mutex_);
  offered_.insert(offered_.end(), ready_.begin(), ready_.end());
  ready_.clear();
  if (offered_.empty()) return void(has_turn_ = false);
  lock.unlock();
  workers_.push(turn_);
}

}  // namespace hetra::detail
