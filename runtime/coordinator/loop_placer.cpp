#include "coordinator/loop_placer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t most_loops = 8;
constexpr std::size_t most_loop_buffers = 4096;

// Such a kernel may take far longer than its data suggests, so its first launch had better explore.
bool may_be_heavy(const Workload& workload, const LoopStep& step) {
  const ir::Kernel* kernel = workload.call().portable;
  return kernel == nullptr || step.cost > 16 * step.bytes ||
         std::ranges::any_of(kernel->nodes,
                             [](const ir::Node& node) { return node.op >= ir::Op::loop_while; });
}

}  // namespace

LoopPlacer::LoopPlacer(const Engine& engine, const Config& config,
                       const PerDevice<LinkModel*>& links, std::function<Powers()> powers)
    : engine_(engine),
      chooses_cuts_(config.one_cut && engine.splits_freely && !config.check),
      may_fuse_(config.fusion.value_or(true)),
      depth_(config.halos),
      machine_{.cpu = engine.devices.cpu(), .latest_powers = std::move(powers)} {
  for (const DeviceId device : engine.devices.all())
    machine_.devices.push_back({&engine.devices.infos()[index_of(device)], links[device]});
}

std::shared_ptr<Loop> LoopPlacer::loop_for(const LoopStep& step) const {
  std::shared_ptr<Loop> best;
  const auto rank_of = [](const Loop& loop) {
    return std::pair(loop.cut() != nullptr, loop.steps().roles());
  };
  for (const LoopAccess& access : step.accesses) {
    const auto found = by_buffer_.find(access.buffer);
    auto loop = found != by_buffer_.end() ? found->second.lock() : nullptr;
    if (loop && (!best || rank_of(*loop) > rank_of(*best))) best = std::move(loop);
  }
  if (best || step.is_on_host()) return best;
  // A turn may begin by filling a new buffer.
  const auto same = std::ranges::find_if(
      loops_, [&](const auto& loop) { return loop->steps().has_run(step.family); });
  return same != loops_.end() ? *same : nullptr;
}

std::optional<LoopPlacer::Passage> LoopPlacer::look_at(const Sharing& sharing) {
  const Workload& workload = sharing.workload();
  if ((!chooses_cuts_ && depth_.value_or(0) == 0) || engine_.devices.selected().size() < 2 ||
      workload.submission().form != Form::kernel || workload.submission().accesses.empty() ||
      workload.call().boxes)
    return std::nullopt;
  Passage passage{describer_.describe(workload)};
  LoopStep& step = passage.step;
  step.family = &sharing.model_family();
  step.able = workload.eligible();
  step.uncompiled = sharing.uncompiled();
  passage.loop = loop_for(step);
  passage.is_governed =
      passage.loop && passage.loop->cut() != nullptr &&
      (step.length > 1 || engine_.places_freely) &&
      (step.family->launches > 0 || step.length == 1 || !may_be_heavy(workload, step));
  return passage;
}

void LoopPlacer::join(const std::shared_ptr<Loop>& loop, LoopStep& step) {
  if (by_buffer_.size() > most_loop_buffers) by_buffer_.clear();
  const std::uint64_t newest = newest_buffer_;
  for (LoopAccess& access : step.accesses) {
    access.is_new = access.buffer > newest;
    newest_buffer_ = std::max(newest_buffer_, access.buffer);
    const auto other = std::exchange(by_buffer_[access.buffer], loop).lock();
    if (!other || other == loop) continue;
    // Loops that only read the same table may well belong on different devices.
    const bool has_only_begun = other->steps().roles() <= 1 && other->cut() == nullptr;
    if (!has_only_begun && !other->steps().has_written(access.buffer)) continue;
    loop->absorb(*other);
    loops_.remove(other);
    for (auto& entry : by_buffer_) {
      if (!has_only_begun && entry.second.lock() == other) entry.second = loop;
    }
  }
  if (!loops_.empty() && loops_.front() == loop) return;
  loops_.remove(loop);
  loops_.push_front(loop);
  if (loops_.size() > most_loops) loops_.pop_back();
}

bool LoopPlacer::has_waited() {
  const std::uint64_t waits = engine_.stager.issuer().waits_so_far();
  return std::exchange(waits_seen_, waits) != waits;
}

bool LoopPlacer::begin(Passage& passage, Sharing& sharing, int unseen) {
  LoopStep& step = passage.step;
  if (!chooses_cuts_) {
    sharing.set_overlap(
        margins_.next(step.accesses, step.may_repeat ? depth_.value_or(0) : 0).overlap);
    return false;
  }
  if (!passage.loop) passage.loop = std::make_shared<Loop>(machine_, depth_, may_fuse_);
  Loop& loop = *passage.loop;
  join(passage.loop, step);
  step.follows_hand_back = has_handed_back_.exchange(false, std::memory_order_relaxed);
  step.follows_wait = has_waited();
  const bool had_cut = loop.cut() != nullptr;
  const DeviceSet wanted = loop.wanted();
  Loop::Share share = loop.add(std::move(step), unseen);
  loop.began(engine_.executor.now());
  passage.prediction = share.prediction;
  has_moved_ = has_moved_ || loop.wanted() != wanted;
  sharing.compile_for(loop.wanted());

  const auto can_run = [&](const DevicePart& part) { return sharing.can_start_on(part.device); };
  const bool is_for_scheduler = sharing.length() == 1 && !engine_.places_freely;
  if (share.parts.empty() || is_for_scheduler || (had_cut && !passage.is_governed) ||
      !std::ranges::all_of(share.parts, can_run))
    return false;
  if (sharing.is_explained()) {
    sharing.explain(share.on_trial ? fmt::format("a trial of {}, in case it has become faster",
                                                 engine_.devices[*share.on_trial].info().id())
                                   : loop.reason());
  }
  sharing.set_overlap(share.overlap);
  sharing.dictate({std::move(share.parts), loop.cut()->depth, loop.is_steady() && !share.on_trial,
                   loop.wanted() == DeviceSet(machine_.cpu)});
  return true;
}

void LoopPlacer::end(const Passage& passage) {
  if (passage.prediction) passage.loop->ended(engine_.executor.now(), *passage.prediction);
}

Sharing::Ended LoopPlacer::note_host_use(std::span<const Need> needs, Sharing::Ended ended) {
  if (loops_.empty()) return ended;
  LoopStep step = host_step(needs);
  const std::shared_ptr<Loop> loop = loop_for(step);
  if (!loop) return ended;
  step.follows_wait = has_waited();
  const Loop::Prediction prediction = loop->add(std::move(step)).prediction;
  loop->began(engine_.executor.now());
  return [this, loop, prediction, ended = std::move(ended)](std::exception_ptr error) {
    loop->ended(engine_.executor.now(), prediction);
    ended(std::move(error));
  };
}

}  // namespace hetra::detail
