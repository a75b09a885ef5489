#include "opencl/buffer_guard.hpp"

#include <algorithm>
#include <utility>

namespace hetra::detail::opencl {
namespace {

bool conflict(const BufferGuard::Claim& a, const BufferGuard::Claim& b) {
  if (a.queue == b.queue) return false;
  return std::ranges::any_of(a.uses, [&](const BufferGuard::Use& one) {
    return std::ranges::any_of(b.uses, [&](const BufferGuard::Use& other) {
      return one.buffer == other.buffer && (one.writes || other.writes);
    });
  });
}

}  // namespace

// Older claims that wait count too, or a stream of readers could keep a writer out for ever.
bool BufferGuard::try_to_admit(Ticket waiter) {
  const auto is_in_the_way = [&](const Claim& other) { return conflict(*waiter, other); };
  if (std::any_of(waiting_.begin(), waiter, is_in_the_way)) return false;
  std::vector<SharedEvent> after;
  for (const Claim& other : issued_) {
    if (!is_in_the_way(other)) continue;
    if (!other.end || waiter->queue < Queue::kernels) return false;
    after.push_back(other.end);
  }
  waiter->after = std::move(after);
  issued_.splice(issued_.end(), waiting_, waiter);
  return true;
}

void BufferGuard::note_event(Ticket ticket, cl_event end) {
  check(api().clRetainEvent(end), "clRetainEvent");
  SharedEvent shared(end, Release{});
  const std::scoped_lock lock(mutex_);
  ticket->end = std::move(shared);
}

void BufferGuard::claim(Claim claim) {
  std::unique_lock lock(mutex_);
  const auto ticket = waiting_.insert(waiting_.end(), std::move(claim));
  if (!try_to_admit(ticket)) return;
  const auto issue = std::move(ticket->issue);
  lock.unlock();
  issue(ticket, false);
}

void BufferGuard::release(Ticket ticket) {
  std::vector<std::pair<Ticket, decltype(Claim::issue)>> freed;
  std::unique_lock lock(mutex_);
  const Claim ended = std::move(*ticket);
  issued_.erase(ticket);
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const auto waiter = next++;
    if (!conflict(*waiter, ended) || !try_to_admit(waiter)) continue;
    freed.emplace_back(waiter, std::move(waiter->issue));
  }
  lock.unlock();
  for (const auto& [waiter, issue] : freed) issue(waiter, true);
}

}  // namespace hetra::detail::opencl
