#include "ranks/message_tasks.hpp"

#include <hetra/detail/host_task.hpp>

#include <climits>

#include "check/checked_run.hpp"
#include "ranks/blame.hpp"
#include "ranks/bytes.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

using Body = std::function<void()>;

// A note starts with it, and goes on with the cause if the data is spoilt.
struct Stamp {
  TaskId task = 0;
  double time = 0;  // as the trace counts it
};

void note_written(const LocalParts& local, const Label& label,
                  std::span<const AccessRecord> accesses) {
  for (const AccessRecord& access : accesses) {
    if (local.checking && access.mode == Mode::overwrite) note_host_view(label, access);
  }
}

}  // namespace

MessageQueue::Key MessageTasks::key_for(const BufferState& buffer, const Shipment& shipment) {
  Journal& journal = peers_.journal();
  journal.mix(shipment.box);
  journal.mix(static_cast<std::uint64_t>(shipment.from) << 32 |
              static_cast<std::uint64_t>(shipment.to));
  journal.mix(buffer.element_size);
  if (shipment.from == peers_.rank()) {
    ++sent_.count;
    sent_.bytes += buffer.bytes(shipment.box);
  }
  return journal.new_key();
}

void MessageTasks::ship(BufferState& buffer, const Shipments& shipments) {
  for (const Shipment& shipment : shipments) {
    const auto& [box, from, to] = shipment;
    const MessageQueue::Key key = key_for(buffer, shipment);
    if (from == peers_.rank()) submit_message(key, to, {&buffer, box, nullptr, Mode::in});
    if (to == peers_.rank()) submit_message(key, from, {&buffer, box, nullptr, Mode::overwrite});
  }
}

BufferRef MessageTasks::ship_aside(BufferState& buffer, const Shipment& shipment) {
  const auto& [box, from, to] = shipment;
  const MessageQueue::Key key = key_for(buffer, shipment);
  if (from == peers_.rank()) submit_message(key, to, {&buffer, box, nullptr, Mode::in});
  if (to != peers_.rank()) return {};
  BufferRef aside = local_.registry.allocate(
      {.element_size = buffer.element_size, .rank = buffer.rank, .extent = box.extent()},
      buffer.where, 0);
  submit_message(key, from, {aside.buffer(), aside.box(), nullptr, Mode::overwrite});
  return aside;
}

void MessageTasks::submit_message(MessageQueue::Key key, int peer, const AccessRecord& access) {
  Task& task = local_.submitter.draft(TaskKind::message, {"message", state_of(access).where}, 1,
                                      sizeof(Body));
  new (task.first_access) AccessRecord(access);
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  // The message may end, and its closure go, before the call returns.
  const auto begin = [this, &task, key, peer] { start(task, key, peer); };
  static_assert(std::is_trivially_destructible_v<decltype(begin)> && sizeof begin <= sizeof(Body));
  new (task.closure) auto(begin);
  task.closure_type = &closure_type<std::remove_const_t<decltype(begin)>>;
  note_written(local_, task.label, task.accesses());
  local_.submitter.submit(task);
}

void MessageTasks::submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                                std::function<void()> body) {
  Task& task = local_.submitter.draft(TaskKind::host, {name, state_of(accesses.front()).where},
                                      accesses.size(), sizeof(Body));
  std::ranges::uninitialized_copy(accesses, task.accesses());
  new (task.closure) Body(std::move(body));
  task.closure_type = &closure_type<Body>;
  task.is_chore = true;
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  task.priority = INT_MAX;  // other ranks may be waiting
  note_written(local_, task.label, accesses);
  local_.submitter.submit(task);
}

void MessageTasks::start(Task& message, MessageQueue::Key key, int peer) {
  const AccessRecord& access = message.accesses().front();
  const BufferState& buffer = state_of(access);
  const HostBox memory(buffer.host, buffer.strides, buffer.element_size, access.box);
  if (access.mode == Mode::in) return send(message, key, peer, memory);
  peers_.queue().receive(peer, key, memory,
                         [this, &message, from = peer](MessageQueue::Message&& received) {
                           arrived(message, from, received);
                         });
}

// Spoilt data travels too, so that the copies are alike once the poison is lifted.
void MessageTasks::send(Task& task, MessageQueue::Key key, int to, const HostBox& contents) {
  const Poison& poison = local_.dispatcher.poison();
  std::shared_ptr<Cause> cause = task.failed ? task.cold_extras.own_cause : nullptr;
  if (!cause && poison.any()) cause = poison.read_by(task.accesses());
  std::string note(bytes_of(
      Stamp{task.id(), local_.dispatcher.tracer() ? local_.dispatcher.tracer()->seconds() : 0}));
  if (cause) note += written_blame(*cause, peers_.rank());
  peers_.queue().send(to, key, std::move(note), contents,
                      [this, &task] { local_.dispatcher.end_message(task, nullptr); });
}

void MessageTasks::arrived(Task& task, int from, const MessageQueue::Message& received) {
  if (!received.has_arrived) return local_.dispatcher.end_message(task, cause_of(peers_.verdict()));
  std::string_view note = received.note;
  const auto stamp = take<Stamp>(note);
  if (Tracer* tracer = local_.dispatcher.tracer()) {
    const AccessRecord& access = task.accesses().front();
    const BufferState& buffer = state_of(access);
    tracer->join_edge(task.id(), stamp.task);
    tracer->record(traced::Message{{buffer.id, buffer.bytes(buffer.box()), describe(buffer)},
                                   from,
                                   buffer.bytes(access.box),
                                   stamp.time});
  }
  local_.dispatcher.end_message(task, note.empty() ? nullptr : read_blame(note));
}

}  // namespace hetra::detail
