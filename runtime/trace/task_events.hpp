#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/id_table.hpp"
#include "trace/lanes.hpp"

namespace hetra::detail {

struct OpenWait {
  WaitKind kind = WaitKind::all;
  TaskId awaited = 0;
  Nanoseconds since = 0;
};

// Gathers what several threads have recorded of each task, and writes it once the task has ended.
// So it holds only the tasks that were pending at one time.
class TaskEvents {
 public:
  TaskEvents(TraceLanes& lanes, const TraceSetting& setting) : lanes_(lanes), setting_(setting) {}

  struct Submission {
    std::string_view name;
    TaskId parent = 0;
    TraceLane thread;
  };
  // Takes the predecessors out of `after`.
  void submit(TaskId id, Nanoseconds time, const Submission& submission,
              std::vector<TaskId>& after);
  void ready(TaskId id, Nanoseconds time);
  void take(TaskId id, Nanoseconds time) { leave_queue(entry(id), time); }
  void start(TaskId id, Nanoseconds time, int core);
  void begin_wait(TaskId id, const OpenWait& wait);
  void end_wait(TaskId id, Nanoseconds time);
  void end(TaskId id, Nanoseconds time);

  void add(const traced::Eligibility& eligibility) {
    extras(eligibility.task).eligibility = eligibility;
  }
  void add(const traced::Part& part);
  void add(const traced::CpuCode& code) { extras(code.task).cpu_code = code.verdict; }
  void add(const traced::Skip& skip) { extras(skip.task).status = "skipped"; }
  void add(const traced::Fault& fault);
  void add(const traced::Chunk& chunk, TimeSpan time);

  void write_wait(const OpenWait& wait, Nanoseconds end, TraceLane thread, TaskId waiter);
  // Writes the tasks that have not ended.
  void finish(Nanoseconds time);

 private:
  // What a plain task that simply runs does not have.
  struct Extras {
    std::string_view status;
    std::string error;
    std::optional<OpenWait> wait;
    std::optional<traced::Eligibility> eligibility;
    std::vector<traced::Part> parts;
    std::string_view cpu_code;
  };
  struct Entry {
    Nanoseconds submitted = 0;
    std::optional<Nanoseconds> ready;
    Nanoseconds started = 0;
    int core = -1;  // while its body runs
    bool is_submitted = false;
    bool is_queued = false;
    bool has_slices = false;
    TaskId parent = 0;
    TraceLane thread;
    std::unique_ptr<Extras> extras;
    std::string name;
    std::vector<TaskId> after;

    void reset();
  };

  Entry& entry(TaskId id) { return entries_[id]; }
  Extras& extras(TaskId id);
  void leave_queue(Entry& task, Nanoseconds time);
  void count_ready(int change, Nanoseconds time);
  EventText& open_slice(TaskId id, Entry& task, Nanoseconds end);
  void end_slice(TaskId id, Entry& task, Nanoseconds end);
  void write(TaskId id, Entry& task, Nanoseconds end);
  void describe(EventText& out, const Entry& task) const;
  void describe(EventText& out, const Extras& task) const;
  void write_split(const Entry& task, Nanoseconds time);

  TraceLanes& lanes_;
  const TraceSetting& setting_;
  IdTable<Entry> entries_;

  std::int64_t ready_ = 0;
  std::int64_t ready_shown_ = -1;
  const std::string ready_counter_ =
      setting_.ranks == 1 ? "ready tasks" : fmt::format("ready tasks of rank {}", setting_.rank);
  Nanoseconds next_sample_ = 0;
};

// As a JSON array.
void write_ids(EventText& out, const std::vector<TaskId>& ids);

}  // namespace hetra::detail
