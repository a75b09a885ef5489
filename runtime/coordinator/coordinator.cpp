#include "coordinator/coordinator.hpp"

#include <cstdio>
#include <utility>

#include "models/explanation.hpp"
#include "registry.hpp"

namespace hetra::detail {
namespace {

// A few launches in a device's queue hide the host. More would only delay what the policies learn.
constexpr int least_ahead = 2;
constexpr int most_ahead = 32;
constexpr int most_ahead_for_batches = 96;
constexpr double most_seconds_ahead = 1e-3;
// No policy is waiting for the time of a launch that names its device. Several devices each need a
// queue of those, to go on while others wait for copies.
constexpr int most_pinned_ahead = 512;
// Planning one costs time for each that is in flight.
constexpr int most_shared = 128;

PerDevice<LinkModel*> links_of(const DeviceTable& devices, const Stager& stager) {
  PerDevice<LinkModel*> links(devices.size());
  for (const DeviceId device : devices.all()) {
    if (DeviceStore* store = stager.store(device)) links[device] = &store->link();
  }
  return links;
}

Store store_for(const Config& config, const Machine& machine) {
  return Store({config.cold ? "" : machine.cache_dir, config.cache_size});
}

PolicyContext context_for(std::span<const DeviceInfo> infos, const DeviceTable& devices,
                          const Machine& machine, const std::function<Powers()>& powers) {
  return {infos, [&devices] { return devices.seconds(); },
          machine.transport ? machine.transport->ranks() : 1, powers};
}

SchedulerFactory scheduler_factory(const Config& config, const DeviceTable& devices,
                                   const Machine& machine, const std::function<Powers()>& powers) {
  return [config, context = context_for(devices.infos(), devices, machine, powers)] {
    return make_scheduler(config, context);
  };
}

}  // namespace

Coordinator::Coordinator(DeviceTable& devices, Executor& executor, Tracer* tracer,
                         const Config& config, const Machine& machine, RunMode mode,
                         const std::function<Powers()>& powers)
    : devices_(devices),
      explaining_(config.explain),
      times_everything_(mode.times_everything),
      tiles_(tiles_chains(config)),
      strand_([&machine] { machine.bind(-1); }, &executor),

      programs_(
          devices, strand_, [&machine] { machine.bind(-1); }, executor, tracer),
      stager_(devices, executor, strand_, programs_, tracer, config),
      tuner_(config, Winners(store_for(config, machine), config.on_warning), devices, strand_,
             programs_),
      engine_{devices,
              executor,
              strand_,
              stager_,
              programs_,
              tuner_,
              start_ups_,
              splits_freely(config),
              places_freely(config),
              tracer},
      families_(devices.infos(), links_of(devices, stager_),
                ModelCache(store_for(config, machine), config.on_warning)),
      splitter_(make_splitter(config, context_for(devices.selected(), devices, machine, powers))),
      placer_(devices, scheduler_factory(config, devices, machine, powers)),
      loops_(engine_, config, links_of(devices, stager_), powers),
      pieces_(engine_, families_, *splitter_, scheduler_factory(config, devices, machine, powers),
              config) {
  if (config.host_messages || !machine.transport || !machine.transport->takes_device_memory())
    return;
  DeviceSet gpus;
  for (const DeviceId device : devices.all()) {
    if (devices[device].info().kind == DeviceKind::cuda) gpus.add(device);
  }
  // Open MPI works in one context for each process.
  if (gpus.size() == 1) messages_.emplace(devices, stager_, *gpus.begin());
}

void Coordinator::stop(std::string_view chains) {
  // Evictions belong to no task, so some may still be on their way.
  engine_.executor.await(
      [&](auto idle) { strand_.run([this, idle] { stager_.when_idle(idle); }); });
  programs_.stop();
  strand_.stop();
  stager_.issuer().pins().release_all();
  pieces_.learn();
  if (explaining_)
    std::fputs(explanation(families_.all(), devices_.infos(),
                           stager_.issuer().explanation().append(chains))
                   .c_str(),
               stderr);
  std::fputs(tuner_.listing().c_str(), stdout);
  families_.save();
}

void Coordinator::execute(Ticket ticket) {
  std::unique_lock lock(arrivals_mutex_);
  arrivals_.emplace_back(std::move(ticket));
  if (arrivals_.size() > 1) return;
  lock.unlock();
  strand_.run([this] { admit_in_order(); });
}

bool Coordinator::has_room_ahead() const {
  return ahead_ < least_ahead || (ahead_ < most_ahead && seconds_ahead_ < most_seconds_ahead) ||
         (ahead_ < most_ahead_for_batches && stager_.issuer().wants_more());
}

void Coordinator::postpone(Entries::iterator entry) {
  const auto give_back = std::move(entry->ticket.postpone);
  entries_.erase(entry);
  if (entries_.empty()) stager_.issuer().forget_failures();
  give_back();
}

// Planning a launch releases its followers at once. Always taking the earliest therefore plans a
// loop in the program's order, however far ahead the program is, and so its steps all look alike.
void Coordinator::admit_in_order() {
  for (;;) {
    std::unique_lock lock(arrivals_mutex_);
    for (auto entry = arrivals_.begin(); entry != arrivals_.end(); ++entry)
      arrived_.emplace(entry->ticket.workload->task(), entry);
    entries_.splice(entries_.end(), arrivals_);
    lock.unlock();
    Queue* next = nullptr;
    for (const auto& [queue, has_room] :
         {std::pair(&arrived_, true), std::pair(&deferred_ahead_, has_room_ahead()),
          std::pair(&deferred_pinned_, pinned_ahead_ < most_pinned_ahead),
          std::pair(&deferred_shared_, shared_ < most_shared)}) {
      if (has_room && !queue->empty() &&
          (next == nullptr || queue->begin()->first < next->begin()->first))
        next = queue;
    }
    if (next == nullptr) return;
    admit(next->extract(next->begin()).mapped());
  }
}

void Coordinator::admit(Entries::iterator entry) {
  const TaskId task = entry->ticket.workload->task();
  const bool is_ahead = entry->ticket.is_ahead();
  if (is_ahead && stager_.issuer().has_failures()) return postpone(entry);
  // Once it is ready, it can begin a chain.
  if (is_ahead && tiles_ && shortcuts_.has(*entry->ticket.workload)) return postpone(entry);
  const bool is_pinned = entry->ticket.workload->is_pinned() && devices_.size() > 2;
  if (is_ahead && (is_pinned ? pinned_ahead_ >= most_pinned_ahead : !has_room_ahead()))
    return void((is_pinned ? deferred_pinned_ : deferred_ahead_).emplace(task, entry));
  if (entry->ticket.workload->length() > 1 && shared_ >= most_shared)
    return void(deferred_shared_.emplace(task, entry));

  const auto fail = [this, entry](std::exception_ptr error) {
    if (claim(entry)) end(entry, std::move(error));
  };
  try {
    entry->sharing.emplace(engine_, *entry->ticket.workload, families_, explaining_);
    entry->passage = loops_.look_at(*entry->sharing);
  } catch (...) {
    return fail(std::current_exception());
  }
  Sharing& sharing = *entry->sharing;
  auto& passage = entry->passage;
  const bool may_run_ahead =
      passage && passage->is_governed ? passage->loop->is_steady() : sharing.may_run_ahead();
  if (is_ahead && !may_run_ahead) return postpone(entry);
  if (is_ahead && is_pinned) {
    ++pinned_ahead_;
    entry->is_pinned_ahead = true;
  } else if (is_ahead) {
    ++ahead_;
    seconds_ahead_ += entry->seconds_ahead.emplace(sharing.usual_seconds());
  }
  const int unseen = shortcuts_.revoke(*entry->ticket.workload);
  sharing.count_unseen(unseen);
  const bool is_dictated = passage && loops_.begin(*passage, sharing, unseen);
  if (loops_.has_moved()) shortcuts_.revoke_all();
  sharing.set_start(is_ahead, entry->ticket.planned);
  const auto ended = [this, entry](std::exception_ptr error) { end(entry, std::move(error)); };
  if (sharing.length() > 1 || is_dictated || sharing.leaves_no_choice()) {
    entry->is_shared = true;
    ++shared_;
    if (claim(entry)) sharing.run_shared(*splitter_, ended);
    return;
  }
  const auto begin = [this, entry, ended](DeviceId device) {
    entry->is_placed = true;
    // A prefetch must not outlive the task, nor land on what the task has begun to write.
    entry->sharing->when_quiet(after_stall(engine_.tracer,
                                           {entry->ticket.workload->task(), number_of(device)},
                                           [this, entry, ended, device] {
                                             if (claim(entry))
                                               entry->sharing->run_on(device, ended);
                                           }));
  };
  placer_.push({&sharing, begin, [&sharing, fail](const std::exception_ptr& error) {
                  sharing.when_quiet([fail, error] { fail(error); });
                }});
  supply_soon();
}

// Behind whatever has been queued, so that the scheduler knows of all that is ready.
void Coordinator::supply_soon() {
  if (std::exchange(is_supply_queued_, true)) return;
  strand_.run([this] {
    is_supply_queued_ = false;
    placer_.supply();
  });
}

bool Coordinator::claim(Entries::iterator entry) {
  std::exception_ptr error;
  try {
    if (entry->ticket.claim()) return true;
  } catch (...) {
    error = std::current_exception();
  }
  end(entry, std::move(error));
  return false;
}

void Coordinator::grant_shortcut(const Sharing& sharing) {
  const Workload& workload = sharing.workload();
  const auto seconds = sharing.settled_on_cpu();
  if (!seconds || workload.submission().form != Form::kernel) return;
  if (*seconds < Shortcuts::longest_seconds && !times_everything_)
    return shortcuts_.grant(workload, Shortcuts::Purpose::any, Shortcuts::most_launches);
  // A card that has yet to compile a long launch is likely to take it over soon.
  const auto is_card = [&](DeviceId device) { return !devices_[device].info().runs_on_host; };
  if (!tiles_ || (*seconds >= Shortcuts::longest_seconds &&
                  std::ranges::any_of(sharing.uncompiled(), is_card)))
    return;
  // So that a young decision is soon looked at again.
  const auto so_far = static_cast<double>(sharing.model_family().launches);
  shortcuts_.grant(workload, Shortcuts::Purpose::chain,
                   static_cast<int>(std::min<double>(so_far, Shortcuts::most_launches)));
}

void Coordinator::end(Entries::iterator entry, std::exception_ptr error) {
  const Ended ended = std::move(entry->ticket.ended);
  const bool was_placed = entry->is_placed;
  if (was_placed) placer_.ended(*entry->sharing);
  if (entry->sharing) grant_shortcut(*entry->sharing);
  if (entry->passage) loops_.end(*entry->passage);
  if (entry->is_shared) --shared_;
  if (entry->is_pinned_ahead) --pinned_ahead_;
  if (entry->seconds_ahead)
    seconds_ahead_ = --ahead_ == 0 ? 0 : seconds_ahead_ - *entry->seconds_ahead;
  entries_.erase(entry);
  if (entries_.empty()) stager_.issuer().forget_failures();
  ended(std::move(error));
  if (!deferred_ahead_.empty() || !deferred_pinned_.empty() || !deferred_shared_.empty())
    strand_.run([this] { admit_in_order(); });
  if (was_placed) supply_soon();
}

void Coordinator::stage_on_host(TaskId task, std::vector<Need> needs, Ended ended) {
  ended = after_stall(engine_.tracer, {task, number_of(devices_.cpu())}, std::move(ended));
  strand_.run([this, needs = std::move(needs), ended = std::move(ended)]() mutable {
    ended = loops_.note_host_use(needs, std::move(ended));
    stager_.stage_on_host(std::move(needs), std::move(ended));
  });
}

void Coordinator::stage_chain_on_host(TaskId first, std::vector<Need> needs, Ended ended) {
  ended = after_stall(engine_.tracer, {first, number_of(devices_.cpu())}, std::move(ended));
  strand_.run([this, needs = std::move(needs), ended = std::move(ended)]() mutable {
    stager_.stage_on_host(std::move(needs), std::move(ended));
  });
}

void Coordinator::prepare_message(Need need, std::function<void(DeviceMessages::Block)> prepared) {
  strand_.run([this, need = std::move(need), prepared = std::move(prepared)] {
    const DeviceMessages::Block block = messages_.value().block_for(need);
    if (!block || need.reads.empty()) return prepared(block);
    messages_.value().copy(
        need, block, [=](const std::exception_ptr& error) { prepared(error ? nullptr : block); });
  });
}

void Coordinator::unpack_message(Need need, DeviceMessages::Block block, Ended ended) {
  strand_.run([this, need = std::move(need), block = std::move(block), ended = std::move(ended)] {
    messages_.value().copy(need, block, ended);
  });
}

void Coordinator::hand_back_wrapped(Ended ended) {
  strand_.run([this, ended = std::move(ended)] {
    std::vector<Need> needs;
    for (const auto& buffer : stager_.lent())
      needs.push_back(need_of({buffer.get(), buffer->box(), nullptr, Mode::inout}));
    stager_.hand_back_wrapped(loops_.note_host_use(needs, ended));
  });
}

void Coordinator::hand_back(std::vector<BufferPart> parts, Ended ended) {
  strand_.run([this, parts = std::move(parts), ended = std::move(ended)] {
    stager_.hand_back(parts, ended);
  });
}

void Coordinator::lend(std::shared_ptr<BufferState> buffer) {
  ++lends_queued_;
  strand_.run([this, buffer = std::move(buffer)] {
    stager_.lend(*buffer);
    --lends_queued_;
  });
}

void Coordinator::discard(std::shared_ptr<BufferState> buffer) {
  strand_.post([this, buffer = std::move(buffer)] { stager_.discard(*buffer); });
}

void Coordinator::place(const std::shared_ptr<PieceSet>& pieces) {
  if (!has_accelerators() && !explaining_)
    return pieces->devices.assign(pieces->count(), devices_.cpu());
  const auto decide = [&](const auto& decided) {
    try {
      pieces_.place(pieces);
    } catch (...) {
      return decided(std::current_exception());
    }
    decided(nullptr);
  };
  // The caller takes on no task meanwhile, which would hold up what it is about to submit.
  const std::exception_ptr error = engine_.executor.await(
      [&](auto decided) { strand_.run([&decide, decided] { decide(decided); }); },
      [](const Job& /*job*/) { return false; });
  if (error) std::rethrow_exception(error);
}

DeviceUsage Coordinator::usage(DeviceId device) const {
  DeviceUsage usage = devices_.usage(device);
  if (DeviceStore* store = stager_.store(device)) {
    usage.bytes_received = store->traffic().received;
    usage.bytes_sent = store->traffic().sent;
    usage.peak_memory = store->traffic().peak;
  }
  return usage;
}

}  // namespace hetra::detail
