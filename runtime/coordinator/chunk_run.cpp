#include "coordinator/chunk_run.hpp"

#include <algorithm>
#include <list>

#include "issue/folds.hpp"
#include "launch/demand.hpp"
#include "launch/host_call.hpp"
#include "launch/private_copies.hpp"
#include "launch/stopwatch.hpp"
#include "launch/tracing.hpp"
#include "plan/whereabouts.hpp"

namespace hetra::detail {
namespace {

class ChunkRun : public std::enable_shared_from_this<ChunkRun> {
 public:
  ChunkRun(const Engine& engine, ChunkOrder order, std::function<void(ChunkResult)> ended)
      : engine_(engine), order_(std::move(order)), ended_(std::move(ended)) {}

  void start() {
    choice_ = engine_.tuner.choice_for(order_.device, workload());
    if (choice_ != nullptr) specialisation_ = choice_->specialisation;
    engine_.programs.get(
        order_.device, workload().call(), specialisation_,
        [self = shared_from_this()](const Program* program, std::exception_ptr error) {
          self->program_ = program;
          self->result_.error = std::move(error);
          if (self->order_.staged) return self->go_on_from(*self->order_.staged);
          self->attempt([&] { self->stage(); });
          if (self->result_.error && self->in_flight_ == 0) self->finish();
        },
        workload().task());
  }

 private:
  // Reductions and scratch memory get a buffer of their own, which the budget counts like any.
  struct Temporary {
    std::size_t argument = 0;
    std::shared_ptr<BufferState> buffer;
    bool is_folded = false;
  };

  const Workload& workload() const { return *order_.workload; }
  Device& device() const { return engine_.devices[order_.device]; }
  const DeviceStore& store() const { return *engine_.stager.store(order_.device); }
  Planner& planner() const { return engine_.stager.planner(); }
  bool on_cpu() const { return order_.device == engine_.devices.cpu(); }
  traced::Chunk as_traced() const { return traced_chunk(workload(), order_.device, order_.chunk); }

  // The steps call the program's footprint, cost and reduction functions, which may throw.
  void attempt(FunctionRef<void()> step) {
    try {
      if (!result_.error) step();
    } catch (...) {
      result_.error = std::current_exception();
    }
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
      const std::size_t element_size = workload().call().arguments[i].size;
      Index elements = extent.size() * (reduced ? copies_ : 1);
      while (reduced && elements * element_size % 4 != 0) ++elements;
      const BufferShape shape{.element_size = element_size, .extent = {1, 1, elements}};
      auto buffer = std::make_shared<BufferState>(shape, workload().label().where);
      Need need{buffer.get(), buffer->box(), buffer->box(), true, {}, {buffer->box()}};
      // Generated code sets its copies to the identity itself.
      if (reduced && !runs_generated(workload().call(), device().info())) {
        operand.fill(buffer->host, extent.size());
        need.reads = need.writes;
      }
      chunk.need_of[i] = static_cast<int>(chunk.needs.size());
      chunk.needs.push_back(std::move(need));
      temporaries_.push_back({i, std::move(buffer)});
    }
  }

  void stage() {
    cost_ = workload().cost(order_.chunk);
    ChunkNeeds chunk = needs_of(workload(), device().info(), order_.chunk, &order_.around);
    if (on_cpu()) {
      std::ranges::move(reduction_targets(workload()), std::back_inserter(chunk.needs));
    } else {
      add_temporaries(chunk);
    }
    need_of_ = std::move(chunk.need_of);
    asked_ = engine_.executor.now();
    stall_ = stall_from_now();
    ++in_flight_;
    engine_.stager.stage(order_.device, std::move(chunk.needs),
                         [self = shared_from_this()](InstructionId use, std::exception_ptr error) {
                           self->result_.error = std::move(error);
                           if (!self->result_.error) self->plan_from(use);
                           self->count_end();
                         });
  }

  // Even after an error the Use has to be issued, since others follow it.
  void go_on_from(const StagedUse& staged) {
    attempt([&] { cost_ = workload().cost(order_.chunk); });
    need_of_ = staged.need_of;
    asked_ = engine_.executor.now();
    stall_ = stall_from_now();
    ++in_flight_;
    plan_from(staged.use);
    count_end();
  }

  std::optional<traced::Stall> stall_from_now() const {
    if (engine_.tracer == nullptr) return std::nullopt;
    traced::Stall stall{workload().task(), number_of(order_.device)};
    stall.since = engine_.tracer->now();
    return stall;
  }

  void issue(InstructionId use, Issuer::Purpose purpose,
             void (ChunkRun::*then)(const Retirement&)) {
    ++in_flight_;
    purpose.retired = [self = shared_from_this(), then](const Retirement& retired) {
      if (!self->result_.error) self->result_.error = retired.outcome.error;
      if (then != nullptr) ((*self).*then)(retired);
      self->count_end();
    };
    engine_.stager.issuer().issue(use, std::move(purpose));
  }

  void plan_from(InstructionId id) {
    const Use use = std::get<Use>(planner()[id].action);
    Issuer::Purpose purpose{.is_ahead = order_.is_ahead, .stall = stall_};
    waited_for_room_ = engine_.executor.now() - asked_;
    attempt([&] { describe_launch(use, purpose); });
    issue(id, std::move(purpose), &ChunkRun::note_launch);
    if (!on_cpu() && !result_.error) plan_results(use);
    // Forgotten now, or a chunk that is waiting for their room would save them to the host.
    for (const Temporary& temporary : temporaries_) Planner::discard(*temporary.buffer);
    if (!result_.error) order_.planned();
  }

  void describe_launch(const Use& use, Issuer::Purpose& purpose) {
    Launch launch = on_cpu() ? cpu_launch(workload(), order_.chunk, engine_.executor.cores())
                             : device_launch(use);
    if (device().info().simulated) launch.demand = demand_of(workload(), order_.chunk);
    if (on_cpu()) {
      if (engine_.tracer != nullptr) trace_shares(*engine_.tracer, launch, as_traced());
    }
    if (choice_ != nullptr && Tuner::is_due(*choice_, workload(), order_.chunk)) {
      purpose.step = [this, use, launch = std::move(launch)](const Done& done) {
        tune(use, launch, done);
      };
    } else {
      purpose.launch = std::move(launch);
      purpose.may_throw = !on_cpu() && runs_variant();
      if (!runs_variant() && may_go_in_batch(*program_))
        purpose.batchable = {&workload(), specialisation_, false, order_.is_whole || order_.staged};
    }
  }

  // A device that only stands in for a real one runs the CPU's code, which may be a variant. That
  // of a table is the same lambda in other loops.
  bool runs_variant() const {
    const Submission& submission = workload().submission();
    return choice_ == nullptr ||
           (!submission.cpu_is_portable && !submission.is_over_table && !device().target());
  }
  bool may_go_in_batch(const Program& program) const {
    return order_.is_routine && !workload().call().boxes && workload().submission().priority == 0 &&
           !program.has_workspace();
  }

  Launch device_launch(const Use& use) const {
    Launch launch{&workload().call(), program_, order_.chunk, host_views(workload().submission()),
                  copies_};
    launch.priority = workload().submission().priority;
    launch.only_reads.resize(launch.views.size());
    for (std::size_t i = 0; i < launch.views.size(); ++i) {
      RawView& view = launch.views[i];
      view = {nullptr, 0, view.extent, dense_strides(view.extent)};
      if (need_of_[i] < 0) continue;
      const auto need = static_cast<std::size_t>(need_of_[i]);
      launch.only_reads[i] = use.needs[need].writes.empty();
      if (workload().is_reduced(i) || workload().is_scratch(i)) {
        view.memory = use.replicas[need]->memory->handle();
      } else {
        view = use.replicas[need]->view(workload().access_of(i)->box);
      }
    }
    return launch;
  }

  // This chunk keeps the program that its private copies were made for.
  void tune(const Use& use, const Launch& launch, const Done& done) {
    const auto run = [this, launch, done] { device().launch(launch, {}, done); };
    if (!Tuner::is_due(*choice_, workload(), order_.chunk))
      return run();  // another chunk came first
    StagedChunk staged{&workload(), &device(), launch, {}, store().budget(), store().spare_bytes()};
    for (std::size_t i = 0; i < use.needs.size(); ++i) {
      Memory* memory = use.replicas[i]->memory.get();
      if (use.needs[i].writes.empty() ||
          std::ranges::count(staged.written, memory, &StagedChunk::Written::memory) > 0)
        continue;
      staged.written.push_back({memory, use.replicas[i]->bytes()});
    }
    engine_.tuner.tune(
        *choice_, std::move(staged),
        after_stall(engine_.tracer,
                    {workload().task(), number_of(order_.device), StallKind::compilation}, run));
  }

  // Until its kernel has been compiled, the host combines the reduction instead.
  bool plan_fold(const Temporary& temporary) {
    const AccessRecord& access = *workload().access_of(temporary.argument);
    if (!order_.is_whole || choice_ == nullptr ||
        !can_fold_on(store(), state_of(access), access.box))
      return false;
    auto fold = fold_for(workload(), temporary.argument, copies_);
    if (!fold) return false;
    const Program* program =
        engine_.programs.compile_in_background(order_.device, fold->call, fold->specialisation);
    if (program == nullptr) return false;

    const Box3 all = temporary.buffer->box();
    Reservation reservation{{{.buffer = temporary.buffer.get(),
                              .box = all,
                              .exact = true,
                              .reads = {all},
                              .writes = {all},
                              .is_input = true},
                             need_of(access)}};
    reservation.needs.back().reduction = access.operation;
    std::optional<InstructionId> id;
    // Both are on the device already, so it needs no room.
    attempt([&] { id = planner().plan_use(order_.device, reservation); });
    if (!id) return false;
    const auto& replicas = std::get<Use>(planner()[*id].action).replicas;
    const Fold& kept = folds_.emplace_back(std::move(*fold));
    Issuer::Purpose purpose{.launch = launch_of(kept, *program, replicas[0]->memory->handle(),
                                                replicas[1]->view(access.box))};
    if (may_go_in_batch(*program)) purpose.batchable = {&workload(), kept.specialisation, true};
    issue(*id, std::move(purpose), nullptr);
    return true;
  }

  void plan_results(const Use& use) {
    std::vector<Need> needs;
    for (Temporary& temporary : temporaries_) {
      if (!workload().is_reduced(temporary.argument)) continue;
      temporary.is_folded = plan_fold(temporary);
      if (temporary.is_folded) continue;
      needs.push_back({.buffer = temporary.buffer.get(), .reads = {temporary.buffer->box()}});
      const AccessRecord& access = *workload().access_of(temporary.argument);
      needs.emplace_back(need_of(access)).reduction = access.operation;
    }
    for (const Need& need : use.needs) {
      if (std::ranges::count(order_.send_to_host, need.buffer) > 0)
        needs.push_back({.buffer = need.buffer, .reads = need.writes});
    }
    if (needs.empty()) return;
    const auto step = [this](const Done& done) {
      attempt([&] { combine(); });
      done({result_.error});
    };
    issue(planner().plan_use_on_host(std::move(needs)), {.step = step}, &ChunkRun::note_return);
  }

  void combine() const {
    for (const auto& [argument, buffer, is_folded] : temporaries_) {
      if (workload().is_reduced(argument) && !is_folded)
        combine_copies(workload().submission(), argument, buffer->host, copies_);
    }
  }

  void note_launch(const Retirement& launch) {
    const Outcome& outcome = launch.outcome;
    // A launch that the driver has refused has no times.
    if (engine_.tracer != nullptr && !on_cpu() && outcome.end > 0)
      engine_.tracer->record(as_traced().during(outcome.start, outcome.end));
    if (result_.error) return;
    if (!on_cpu()) engine_.devices.count_busy(order_.device, outcome.end - outcome.start);
    launch_ended_ = engine_.executor.now();
    stall_ = stall_from_now();
    result_.unblocked = launch.unblocked - waited_for_room_;
    result_.staging = waited_for_room_ + launch.staging;
    // The models compare devices, and so must not see what fusing has saved on one of them.
    result_.computing = (outcome.end - outcome.start) / launch.time_ratio;
    if (launch.was_alone)
      result_.overhead = std::max(0.0, launch_ended_ - launch.issued - result_.computing);
    if (choice_ != nullptr) choice_->due_seconds -= result_.computing;
    attempt([&] {
      if (engine_.tracer == nullptr) return;
      traced::Part part = traced_part(workload(), order_.device, order_.chunk);
      if (order_.is_ahead)
        part.ready = std::min(result_.unblocked, outcome.start) - engine_.devices.origin();
      engine_.tracer->record(part);
    });
    if (on_cpu() || device().info().simulated) return;
    const auto found = engine_.start_ups.examine(order_.device, launch.queue, workload(), program_,
                                                 cost_, outcome);
    result_.includes_start_up = found == StartUps::Found::in_computing;
    if (found != StartUps::Found::none) result_.overhead.reset();
  }

  void note_return(const Retirement& /*step*/) {
    if (stall_) engine_.tracer->record(*stall_);
  }

  void count_end() {
    if (--in_flight_ == 0) finish();
  }

  void finish() {
    if (!ended_) return;
    if (!result_.error) engine_.devices.count_chunk(order_.device, cost_);
    if (const auto& stopwatch = workload().submission().stopwatch) {
      stopwatch->add_launch(result_.computing);
      if (result_.error || result_.includes_start_up) stopwatch->spoil();
    }
    if (result_.overhead && order_.send_to_host.empty())
      *result_.overhead += engine_.executor.now() - launch_ended_;
    engine_.strand.run(
        [ended = std::exchange(ended_, nullptr), result = result_] { ended(result); });
  }

  const Engine& engine_;
  ChunkOrder order_;
  std::function<void(ChunkResult)> ended_;
  Tuner::Choice* choice_ = nullptr;
  Specialisation specialisation_;
  const Program* program_ = nullptr;
  std::vector<int> need_of_;
  std::vector<Temporary> temporaries_;
  std::list<Fold> folds_;
  Index copies_ = 1;
  double cost_ = 0;
  int in_flight_ = 0;  // its instructions, and its request for room
  double asked_ = 0;
  double waited_for_room_ = 0;
  double launch_ended_ = 0;
  std::optional<traced::Stall> stall_;
  ChunkResult result_;
};

}  // namespace

void run_chunk(const Engine& engine, ChunkOrder order, std::function<void(ChunkResult)> ended) {
  std::make_shared<ChunkRun>(engine, std::move(order), std::move(ended))->start();
}

}  // namespace hetra::detail
