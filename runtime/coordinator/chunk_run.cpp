#include "coordinator/chunk_run.hpp"

#include <algorithm>
#include <utility>

#include "launch/demand.hpp"
#include "launch/host_call.hpp"
#include "launch/needs.hpp"
#include "launch/private_copies.hpp"
#include "launch/tracing.hpp"

namespace hetra::detail {
namespace {

class ChunkRun : public std::enable_shared_from_this<ChunkRun> {
 public:
  ChunkRun(const Engine& engine, ChunkOrder order, std::function<void(ChunkResult)> ended)
      : engine_(engine), order_(std::move(order)), ended_(std::move(ended)) {}

  void start() {
    choice_ = engine_.tuner.choice_for(order_.device, workload());
    engine_.programs.get(device(), order_.device, workload(),
                         choice_ != nullptr ? choice_->specialisation : Specialisation{},
                         [self = shared_from_this()](const Program* program, auto error) {
                           self->program_ = program;
                           self->proceed(error, &ChunkRun::stage);
                         });
  }

 private:
  // Reductions and scratch memory get a buffer of their own, which the budget counts like any.
  struct Temporary {
    std::size_t argument = 0;
    std::shared_ptr<BufferState> buffer;
  };

  const Workload& workload() const { return *order_.workload; }
  Device& device() const { return engine_.devices[order_.device]; }
  const DeviceStore& store() const { return *engine_.stager.store(order_.device); }
  bool on_cpu() const { return order_.device == engine_.devices.cpu(); }

  traced::Chunk as_traced() const { return traced_chunk(workload(), order_.device, order_.chunk); }
  template <class Then>
  auto after_copies(Then then) const {
    return after_stall(engine_.tracer, {workload().task(), order_.device}, std::move(then));
  }

  // The steps call the program's footprint, cost and reduction functions, which may throw.
  void proceed(std::exception_ptr error, void (ChunkRun::*step)()) {
    if (!error) {
      try {
        return (this->*step)();
      } catch (...) {
        error = std::current_exception();
      }
    }
    result_.error = std::move(error);
    finish();
  }

  void add_temporaries(ChunkNeeds& chunk) {
    if (choice_ != nullptr) {
      copies_ = private_copies(workload(), device().info(), order_.chunk, store().budget(),
                               program_ != nullptr ? program_->copy_needs() : CopyNeeds{});
    }
    for (std::size_t i = 0; i < chunk.need_of.size(); ++i) {
      const bool reduced = workload().is_reduced(i);
      if (!reduced && !workload().is_scratch(i)) continue;
      const Operand& operand = workload().submission().operands[i];
      const Extent3 extent =
          reduced ? workload().access_of(i)->box.extent() : operand.scratch_extent;
      if (extent.size() == 0) continue;
      const std::size_t element_size = workload().work().arguments[i].size;
      Index elements = extent.size() * (reduced ? copies_ : 1);
      while (reduced && elements * element_size % 4 != 0) ++elements;
      const BufferShape shape{.element_size = element_size, .extent = {1, 1, elements}};
      auto buffer = std::make_shared<BufferState>(shape, workload().label().where);
      Need need{buffer.get(), buffer->box(), buffer->box(), true, {}, {buffer->box()}};
      // Generated code sets its copies to the identity itself.
      if (reduced && !runs_generated(workload().work(), device().info())) {
        operand.fill(buffer->host, extent.size());
        need.reads = need.writes;
      }
      chunk.need_of[i] = static_cast<int>(chunk.needs.size());
      chunk.needs.push_back(std::move(need));
      temporaries_.push_back({i, std::move(buffer)});
    }
  }

  // The seconds since the last call.
  double lap() {
    const double now = engine_.executor.now();
    return now - std::exchange(lap_start_, now);
  }

  void stage() {
    lap();
    ChunkNeeds chunk = needs_of(workload(), device().info(), order_.chunk, &order_.around);
    if (!on_cpu()) add_temporaries(chunk);
    need_of_ = std::move(chunk.need_of);
    engine_.stager.stage(order_.device, std::move(chunk.needs),
                         after_copies([self = shared_from_this()](Lease lease, auto error) {
                           self->lease_ = std::move(lease);
                           self->proceed(error, &ChunkRun::tune);
                         }));
  }

  Launch device_launch() const {
    Launch launch{&workload().work(), program_, order_.chunk, host_views(workload().submission()),
                  copies_};
    const auto replica_of = [&](std::size_t argument) {
      return lease_.replicas[static_cast<std::size_t>(need_of_[argument])];
    };
    launch.only_reads.resize(launch.views.size());
    for (std::size_t i = 0; i < launch.views.size(); ++i) {
      RawView& view = launch.views[i];
      view = {nullptr, 0, view.extent, dense_strides(view.extent)};
      if (need_of_[i] < 0) continue;
      launch.only_reads[i] = lease_.needs[static_cast<std::size_t>(need_of_[i])].writes.empty();
      if (workload().is_reduced(i) || workload().is_scratch(i)) {
        view.memory = replica_of(i)->memory->handle();
      } else {
        view = replica_of(i)->view(workload().access_of(i)->box);
      }
    }
    return launch;
  }

  // This chunk keeps the program that its private copies were made for.
  void tune() {
    result_.staging = lap();
    if (choice_ == nullptr || !Tuner::is_due(*choice_, workload(), order_.chunk)) return launch();
    StagedChunk staged{&workload(), &device(),        device_launch(),
                       {},          store().budget(), store().spare_bytes()};
    for (std::size_t i = 0; i < lease_.needs.size(); ++i) {
      Memory* memory = lease_.replicas[i]->memory.get();
      if (lease_.needs[i].writes.empty() ||
          std::ranges::count(staged.written, memory, &StagedChunk::Written::memory) > 0) {
        continue;
      }
      staged.written.push_back({memory, lease_.replicas[i]->bytes()});
    }
    engine_.tuner.tune(
        *choice_, std::move(staged),
        after_stall(engine_.tracer, {workload().task(), order_.device, StallKind::compilation},
                    [self = shared_from_this()] {
                      self->lap();
                      self->proceed(nullptr, &ChunkRun::launch);
                    }));
  }

  void launch() {
    Launch launch = on_cpu() ? cpu_launch(workload(), order_.chunk, device().info().compute_units)
                             : device_launch();
    if (device().info().simulated) launch.demand = demand_of(workload(), order_.chunk);
    if (engine_.tracer != nullptr && on_cpu()) trace_shares(*engine_.tracer, launch, as_traced());
    result_.staging += lap();
    const bool is_alone = engine_.devices.launched(order_.device)++ == 0;
    // The device keeps no reference, so that all of this is freed inside the strand.
    self_ = shared_from_this();
    device().launch(std::move(launch), [this, is_alone](const Outcome& outcome) {
      Strand& strand = engine_.strand;
      const bool is_worker = on_cpu();
      result_.error = outcome.error;
      result_.computing = outcome.end - outcome.start;
      timed_ = {nullptr, outcome.start, outcome.end, outcome.in_variant};
      auto next = [this, is_alone] {
        const auto self = std::move(self_);
        --engine_.devices.launched(order_.device);
        // A launch that the driver has refused has no times.
        if (engine_.tracer != nullptr && !on_cpu() && timed_.end > 0) {
          engine_.tracer->record(as_traced().during(timed_.start, timed_.end));
        }
        const double rest = std::max(0.0, lap() - result_.computing);
        if (is_alone) result_.overhead = rest;
        proceed(result_.error, &ChunkRun::return_results);
      };
      // A worker has nothing better to do, whereas a driver's callback must return at once.
      if (is_worker) {
        strand.run(next);
      } else {
        strand.post(next);
      }
    });
  }

  void note_start_up() {
    if (on_cpu() || device().info().simulated) return;
    const auto found =
        engine_.start_ups.examine(order_.device, workload(), program_, cost_, timed_);
    result_.includes_start_up = found == StartUps::Found::in_computing;
    if (found != StartUps::Found::none) result_.overhead.reset();
  }

  void return_results() {
    cost_ = workload().cost(order_.chunk);
    note_start_up();
    if (choice_ != nullptr) choice_->due_seconds -= result_.computing;
    if (engine_.tracer != nullptr) {
      engine_.tracer->record(traced_part(workload(), order_.device, order_.chunk));
    }
    const auto arrivals = Arrivals::make();
    const auto send = [&](const Need& need) {
      for (const Box3& box : need.writes) engine_.stager.send_to_host(*need.buffer, box, *arrivals);
    };
    for (const Temporary& temporary : temporaries_) {
      if (!workload().is_reduced(temporary.argument)) continue;
      send(lease_.needs[static_cast<std::size_t>(need_of_[temporary.argument])]);
    }
    for (const Need& need : lease_.needs) {
      if (!on_cpu() && std::ranges::count(order_.send_to_host, need.buffer) > 0) send(need);
    }
    arrivals->then(after_copies([self = shared_from_this()](auto error) {
      self->proceed(error, &ChunkRun::claim_targets);
    }));
  }

  // A task that also reads what it reduces into has left a copy that is about to go stale.
  void claim_targets() {
    if (temporaries_.empty()) return finish();
    engine_.stager.stage_on_host(
        reduction_targets(workload()),
        [self = shared_from_this()](auto error) { self->proceed(error, &ChunkRun::combine); });
  }

  void combine() {
    for (const Temporary& temporary : temporaries_) {
      if (!workload().is_reduced(temporary.argument)) continue;
      combine_copies(workload().submission(), temporary.argument, temporary.buffer->host, copies_);
    }
    finish();
  }

  void finish() {
    if (!result_.error) engine_.devices.count_chunk(order_.device, cost_);
    if (result_.overhead && order_.send_to_host.empty()) *result_.overhead += lap();
    // Forgotten first, or the chunk that is waiting for their room would save them to the host.
    for (const Temporary& temporary : temporaries_) engine_.stager.discard(*temporary.buffer);
    engine_.stager.release(lease_);
    engine_.strand.run([ended = std::move(ended_), result = std::move(result_)] { ended(result); });
  }

  const Engine& engine_;
  ChunkOrder order_;
  std::function<void(ChunkResult)> ended_;
  std::shared_ptr<ChunkRun> self_;
  Tuner::Choice* choice_ = nullptr;
  const Program* program_ = nullptr;
  std::vector<int> need_of_;
  std::vector<Temporary> temporaries_;
  Index copies_ = 1;
  double cost_ = 0;
  double lap_start_ = 0;
  Lease lease_;
  Outcome timed_;  // without its error
  ChunkResult result_;
};

}  // namespace

void run_chunk(const Engine& engine, ChunkOrder order, std::function<void(ChunkResult)> ended) {
  std::make_shared<ChunkRun>(engine, std::move(order), std::move(ended))->start();
}

}  // namespace hetra::detail
