// The part of the issuer that holds launches back, and starts them in bundles.
#include <algorithm>

#include "issue/issuer.hpp"

namespace hetra::detail {
void Issuer::hold(Node& node) {
  node.stage = Stage::held;
  Batcher& batcher = batcher_of(node);
  const std::string_view why =
      batcher.hold(node.instruction->id, *node.purpose.launch, *node.purpose.batchable);
  if (!why.empty()) return release_held(batcher, why);
  for (const Dependency& dependent : node.dependents) to_look_at_.push_back(dependent.on);
  last_held_ = executor_.now();
  is_holding_ = true;
  watch_held();
}

void Issuer::note_waiter() {
  ++waiters_;
  if (is_holding_) strand_.run([this] { watch_held(); });
}

// Until the strand is quiet, more launches are being planned.
void Issuer::watch_held() {
  strand_.when_quiet([this] {
    is_holding_ = std::ranges::any_of(batchers_, &Batcher::is_holding);
    if (!is_holding_) return;
    const double patience = batchers_.front().patience();
    const double left = last_held_ + patience - executor_.now();
    if (waiters_ == 0 && left > patience / 10) {
      if (std::exchange(is_timer_set_, true)) return;
      return strand_.post_after(left, [this] {
        is_timer_set_ = false;
        watch_held();
      });
    }
    for (Batcher& batcher : batchers_) {
      if (batcher.is_holding())
        release_held(batcher, waiters_ > 0 ? Batcher::waiting_program : "a pause of the program");
    }
    advance();
  });
}

void Issuer::release_held(Batcher& batcher, std::string_view why) {
  for (Bundle& bundle : batcher.release(why, has_failures())) start(batcher, std::move(bundle));
}

// Empty unless all that its members depend on has been queued, or is among them.
std::optional<Order> Issuer::order_for(const Bundle& bundle) const {
  Order order;
  for (const Bundle::Member& member : bundle.members) {
    const Node& node = nodes_.at(member.id);
    if (node.lost_input || reads_spoilt_data(node)) return std::nullopt;
    for (const auto& [on, needs_success] : node.instruction->after) {
      const auto found = nodes_.find(on);
      if (found == nodes_.end() || std::ranges::count(bundle.members, on, &Bundle::Member::id) > 0)
        continue;
      const EventPointer& event = found->second.event;
      if (!event) return std::nullopt;
      const auto same = std::ranges::find(order.after, event, &Order::Wait::event);
      if (same == order.after.end()) {
        order.after.push_back({event, needs_success});
      } else {
        same->needs_success = same->needs_success || needs_success;
      }
    }
  }
  return order;
}

void Issuer::start(Batcher& batcher, Bundle bundle) {
  std::optional<Order> order = order_for(bundle);
  for (const Bundle::Member& member : bundle.members) {
    Node& node = nodes_.at(member.id);
    node.stage = order ? Stage::started : Stage::waiting;
    node.result.issued = executor_.now();
    if (order) continue;
    // It goes the usual way after all.
    node.purpose.batchable.reset();
    node.cleared = 0;
    to_look_at_.push_back(member.id);
  }
  if (!order) return batcher.note_end(bundle, std::nullopt);

  const auto kept = std::make_shared<Bundle>(std::move(bundle));
  Done done = [this, &batcher, kept](const Outcome& outcome) {
    strand_.post([this, &batcher, kept, outcome] { end(batcher, *kept, outcome); });
  };
  Node& last = nodes_.at(kept->members.back().id);
  KernelQueues& queues = queues_[std::get<Use>(last.instruction->action).device];
  if (kept->launches.empty()) {
    start_launch(last, std::move(done));
  } else if (kept->launches.size() == 1) {
    last.queue = order->queue = queues.add(*last.instruction, kept->launches.front());
    last.event =
        last.device->launch(std::move(kept->launches.front()), std::move(*order), std::move(done));
  } else {
    last.queue = queues.add_to_main(*last.instruction);
    last.event = last.device->replay(std::move(kept->launches), std::move(*order), std::move(done));
  }
  for (const Bundle::Member& member : kept->members) {
    Node& node = nodes_.at(member.id);
    node.event = last.event;
    for (const Dependency& dependent : node.dependents) to_look_at_.push_back(dependent.on);
  }
}

void Issuer::end(Batcher& batcher, const Bundle& bundle, const Outcome& outcome) {
  const double seconds = outcome.end - outcome.start;
  batcher.note_end(bundle, outcome.error ? std::nullopt : std::optional(seconds));
  double weights = 0;
  for (const Bundle::Member& member : bundle.members) weights += member.weight();
  double time = outcome.start;
  for (const Bundle::Member& member : bundle.members) {
    Node& node = nodes_.at(member.id);
    if (bundle.members.size() == 1 && !outcome.error)
      batcher.note_time_alone(*node.purpose.launch, seconds);
    const double start = std::exchange(time, time + seconds * member.weight() / weights);
    node.result.time_ratio = member.time_ratio;
    node.result.outcome = {outcome.error, start, std::min(time, outcome.end)};
    node.stage = Stage::ended;
    to_look_at_.push_back(member.id);
  }
  advance();
}

std::string Issuer::explanation() const {
  std::string text;
  for (const Batcher& batcher : batchers_) text += batcher.explanation();
  return text;
}

}  // namespace hetra::detail
