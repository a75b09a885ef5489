#include "issue/issuer.hpp"

#include <hetra/error.hpp>

#include <algorithm>

#include "issue/device_spaces.hpp"

namespace hetra::detail {
namespace {

Place place_of(const BufferState& buffer, const Replica* replica, const Box3& box) {
  const RawView view = replica != nullptr ? replica->view(box) : buffer.host_view(box);
  const auto bytes = [&](Index count) {
    return static_cast<std::size_t>(count) * buffer.element_size;
  };
  return {replica != nullptr ? replica->memory.get() : nullptr,
          replica != nullptr ? nullptr : buffer.host, bytes(view.offset), bytes(view.strides[1]),
          bytes(view.strides[0])};
}

// The one whose device makes the copy.
DeviceStore& mover_of(const CopyBox& copy) {
  return *(copy.to != nullptr ? copy.to : copy.from)->store;
}

DeviceStore* store_at(const Replica* replica) {
  return replica != nullptr ? replica->store : nullptr;
}

}  // namespace

Copy copy_between(const BufferState& buffer, const Replica* from, const Replica* to,
                  const Box3& box) {
  const Extent3 extent = box.extent();
  return {place_of(buffer, from, box), place_of(buffer, to, box),
          static_cast<std::size_t>(extent[2]) * buffer.element_size,
          static_cast<std::size_t>(extent[1]), static_cast<std::size_t>(extent[0])};
}

Issuer::Issuer(Planner& planner, DeviceTable& devices, Executor& executor, Strand& strand,
               Programs& programs, Tracer* tracer, const Config& config,
               std::function<void(const Instruction&)> on_retired)
    : planner_(planner),
      devices_(devices),
      executor_(executor),
      strand_(strand),
      tracer_(tracer),
      on_retired_(std::move(on_retired)) {
  for (const DeviceId device : devices.all()) {
    queues_.emplace_back(devices[device]);
    batchers_.emplace_back(device, devices, programs, tracer, config, [this] { watch_held(); });
  }
}

void Issuer::issue(InstructionId use, Purpose purpose) {
  add_planned({});
  Node& node = nodes_.at(use);
  node.purpose = std::move(purpose);
  node.stage = Stage::waiting;
  if (node.purpose.launch) node.device = &devices_[std::get<Use>(node.instruction->action).device];
  // A batch fails as a whole, so it must not take in what a variant's exception could stop.
  node.may_fail = node.may_fail || node.purpose.may_throw;
  if (node.may_fail) node.purpose.batchable.reset();
  to_look_at_.push_back(use);
  advance();
}

void Issuer::issue_copies(const Retired& retired) {
  add_planned(retired);
  advance();
}

void Issuer::add_planned(const Retired& retired) {
  for (const InstructionId id : planner_.take_planned()) {
    Node& node = nodes_[id];
    node.instruction = &planner_[id];
    node.result.unblocked = executor_.now();
    for (const Dependency& dependency : node.instruction->after) {
      Node& earlier = nodes_.at(dependency.on);
      earlier.dependents.push_back({id, dependency.needs_success});
      node.may_fail = node.may_fail || (dependency.needs_success && earlier.may_fail);
      if (earlier.purpose.batchable && std::holds_alternative<CopyBox>(node.instruction->action))
        earlier.purpose.batchable->is_copied = true;
      ++node.unretired;
    }
    const auto* copy = std::get_if<CopyBox>(&node.instruction->action);
    if (copy == nullptr) continue;
    node.purpose.retired = retired;
    node.stage = Stage::waiting;
    if (copy->from != nullptr && copy->to != nullptr) node.device = &devices_[mover_of(*copy).id()];
    to_look_at_.push_back(id);
  }
}

// Callbacks plan further instructions, so only the outermost call does the work.
void Issuer::advance() {
  if (std::exchange(is_advancing_, true)) return;
  for (; !to_look_at_.empty(); to_look_at_.pop_front()) {
    const auto found = nodes_.find(to_look_at_.front());
    if (found == nodes_.end()) continue;
    Node& node = found->second;
    if (node.stage == Stage::waiting && may_start(node)) start(node);
    if (node.stage == Stage::ended && node.unretired == 0) retire(node);
  }
  is_advancing_ = false;
}

bool Issuer::may_start(Node& node) {
  const Follower follower = node.purpose.launch ? Follower::launch : Follower::copy_between_devices;
  for (const auto& after = node.instruction->after; node.cleared < after.size(); ++node.cleared) {
    const auto found = nodes_.find(after[node.cleared].on);
    if (found == nodes_.end()) continue;
    const Node& earlier = found->second;
    if (earlier.stage == Stage::held) {
      if (node.purpose.batchable && node.device == earlier.device) continue;
      release_held(batcher_of(earlier),
                   node.purpose.launch ? "a launch that cannot be part of one" : "a copy");
    }
    if (!earlier.event || node.device == nullptr ||
        !node.device->can_wait_for(*earlier.device, follower))
      return false;
  }
  return true;
}

bool Issuer::reads_spoilt_data(const Node& node) const {
  const auto is_read = [&](const Spoilt& spoilt) {
    const auto meets = [&](const Box3& box) { return overlap(box, spoilt.box); };
    return spoilt.by < node.instruction->id && std::ranges::any_of(
                                                   std::get<Use>(node.instruction->action).needs,
                                                   [&](const Need& need) {
                                                     return need.is_input &&
                                                            need.buffer->id == spoilt.buffer &&
                                                            std::ranges::any_of(need.reads, meets);
                                                   });
  };
  return node.purpose.is_ahead && std::ranges::any_of(spoilt_, is_read);
}

Order Issuer::order_for(const Node& node) const {
  Order order{node.queue.value_or(0)};
  for (const Dependency& dependency : node.instruction->after) {
    if (const auto found = nodes_.find(dependency.on); found != nodes_.end())
      order.after.push_back({found->second.event, dependency.needs_success});
  }
  return order;
}

// A worker has nothing better to do than to go on here, whereas a driver's callback must return.
Done Issuer::ender(InstructionId id, bool is_from_driver) {
  return [this, id, is_from_driver](const Outcome& outcome) {
    auto end = [this, id, outcome] {
      Node& node = nodes_.at(id);
      node.result.outcome = outcome;
      node.stage = Stage::ended;
      to_look_at_.push_back(id);
      advance();
    };
    is_from_driver ? strand_.post(std::move(end)) : strand_.run(std::move(end));
  };
}

void Issuer::start(Node& node) {
  const Instruction& instruction = *node.instruction;
  Purpose& purpose = node.purpose;
  node.result.issued = executor_.now();
  if (purpose.stall && node.unretired == 0) {
    purpose.stall->since = std::max(purpose.stall->since, node.unblocked_ticks);
    tracer_->record(*purpose.stall);
  }
  if (reads_spoilt_data(node))
    node.result.outcome.error =
        std::make_exception_ptr(DeviceError("the work that makes its input has failed"));
  node.stage = Stage::ended;
  if (node.lost_input || node.result.outcome.error) return;

  const Use* const use = std::get_if<Use>(&instruction.action);
  if (use != nullptr && !purpose.launch && !purpose.step) return;
  node.stage = Stage::started;
  const bool is_on_device = use != nullptr && planner_.store(use->device) != nullptr;
  if (use == nullptr) {
    start_copy(node, std::get<CopyBox>(instruction.action));
  } else if (purpose.launch) {
    if (purpose.batchable) return hold(node);
    start_launch(node, ender(instruction.id, is_on_device));
  } else {
    purpose.step(ender(instruction.id, is_on_device));
  }
  if (!node.event) return;
  for (const Dependency& dependent : node.dependents) to_look_at_.push_back(dependent.on);
}

void Issuer::start_launch(Node& node, Done done) {
  KernelQueues& queues = queues_[std::get<Use>(node.instruction->action).device];
  node.result.was_alone = queues.is_idle() && node.unretired == 0;
  node.queue = node.result.queue = queues.add(*node.instruction, *node.purpose.launch);
  node.event = node.device->launch(*node.purpose.launch, order_for(node), std::move(done));
}

// A small copy over a link costs mostly its latency. Those of adjoining boxes that have become
// ready together therefore go as one, such as what a kernel has packed for several other devices.
std::vector<InstructionId> Issuer::take_along(Node& node, const CopyBox& copy) {
  constexpr std::size_t most_looked_at = 16;
  const LinkModel& link = mover_of(copy).link();
  // More would keep the first of them waiting for longer than the others gain.
  const double most_bytes = 2 * link.latency() * link.bytes_per_second();
  std::vector<InstructionId> taken;
  for (std::size_t place = 0; place < std::min(most_looked_at, to_look_at_.size()); ++place) {
    const auto found = nodes_.find(to_look_at_[place]);
    if (found == nodes_.end()) continue;
    Node& other = found->second;
    const auto* next = std::get_if<CopyBox>(&other.instruction->action);
    if (next == nullptr || other.stage != Stage::waiting || other.unretired > 0 ||
        other.lost_input || next->buffer != copy.buffer || next->from != copy.from ||
        next->to != copy.to)
      continue;
    const Box3 both = hull(node.carried, next->box);
    if (overlap(node.carried, next->box) || both.size() != node.carried.size() + next->box.size() ||
        static_cast<double>(copy.buffer->bytes(both)) > most_bytes)
      continue;
    node.carried = both;
    other.stage = Stage::started;
    other.result.issued = node.result.issued;
    taken.push_back(found->first);
    place = 0;  // one that was passed over may adjoin now
  }
  return taken;
}

void Issuer::start_copy(Node& node, const CopyBox& copy) {
  BufferState& buffer = *copy.buffer;
  node.carried = copy.box;
  Done done = ender(node.instruction->id, true);
  if (node.device == nullptr) {
    for (const InstructionId other : take_along(node, copy)) {
      done = [first = std::move(done), second = ender(other, true)](const Outcome& outcome) {
        first(outcome);
        second(outcome);
      };
    }
  }
  const Copy request = copy_between(buffer, copy.from, copy.to, node.carried);
  if (store_at(copy.from) != store_at(copy.to)) {
    if (copy.from != nullptr) copy.from->store->traffic().sent += request.bytes();
    if (copy.to != nullptr) copy.to->store->traffic().received += request.bytes();
  }
  Device& mover = devices_[mover_of(copy).id()];
  if (node.device == nullptr) node.pin = pins_.before_copy(buffer, request.bytes(), mover);
  EventPointer event = mover.copy(request, order_for(node), std::move(done));
  if (node.device != nullptr) node.event = std::move(event);
}

void Issuer::account_for(const CopyBox& copy, const Box3& carried, const Outcome& outcome) const {
  const std::size_t bytes = copy.buffer->bytes(carried);
  if (store_at(copy.from) != store_at(copy.to))
    mover_of(copy).link().observe(static_cast<double>(bytes), outcome.end - outcome.start);
  if (tracer_ == nullptr) return;
  const auto traced_place = [](const Replica* replica) {
    return replica != nullptr ? number_of(replica->store->id()) : traced::host;
  };
  tracer_->record(traced::Transfer{traced_name(*copy.buffer), traced_place(copy.from),
                                   traced_place(copy.to), bytes, outcome.start, outcome.end});
}

void Issuer::retire(Node& node) {
  const InstructionId id = node.instruction->id;
  Retirement result = std::move(node.result);
  std::exception_ptr& error = result.outcome.error;
  if (node.lost_input) error = std::move(node.lost_input);
  result.staging = std::max(0.0, node.arrived - result.unblocked);

  const auto* const copy = std::get_if<CopyBox>(&node.instruction->action);
  if (copy != nullptr && !error && !node.carried.empty())
    account_for(*copy, node.carried, result.outcome);
  if (const auto* use = std::get_if<Use>(&node.instruction->action)) {
    if (node.queue) queues_[use->device].remove(*node.queue);
    for (const Need& need : use->needs) {
      if (!error || (!node.purpose.launch && !node.purpose.step)) break;
      for (const Box3& box : need.writes) spoilt_.push_back({id, need.buffer->id, box});
    }
  }

  const double now = executor_.now();
  const Ticks ticks = copy != nullptr || tracer_ == nullptr ? node.unblocked_ticks : tracer_->now();
  for (const auto& [on, needs_success] : node.dependents) {
    Node& dependent = nodes_.at(on);
    --dependent.unretired;
    dependent.unblocked_ticks = std::max(dependent.unblocked_ticks, ticks);
    dependent.result.unblocked =
        std::max(dependent.result.unblocked, copy != nullptr ? result.unblocked : now);
    if (copy != nullptr) dependent.arrived = now;
    if (copy != nullptr && needs_success && !dependent.lost_input) dependent.lost_input = error;
    to_look_at_.push_back(on);
  }
  const Retired retired = std::move(node.purpose.retired);
  nodes_.erase(id);
  on_retired_(planner_.retire(id, !error));
  if (retired) retired(result);
}

}  // namespace hetra::detail
