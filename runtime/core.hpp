#pragma once

#include <hetra/config.hpp>

#include <memory>

#include "energy/energy_monitor.hpp"
#include "group_part.hpp"
#include "ranks/rank_group.hpp"
#include "registry.hpp"

namespace hetra::detail {

// One runtime. It makes the parts and ends them in the right order, and it sends each call of the
// program either to this rank's graph or to the group of ranks. No layer below can see it.
class Core {
 public:
  Core(const Config& given, Machine found);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();
  // Once all ranks have their parts.
  void join_ranks();

  const Config& config() const { return config_; }

  // Submitting. All of these throw UsageError.
  Task& draft(const Label& label, std::size_t access_count, std::size_t closure_size) {
    return submitter_.draft(TaskKind::host, label, access_count, closure_size);
  }
  TaskHandle submit(Task& draft);
  void abandon(Task& draft) { submitter_.abandon(draft); }
  TaskHandle submit(const Label& label, Submission&& submission);
  bool groups_boxes();
  void submit(const Label& label, std::vector<Submission>&& boxes);
  void submit_group(const Label& label, Submission& group,
                    const std::function<void(const Box3&)>& expand);
  TaskHandle open_view(SourceLine where, const AccessRecord& access);
  BufferRef allocate(const BufferShape& shape, SourceLine where);
  BufferRef wrap(const BufferShape& shape, SourceLine where);
  BufferRef adopt(const BufferShape& shape, std::shared_ptr<const void> owner, SourceLine where);

  void place(const std::shared_ptr<PieceSet>& pieces) { coordinator_.place(pieces); }
  DeviceTable& device_table() { return devices_; }

  // Waiting.
  void wait();
  // With ranks, `result` is filled from the one that ran the task.
  void wait_for(Task& task, std::span<std::byte> result);
  void note_polling();
  void close_view(Task& view) { waits_.close_view(view); }
  // For an exception that may free wrapped memory; see unwinding.hpp.
  void settle_children(Task& task) { waits_.settle_children(task); }
  bool settle(std::span<const BufferRef> wrapped);
  Waits::Failures failures_so_far() { return submitter_.failures_so_far(); }

  void cancel() { submitter_.cancel_all(); }
  bool is_running_task_cancelled() const;

  // Ranks. The group is null with one rank. Until the program distributes something, each rank
  // works by itself, and only spanning_group() is null.
  RankGroup* group() const { return group_.get(); }
  RankGroup* spanning_group() const {
    return spans_ranks_.load(std::memory_order_relaxed) ? group_.get() : nullptr;
  }
  RankGroup* begin_spanning();
  // Throws UsageError unless the caller is outside any task, and the buffer is this runtime's.
  void require_program(SourceLine where, std::string_view call,
                       const BufferRef* buffer = nullptr) const;

  // Reports.
  const std::shared_ptr<Tracer>& tracer() const { return tracer_; }
  double seconds() const { return devices_.seconds(); }
  std::vector<DeviceInfo> devices();
  std::vector<DeviceUsage> usage();
  Energy energy() { return energy_.total(); }
  const std::vector<AbsentDevice>& absent_devices() const { return machine_.absent; }
  std::vector<Tuning> tunings() { return coordinator_.tuner().reports(); }

 private:
  std::shared_ptr<Tracer> make_tracer();
  Task* running_task() const;
  // Null unless the calling thread is expanding a group, and not in a task below that.
  const GroupPart* group_part(const Task* parent) const {
    return open_groups_.load(std::memory_order_relaxed) > 0 ? GroupPart::current(*this, parent)
                                                            : nullptr;
  }
  void require_outside_group(const Task* parent, SourceLine where, std::string_view call) const;

  // Each comes after those that it uses.
  const RunMode mode_;
  const Config config_;
  Machine machine_;
  TaskPool::Pointer tasks_;
  const std::unique_ptr<Executor> executor_;
  DeviceTable devices_;
  const std::shared_ptr<Tracer> tracer_;  // null unless --trace; a Phase may outlive it
  EnergyMonitor energy_;
  Coordinator coordinator_;
  std::shared_ptr<BufferRegistry> registry_;
  Dispatcher dispatcher_;
  OpenViews views_;
  Submitter submitter_;
  LaunchIntake launches_;
  Waits waits_;
  std::unique_ptr<RankGroup> group_;
  std::atomic<bool> spans_ranks_{false};
  std::atomic<bool> has_private_buffers_{false};
  std::atomic<int> open_groups_{0};
};

}  // namespace hetra::detail
