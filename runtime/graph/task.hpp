#pragma once

#include <hetra/detail/submission.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "memory/buffer_part.hpp"
#include "memory/modes.hpp"
#include "support/rank.hpp"
#include "support/spin_lock.hpp"
#include "support/task_id.hpp"
#include "workers.hpp"

namespace hetra::detail {

struct Cause;
struct Epoch;
struct Scope;
struct Token;
class Dispatcher;
class TaskPool;

enum class TaskKind : std::uint8_t {
  host,     // a closure for a worker
  planned,  // its closure is a Workload
  view,     // a host view, whose body is a scope of the program
  marker,   // no body: it only joins edges
  message,  // sends its access to another rank, or receives it; its closure only starts that
};

// Names one use of a pooled task. Pooled memory is never freed, so a stale one is safe to follow,
// and the graph needs no reference counts.
struct TaskRef {
  Task* task = nullptr;  // null with an id: known to have finished, but a trace still names it
  TaskId id = 0;

  bool finished() const;
  friend bool operator==(const TaskRef&, const TaskRef&) = default;
};

// What few tasks need.
struct TaskExtras {
  std::vector<Task*> more_successors;
  std::vector<std::shared_ptr<Token>> tokens;
  std::unique_ptr<std::byte[]> large_payload;
  std::shared_ptr<Cause> own_cause;  // why it failed or was skipped
  std::shared_ptr<Cause> outcome;    // what its future throws, which may be a child's
  std::vector<BufferPart> wrapped;   // what it used of wrapped memory that devices hold
  std::atomic<bool> view_is_open{false};

  // For a launch that has run as part of a chain. It is called in place of the kernel once the
  // task is ready, and may throw.
  std::function<void()> finish_in_chain;

  // For tasks that run ahead. A follower was released when this task had been planned, but retires
  // only after it. `unretired` counts the tasks that this one follows so, and one for itself.
  std::vector<Task*> followers;
  std::atomic<int> unretired{1};
  bool has_run_ahead = false;  // it started before they had retired
  bool is_postponed = false;   // it starts again when they have retired; else it then ends
};

// A worker that runs a plain task touches its first two cache lines and its closure, and no more.
struct alignas(64) Task : Job {
  static constexpr std::size_t inline_successors = 3;
  static constexpr std::size_t inline_payload = 448;
  // Added to `pending` during submission, so that the task cannot become ready half linked.
  static constexpr int submission_bias = 1 << 30;

  // Starts a new use of this memory.
  void renew(TaskKind new_kind, TaskId new_id);
  TaskId id() const { return state.load(std::memory_order_relaxed) >> flag_bits; }
  TaskRef ref() { return {this, id()}; }
  // To a trace, which shows it only as a place where edges meet.
  bool is_join() const { return kind != TaskKind::host && kind != TaskKind::planned; }
  bool finished() const { return (state.load(std::memory_order_seq_cst) & finished_flag) != 0; }

  // Whether it is waiting for a predecessor. One that never had any keeps the bias.
  bool is_held_up() const { return pending.load(std::memory_order_relaxed) % submission_bias != 0; }

  // `exists` also stands for one that only makes `to` a follower.
  enum class Edge : std::uint8_t { added, exists, needless };
  static Edge add_edge(TaskRef from, Task& to);

  // No edge can be added afterwards. Returns whether someone waits on the task's future.
  bool mark_finished() { return (set_flag(finished_flag) & awaited_flag) != 0; }
  bool is_awaited() const { return (state.load(std::memory_order_relaxed) & awaited_flag) != 0; }
  void mark_awaited() { set_flag(awaited_flag); }

  // All of its instructions have been planned. Successors that can run ahead become its followers,
  // now and as they come. Returns those that it no longer holds up, once for each edge.
  std::vector<Task*> mark_planned();
  // Whether it has been released by a task that is planned, but has not retired.
  bool is_ahead() const {
    return kind == TaskKind::planned && can_run_ahead && cold_extras.unretired > 1;
  }

  // Only once the task has finished.
  template <class Visit>
  void for_each_successor(const Visit& visit) {
    for (std::uint32_t i = 0; i < successor_count; ++i) visit(*successor(i));
  }
  // At any time before that.
  std::vector<TaskRef> copy_successors();

  std::span<AccessRecord> accesses() const { return {first_access, access_count}; }
  TaskExtras& extras() {
    uses_extras = true;
    return cold_extras;
  }

  // Job is 16 bytes with its padding, which these share.
  TaskKind kind = TaskKind::host;
  std::atomic<bool> claimed{false};  // by whoever starts or cancels it
  bool commutes : 1 = false;
  bool replaces_sums : 1 = false;                   // it writes a buffer that has been reduced into
  std::atomic<std::uint64_t> state{finished_flag};  // the id, and the flags below
  std::atomic<int> pending{0};                      // predecessors that have not finished
  std::uint32_t successor_count = 0;
  std::array<Task*, inline_successors> first_successors{};
  std::atomic<int> references{0};  // the runtime's and the future's
  bool holds_buffers = false;      // is a holder of each owned buffer
  bool uses_extras = false;
  bool failed = false;
  bool staged = false;  // claimed, and its data is on the host

  alignas(64) Dispatcher* dispatcher = nullptr;  // for Job::run, which gets nothing but the job
  const ClosureType* closure_type = nullptr;
  void* closure = nullptr;
  Task* parent = nullptr;
  Epoch* epoch = nullptr;  // of a counted task without a parent
  Scope* scope = nullptr;  // owned; made when the task first needs one
  std::uint64_t root_sequence = 0;
  Task* next = nullptr;  // in whichever list holds it

  // The closure, the accesses and the name.
  alignas(64) std::array<std::byte, inline_payload> payload;

  AccessRecord* first_access = nullptr;
  std::size_t access_count = 0;
  Label label;
  std::uint64_t sequence = 0;  // among its siblings
  TaskPool* pool = nullptr;
  std::uint64_t step = 0;  // this and the next are set only with ranks, and without a parent
  RankId runs_on = every_rank;
  bool can_run_ahead = false;  // it is a planned task that waits for nothing but its edges
  bool is_chore = false;       // the runtime's own, which cancel() leaves alone
  int depth = 0;               // the number of its ancestors
  TaskExtras cold_extras;

 private:
  friend struct TaskRef;
  static constexpr std::uint64_t finished_flag = 1;
  static constexpr std::uint64_t locked_flag = 2;  // guards the successors
  static constexpr std::uint64_t awaited_flag = 4;
  static constexpr std::uint64_t planned_flag = 8;
  static constexpr int flag_bits = 4;

  void add_follower(Task& follower);
  Task*& successor(std::uint32_t i) {
    return i < inline_successors ? first_successors[i]
                                 : cold_extras.more_successors[i - inline_successors];
  }
  // Locks that use of the task, and returns the state to restore; 0 if it has finished.
  static std::uint64_t lock(TaskRef ref);
  std::uint64_t set_flag(std::uint64_t flag);
};

inline bool TaskRef::finished() const {
  if (task == nullptr) return true;
  const std::uint64_t state = task->state.load(std::memory_order_acquire);
  return state >> Task::flag_bits != id || (state & Task::finished_flag) != 0;
}

inline std::uint64_t Task::lock(TaskRef ref) {
  Backoff backoff;
  for (;; backoff.pause()) {
    std::uint64_t seen = ref.task->state.load(std::memory_order_acquire);
    if (seen >> flag_bits != ref.id || (seen & finished_flag) != 0) return 0;
    if ((seen & locked_flag) == 0 && ref.task->state.compare_exchange_weak(
                                         seen, seen | locked_flag, std::memory_order_acquire)) {
      return seen;
    }
  }
}

inline std::uint64_t Task::set_flag(std::uint64_t flag) {
  Backoff backoff;
  for (;; backoff.pause()) {
    std::uint64_t seen = state.load(std::memory_order_relaxed) & ~locked_flag;
    if (state.compare_exchange_weak(seen, seen | flag)) return seen;
  }
}

inline Task::Edge Task::add_edge(TaskRef from, Task& to) {
  const std::uint64_t unlocked = from.task == nullptr ? 0 : lock(from);
  if (unlocked == 0) return Edge::needless;
  Task& task = *from.task;
  if ((unlocked & planned_flag) != 0 && to.can_run_ahead) [[unlikely]] {
    task.add_follower(to);
    task.state.store(unlocked, std::memory_order_release);
    return Edge::exists;
  }
  const std::uint32_t count = task.successor_count;
  const bool exists = count > 0 && task.successor(count - 1) == &to;
  if (!exists) {
    if (count < inline_successors) {
      task.first_successors[count] = &to;
    } else {
      task.cold_extras.more_successors.resize(count - inline_successors);
      task.cold_extras.more_successors.push_back(&to);
    }
    task.successor_count = count + 1;
  }
  task.state.store(unlocked, std::memory_order_release);
  return exists ? Edge::exists : Edge::added;
}

// An intrusive queue.
class TaskList {
 public:
  bool empty() const { return head_ == nullptr; }
  void push(Task& task) {
    task.next = nullptr;
    (head_ == nullptr ? head_ : tail_->next) = &task;
    tail_ = &task;
  }
  Task* pop() {
    Task* task = head_;
    if (task != nullptr) head_ = task->next;
    return task;
  }

 private:
  Task* head_ = nullptr;
  Task* tail_ = nullptr;
};

// Whether a thread that waits for `ancestor`, or inside it, may run this job.
inline bool belongs_to(const Job& job, const Task& ancestor) {
  if (!job.is_task) return true;
  const Task* task = &static_cast<const Task&>(job);
  if (task->parent == &ancestor) return true;
  while (task->depth > ancestor.depth) task = task->parent;
  return task == &ancestor;
}

}  // namespace hetra::detail
