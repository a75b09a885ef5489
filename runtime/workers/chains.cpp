#include "workers/chains.hpp"

#include <algorithm>
#include <map>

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

void end_with(Task& launch, std::exception_ptr error) {
  launch.extras().finish_in_chain = [error = std::move(error)] {
    if (error) std::rethrow_exception(error);
  };
}

}  // namespace

Chains::Chains(Dispatcher& dispatcher, Executor& workers, DeviceTable& devices,
               Shortcuts& shortcuts, const Config& config)
    : dispatcher_(dispatcher),
      workers_(workers),
      devices_(devices),
      shortcuts_(shortcuts),
      is_on_(tiles_chains(config)),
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
  if (!why_not_chained(launch, devices_.cpu(), shortcuts_).empty()) return false;
  ChainHistory& history = histories_.of(launch);
  std::unique_lock lock(mutex_);
  if (history.paused_launches >= 1) {
    history.paused_launches -= 1;
    return false;
  }
  offered_.push_back(&launch);
  if (std::exchange(has_turn_, true)) return true;
  lock.unlock();
  workers_.push(turn_);
  return true;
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
  FoundChain found = find_chain(ready_, devices_.cpu(), shortcuts_);
  if (found.launches.empty()) return false;
  // The last launch of a chain would otherwise never be timed.
  if (const ChainHistory& first = histories_.of(*found.launches.front());
      first.has_been_in_a_chain && first.timings < timings_needed)
    return start_timed(*found.launches.front());
  if (std::ranges::count_if(found.launches, [&](Task* launch) { return is_large(*launch); }) < 2)
    return false;
  if (forced_bytes_ > 0) return start_tiled(std::move(found), {}, began);
  Major major = histories_.major_among(found.launches);
  if (postpones_first_trial(major)) return false;

  // Whether tiling pays can be told only for launches whose untiled time is known.
  double seconds = 0;
  const auto end = std::ranges::find_if(major, [&](const MajorLaunch& launch) {
    const bool is_stale =
        launch.task == major.front().task &&
        tolerated_overhead * launch.history->tiled_since_timing > launch.untiled_seconds();
    return launch.history->timings < timings_needed || is_stale ||
           (seconds += launch.untiled_seconds()) > longest_chain_seconds;
  });
  if (end - major.begin() < 2) return start_timed(*found.launches.front());
  if (end != major.end()) {
    end->history->has_been_in_a_chain = true;
    found.launches.erase(std::ranges::find(found.launches, end->task), found.launches.end());
    found.end = seconds > longest_chain_seconds ? "the limit on its length"
                                                : "a launch that had yet to be timed";
    major.erase(end, major.end());
  }
  return start_tiled(std::move(found), std::move(major), began);
}

bool Chains::postpones_first_trial(const Major& major) {
  if (major.front().history->has_been_in_a_chain) return false;
  std::map<const BufferState*, std::size_t> buffers;
  for (const MajorLaunch& launch : major) {
    for (const AccessRecord& access : launch.task->accesses()) {
      std::size_t& bytes = buffers[&state_of(access)];
      bytes = std::max(bytes, state_of(access).bytes(access.box));
    }
  }
  double bytes = 0;
  for (const auto& buffer : buffers) bytes += static_cast<double>(buffer.second);
  const bool fits = bytes <= last_cache_bytes(workers_.cores()) / 2;
  if (fits && explaining_) account_.note_postponement();
  for (const MajorLaunch& launch : major) {
    if (!std::exchange(launch.history->has_been_in_a_chain, true) && fits)
      launch.history->paused_launches = launches_before_trial_in_cache;
  }
  return fits;
}

// Returns the target too. One whose tiles cannot hold even two launches gives way to the next.
std::pair<ChosenTiling, std::size_t> Chains::choose_tiling(std::span<Task* const> launches,
                                                           ChainHistory& loop) {
  if (!loop.advisor) loop.advisor.emplace(targets_.size());
  std::size_t target = loop.advisor->choose();
  for (std::size_t tries = 1;; ++tries, target = (target + 1) % targets_.size()) {
    TileTarget wanted = targets_[target];
    wanted.cores = workers_.cores();
    const auto [chosen, is_replayed] = tilings_.tiling_for(launches, wanted);
    loop.replans_in_a_row = is_replayed ? 0 : loop.replans_in_a_row + 1;
    if (chosen.tiling || chosen.limit != TileLimit::depth || tries == targets_.size())
      return {chosen, target};
    loop.advisor->pass_over(target);
  }
}

bool Chains::start_tiled(FoundChain found, Major major, double began) {
  // Chains of one loop begin at different launches, so its history must not depend on the order.
  ChainHistory* loop = major.empty() ? &histories_.of(*found.launches.front())
                                     : std::ranges::min(major, {}, &MajorLaunch::history).history;
  const auto [chosen, target] = choose_tiling(found.launches, *loop);
  if (chosen.limit != TileLimit::none) {
    found.end = chosen.limit == TileLimit::depth ? "the depth that suits the cache"
                                                 : "a launch that needs distant data";
  }
  if (!chosen.tiling) {
    if (explaining_) account_.note_refusal(found.end);
    if (loop->replans_in_a_row > 2)
      pause_tiling(major, (host_seconds() - began) / tolerated_overhead);
    return false;
  }

  std::vector<Task*>& launches = found.launches;
  launches.resize(chosen.tiling->launches());
  launches.erase(std::ranges::find_if(launches, [&](Task* launch) { return !claim(*launch); }),
                 launches.end());
  if (launches.empty()) return false;
  std::erase_if(major, [&](const MajorLaunch& launch) {
    return std::ranges::count(launches, launch.task) == 0;
  });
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
  const double planning = loop->replans_in_a_row > 2 ? host_seconds() - began : 0;
  const auto ended = [=, this, target = target, why = found.end](double tiled) {
    if (explaining_) {
      std::vector<std::string_view> names;
      names.reserve(launches.size());
      for (const Task* launch : launches) names.push_back(launch->label.name);
      account_.note_chain({names, shape, why, is_replayed, tiled, untiled_seconds(major)});
    }
    learn_from(major, *loop, target, tiled);
    end_turn();
  };
  when_on_host(launches, {}, [=] {
    run->start([=, start = host_seconds()] { ended(planning + host_seconds() - start); });
  });
  return true;
}

void Chains::learn_from(const Major& major, ChainHistory& loop, std::size_t target, double tiled) {
  const double untiled = untiled_seconds(major);
  if (untiled <= 0) return;
  if (loop.doubts_loss(tiled, untiled)) {
    for (const MajorLaunch& launch : major) launch.history->timings = 0;
    return;
  }
  for (const MajorLaunch& launch : major)
    launch.history->tiled_since_timing += tiled / static_cast<double>(major.size());
  has_gained_ = has_gained_ || tiled < untiled;
  loop.advisor->record(target, tiled, untiled);
  const double seconds = loop.advisor->take_pause();
  if (explaining_ && seconds > 0) account_.note_pause();
  pause_tiling(major, seconds);
}

// It runs as any launch does, but with no other large one beside it.
bool Chains::start_timed(Task& launch) {
  if (!claim(launch)) return false;
  const Workload& workload = workload_of(launch);
  if (explaining_) account_.note_timing(launch.label.name);
  const auto ended = [this, &launch](const Outcome& outcome) {
    histories_.of(launch).note_untiled(outcome.end - outcome.start, items_of(&launch));
    end_with(launch, outcome.error);
    end_turn();
  };
  launch.staged = true;
  when_on_host({&launch}, reduction_targets(workload), [=, this, &workload] {
    dispatcher_.share_among_workers(
        workload, cpu_launch(workload, workload.call().range, workers_.cores()), ended);
  });
  return true;
}

// Fetches what the launches touch, and `needs` too. Ends the turn instead, if that fails.
void Chains::when_on_host(std::vector<Task*> launches, std::vector<Need> needs,
                          std::function<void()> then) {
  std::erase_if(needs, [](const Need& need) { return !need.buffer->on_devices; });
  std::ranges::move(needs_of_chain(launches), std::back_inserter(needs));
  if (needs.empty()) return then();
  const TaskId first = launches.front()->id();
  dispatcher_.coordinator().stage_chain_on_host(
      first, std::move(needs),
      [this, launches = std::move(launches),
       then = std::move(then)](const std::exception_ptr& error) {
        if (!error) return then();
        for (Task* launch : launches) end_with(*launch, error);
        end_turn();
      });
}

bool Chains::claim(Task& launch) {
  const Workload& workload = workload_of(launch);
  const bool is_for_cpu = workload.eligible() == DeviceSet(devices_.cpu()) ||
                          shortcuts_.take(workload, Shortcuts::Purpose::chain);
  if (!is_for_cpu || dispatcher_.is_cancelled(launch) || launch.claimed.exchange(true))
    return false;
  const bool is_ready = std::erase(ready_, &launch) > 0;
  if (is_ready) roots_.push_back(&launch);
  if (Tracer* tracer = dispatcher_.tracer()) {
    if (!is_ready) tracer->ready(launch.id());
    tracer->taken(launch.id());
    tracer->record(traced_part(workload, devices_.cpu(), workload.call().range));
  }
  return true;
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
