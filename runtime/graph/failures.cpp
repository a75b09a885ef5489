#include "graph/failures.hpp"

#include <algorithm>
#include <map>

#include "memory/buffer_state.hpp"

namespace hetra::detail {

std::shared_ptr<Cause> cause_of(std::exception_ptr error) {
  auto cause = std::make_shared<Cause>();
  cause->error = std::move(error);
  return cause;
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

std::shared_ptr<Cause> earliest_error(std::span<const std::shared_ptr<Failure>> failures) {
  for (const auto& failure : failures) {
    if (!failure->cause->is_cancellation) return failure->cause;
  }
  return nullptr;
}

std::shared_ptr<Failure> FailureLog::add(std::uint64_t sequence,
                                         const std::shared_ptr<Cause>& cause) {
  const std::scoped_lock lock(mutex_);
  // One failure can make millions of tasks skip, and they should not each take an entry.
  constexpr std::size_t recent = 16;
  for (Entry& entry : std::span(entries_).last(std::min(recent, entries_.size()))) {
    if (entry.failure->cause != cause) continue;
    entry.sequence = std::min(entry.sequence, sequence);
    return entry.failure;
  }
  return entries_.emplace_back(Entry{sequence, std::make_shared<Failure>(Failure{cause})}).failure;
}

void FailureLog::adopt(std::uint64_t sequence,
                       const std::vector<std::shared_ptr<Failure>>& failures) {
  const std::scoped_lock lock(mutex_);
  for (const auto& failure : failures) entries_.push_back({sequence, failure});
}

std::vector<std::shared_ptr<Failure>> FailureLog::sorted() const {
  std::unique_lock lock(mutex_);
  std::multimap<std::uint64_t, std::shared_ptr<Failure>> ordered;
  for (const Entry& entry : entries_) ordered.emplace(entry.sequence, entry.failure);
  lock.unlock();
  std::vector<std::shared_ptr<Failure>> failures;
  failures.reserve(ordered.size());
  for (auto& entry : ordered) failures.push_back(std::move(entry.second));
  return failures;
}

void FailureLog::clear() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
}

void Poison::spread(std::span<const AccessRecord> accesses,
                    const std::shared_ptr<Failure>& failure) {
  const std::scoped_lock lock(mutex_);
  if (in_force_.empty() || in_force_.back() != failure) in_force_.push_back(failure);
  any_.store(true, std::memory_order_relaxed);
  for (const AccessRecord& access : accesses) {
    if (!writes(access.mode)) continue;
    const BufferState& buffer = state_of(access);
    auto& boxes = buffers_.try_emplace(buffer.id, buffer.extent).first->second;
    boxes.update(access.box, [&](const Box3& /*piece*/, std::shared_ptr<Failure>& present) {
      // The earlier failure belongs to the same wait or an outer one, so it lasts as long.
      if (!present || present->lifted) present = failure;
    });
  }
}

std::shared_ptr<Cause> Poison::read_by(std::span<const AccessRecord> accesses) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Cause> cause;
  for (const AccessRecord& access : accesses) {
    if (access.weak || !reads(access.mode)) continue;
    const auto boxes = buffers_.find(state_of(access).id);
    if (boxes == buffers_.end()) continue;
    boxes->second.visit(access.box, [&](const Box3& /*piece*/, const auto& failure) {
      if (failure && !failure->lifted && (!cause || cause->is_cancellation)) cause = failure->cause;
    });
  }
  if (cause) cause->has_skipped_others = true;
  return cause;
}

void Poison::lift(std::span<const std::shared_ptr<Failure>> failures) {
  if (failures.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& failure : failures) failure->lifted = true;
  std::erase_if(in_force_, [](const auto& failure) { return failure->lifted; });
  if (!in_force_.empty()) return;
  buffers_.clear();
  any_.store(false, std::memory_order_relaxed);
}

}  // namespace hetra::detail
