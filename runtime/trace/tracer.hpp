#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <functional>
#include <memory>
#include <new>
#include <string_view>
#include <thread>
#include <utility>

#include "trace/blocks.hpp"
#include "trace/clock.hpp"
#include "trace/setting.hpp"

namespace hetra::detail {

class Transcriber;
struct ThreadLog;

// Records a run for --trace. Any thread may call it, and adds a few words to a log of its own;
// a thread of the tracer's writes the file. Each fact must be recorded before another thread can
// act on it.
class Tracer {
 public:
  // `prepare_thread` runs first on the writer's thread. Throws FileError.
  Tracer(const TraceSetting& setting, const Executor& executor,
         std::function<void()> prepare_thread);
  ~Tracer();

  // Writes all that was recorded, and nothing records any more.
  void finish();
  // After that, ranks other than 0 give their events piece by piece, and rank 0 adds them.
  std::string take_events();
  void append(std::string_view text);

  // For the task that this thread submits next.
  void edge(TaskId predecessor) { put<Record::edge>(predecessor); }
  void join_edge(TaskId join, TaskId predecessor) { put<Record::join_edge>(join, 0, predecessor); }
  void submit(TaskId task, TaskId parent, std::string_view name);
  // At the time of this thread's latest record, which is what has made it ready.
  void ready(TaskId task) { put<Record::ready>(task); }
  void taken(TaskId task) { put<Record::taken>(task, 0, now()); }
  // A simulation's bodies hold no core, since their time is up when they run.
  void start(TaskId task, int core) {
    if (core >= 0) put<Record::start>(task, static_cast<std::size_t>(core), now());
  }
  void end(TaskId task) { put<Record::end>(task, 0, now()); }
  // `waiter` is 0 for the program.
  void wait_begins(TaskId waiter, WaitKind kind, TaskId awaited) {
    put<Record::wait_begins>(waiter, static_cast<std::size_t>(kind), now(), awaited);
  }
  void wait_ends(TaskId waiter) { put<Record::wait_ends>(waiter, 0, now()); }
  void record(Detail detail);

  double seconds() const { return host_seconds() - origin_; }
  Ticks now() { return clock_.now(); }
  std::uint64_t new_phase_id() { return ++phases_; }

 private:
  struct OwnLog {
    std::uint64_t tracer;  // a serial number, since another tracer may get the same address
    Log* log;
  };

  Log& log() { return own_.tracer == serial_ ? *own_.log : find_log(); }
  Log& find_log();
  void write_until_finished();

  template <Record Kind, class... Words>
  void put(TaskId id, std::size_t small = 0, Words... words) {
    static_assert(words_of(Kind) == 1 + sizeof...(words));
    Log& own = log();
    Word* next = own.reserve(words_of(Kind));
    *next = Head::of(Kind, id, small).bits;
    ((*++next = words), ...);
    own.commit(words_of(Kind));
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local OwnLog own_{};

  const std::uint64_t serial_;
  const double origin_;
  std::shared_ptr<std::FILE> claim_;  // keeps other processes from the file
  std::ifstream own_events_;
  TraceClock clock_;
  const std::function<void(const std::string&)> on_warning_;
  const std::unique_ptr<Transcriber> transcriber_;
  Alarm alarm_;
  BlockPool blocks_;
  std::atomic<ThreadLog*> logs_{nullptr};
  std::atomic<std::uint64_t> phases_{0};
  std::atomic<bool> has_failed_{false};
  std::thread writer_;
};

inline void Tracer::submit(TaskId task, TaskId parent, std::string_view name) {
  name = name.substr(0, longest_name);
  const std::size_t words = words_of(Record::submit, name.size());
  Log& own = log();
  Word* record = own.reserve(words);
  record[0] = Head::of(Record::submit, task, name.size()).bits;
  record[1] = now();
  record[2] = parent;
  std::ranges::copy(name, reinterpret_cast<char*>(&record[3]));
  own.commit(words);
}

// `then`, which first records the time until it is called as one that ready work had to wait.
template <class Then>
auto after_stall(Tracer* tracer, traced::Stall stall, Then then) {
  if (tracer != nullptr) stall.since = tracer->now();
  return [tracer, stall, then = std::move(then)]<class... Args>(Args&&... args) {
    if (tracer != nullptr) tracer->record(stall);
    then(std::forward<Args>(args)...);
  };
}

}  // namespace hetra::detail
