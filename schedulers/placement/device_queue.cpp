#include "placement/device_queue.hpp"

namespace hetra::policies {
namespace {

constexpr std::size_t most_fetching = 4;
// A device without spare memory fetches nothing ahead, and the urgent task must not wait for ever.
constexpr int most_overtakings = 32;

}  // namespace

void DeviceQueue::push(const Entry& entry, bool is_staged) {
  (is_staged ? staged_ : unfetched_).insert(entry);
  if (!is_staged) fetch_ahead();
}

void DeviceQueue::fetch_ahead() {
  const auto has_arrived = [&](const Entry& entry) {
    return entry.second->seconds_to_stage(device_, whole) == 0;
  };
  for (auto next = fetching_.begin(); next != fetching_.end();) {
    const auto entry = next++;
    if (has_arrived(*entry)) staged_.insert(fetching_.extract(entry));
  }
  while (fetching_.size() < most_fetching && !unfetched_.empty()) {
    RankedWork& place = has_arrived(*unfetched_.begin()) ? staged_ : fetching_;
    ReadyWork* work = place.insert(unfetched_.extract(unfetched_.begin())).position->second;
    if (&place == &fetching_) work->prefetch(device_);
  }
}

DeviceQueue::Entry DeviceQueue::pop() {
  fetch_ahead();
  RankedWork* from = nullptr;
  for (RankedWork* queue : {&staged_, &fetching_, &unfetched_}) {
    if (!queue->empty() && (from == nullptr || queue->begin()->first < from->begin()->first))
      from = queue;
  }
  const bool overtakes = from != &staged_ && !staged_.empty() && overtakings_ < most_overtakings;
  overtakings_ = overtakes ? overtakings_ + 1 : 0;
  if (overtakes) from = &staged_;
  const Entry entry = *from->begin();
  from->erase(from->begin());
  return entry;
}

DeviceQueue::Entry DeviceQueue::last() const {
  return *(!unfetched_.empty() ? unfetched_ : !staged_.empty() ? staged_ : fetching_).rbegin();
}

void DeviceQueue::erase(Rank rank) {
  for (RankedWork* queue : {&staged_, &fetching_, &unfetched_}) queue->erase(rank);
}

}  // namespace hetra::policies
