#include "workers/job_queues.hpp"

#include <algorithm>
#include <array>

#include "support/prefetch.hpp"

namespace hetra::detail {

void JobQueues::push(Job& job, int core) {
  if (job.priority != 0) {
    const std::scoped_lock lock(ranked_mutex_);
    ranked_.emplace(job.priority, &job);
    if (job.priority > 0) ++urgent_;
    ++ranked_count_;
  } else if (core >= 0) {
    deques_[static_cast<std::size_t>(core)].push(job);
  } else {
    const std::scoped_lock lock(inbox_lock_);
    inbox_.push(job);
  }
}

Job* JobQueues::take(int core, Wanted wanted, Wanted in_front) {
  if (has_urgent()) {
    if (Job* job = take_ranked(wanted, true)) return job;
  }
  if (Job* job = take_ordinary(core)) {
    if (!wanted || wanted(*job)) return job;
    if (in_front && in_front(*job)) {
      if (Job* behind = take_behind(*job, core, wanted, in_front)) return behind;
    } else {
      push(*job, core);
    }
  }
  return ranked_count_.load(std::memory_order_relaxed) > 0 ? take_ranked(wanted, false) : nullptr;
}

// Futures are mostly taken in the order of submission. So the jobs that were in the way go back
// with the oldest on top, and the next get() finds its task at once.
Job* JobQueues::take_behind(Job& first, int core, Wanted wanted, Wanted in_front) {
  StealDeque& own = deques_[static_cast<std::size_t>(core)];
  thread_local std::vector<Job*> passed;
  passed.assign(1, &first);
  Job* job = own.pop();
  for (; job != nullptr && !wanted(*job) && in_front(*job); job = own.pop()) passed.push_back(job);
  const bool is_found = job != nullptr && wanted(*job);
  if (job != nullptr && !is_found) own.push(*job);
  if (!is_found) std::ranges::reverse(passed);
  for (Job* other : passed) own.push(*other);
  return is_found ? job : nullptr;
}

Job* JobQueues::take_ordinary(int core) {
  StealDeque& own = deques_[static_cast<std::size_t>(core)];
  if (Job* job = own.pop()) return job;

  // A batch spreads the cost of the cache lines that the submitting thread is writing.
  std::array<Job*, 32> jobs;
  if (const std::size_t count = inbox_.steal(jobs); count > 0) {
    for (const Job* job : std::span(jobs).first(count)) prefetch_for_writing(job, 3);
    for (std::size_t i = count - 1; i > 0; --i) own.push(*jobs[i]);
    return jobs[0];
  }
  for (std::size_t i = 1; i < deques_.size(); ++i) {
    StealDeque& victim = deques_[(static_cast<std::size_t>(core) + i) % deques_.size()];
    if (victim.steal(std::span(jobs).first(1)) > 0) return jobs[0];
  }
  return nullptr;
}

Job* JobQueues::take_ranked(Wanted wanted, bool urgent_only) {
  const std::scoped_lock lock(ranked_mutex_);
  const auto end = urgent_only ? ranked_.lower_bound(0) : ranked_.end();
  const auto found = std::find_if(
      ranked_.begin(), end, [&](const auto& entry) { return !wanted || wanted(*entry.second); });
  if (found == end) return nullptr;
  Job* job = ranked_.extract(found).mapped();
  if (job->priority > 0) --urgent_;
  --ranked_count_;
  return job;
}

bool JobQueues::empty() const {
  return inbox_.empty() && ranked_count_ == 0 && std::ranges::all_of(deques_, &StealDeque::empty);
}

}  // namespace hetra::detail
