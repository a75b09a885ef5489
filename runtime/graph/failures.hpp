// What went wrong, who is still to hear of it, and which data it has spoilt.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/task.hpp"
#include "support/box_map.hpp"
#include "support/task_id.hpp"

namespace hetra::detail {

// Where among the ranks a failure arose.
struct Blame {
  std::uint64_t step = UINT64_MAX;  // in their common program
  std::optional<int> rank;
  std::string report;
  bool is_wrapped = false;  // the error is a RankError with that report
};

// One exception, shared by the task that threw it and all that were skipped because of it.
struct Cause {
  std::exception_ptr error;
  std::string task;              // the one that threw it, for a message; it may be empty
  bool is_cancellation = false;  // the program asked for it, so wait() does not throw it
  std::atomic<bool> observed{false};
  std::atomic<TaskId> caught_in{0};  // the task whose get() last threw it
  std::atomic<bool> has_skipped_others{false};
  Blame blame;

  [[noreturn]] void rethrow() {
    observed = true;
    std::rethrow_exception(error);
  }
};

std::shared_ptr<Cause> cause_of(std::exception_ptr error);
std::string message_of(const std::exception_ptr& error);

// A cause as one wait() is to report it.
struct Failure {
  std::shared_ptr<Cause> cause;
  bool lifted = false;  // that wait has come; guarded by Poison
};

// The first of them that is not a cancellation, or null.
std::shared_ptr<Cause> earliest_error(std::span<const std::shared_ptr<Failure>> failures);

// The failures among the tasks that one wait() covers.
class FailureLog {
 public:
  std::shared_ptr<Failure> add(std::uint64_t sequence, const std::shared_ptr<Cause>& cause);
  // Takes over what a task's children left unreported.
  void adopt(std::uint64_t sequence, const std::vector<std::shared_ptr<Failure>>& failures);

  // In the order of submission.
  std::vector<std::shared_ptr<Failure>> sorted() const;
  void clear();

 private:
  struct Entry {
    std::uint64_t sequence = 0;
    std::shared_ptr<Failure> failure;
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

// The boxes that failed or skipped tasks were to write.
class Poison {
 public:
  // A task's predecessors have ended, so it sees every poison that concerns it.
  bool any() const { return any_.load(std::memory_order_relaxed); }

  void spread(std::span<const AccessRecord> accesses, const std::shared_ptr<Failure>& failure);
  // Why a task with these accesses must be skipped, or null.
  std::shared_ptr<Cause> read_by(std::span<const AccessRecord> accesses) const;
  void lift(std::span<const std::shared_ptr<Failure>> failures);

 private:
  std::atomic<bool> any_{false};
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Failure>> in_force_;
  std::unordered_map<std::uint64_t, BoxMap<std::shared_ptr<Failure>>> buffers_;  // by their id
};

}  // namespace hetra::detail
