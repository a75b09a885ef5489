#include "distributed/courier.hpp"

#include <hetra/detail/host_task.hpp>

#include <climits>

#include "check/checked_run.hpp"
#include "core.hpp"
#include "distributed/blame.hpp"
#include "distributed/bytes.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

struct MessageClosure {
  Mail::Key key = 0;
  int peer = 0;
};

// A note starts with it, and goes on with the cause if the data is spoilt.
struct Postmark {
  TaskId task = 0;
  double time = 0;  // as the trace counts it
};

void note_written(const Core& core, const Label& label, std::span<const AccessRecord> accesses) {
  for (const AccessRecord& access : accesses) {
    if (core.mode.checking && access.mode == Mode::overwrite) note_host_view(label, access);
  }
}

}  // namespace

const ClosureType chore_type = closure_type<std::function<void()>>;

Mail::Key Courier::key_for(const BufferState& buffer, const Shipment& shipment) {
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

void Courier::ship(BufferState& buffer, const Shipments& shipments) {
  for (const Shipment& shipment : shipments) {
    const auto& [box, from, to] = shipment;
    const Mail::Key key = key_for(buffer, shipment);
    if (from == peers_.rank()) submit_message(key, to, {&buffer, box, nullptr, Mode::in});
    if (to == peers_.rank()) submit_message(key, from, {&buffer, box, nullptr, Mode::overwrite});
  }
}

BufferRef Courier::ship_aside(BufferState& buffer, const Shipment& shipment) {
  const auto& [box, from, to] = shipment;
  const Mail::Key key = key_for(buffer, shipment);
  if (from == peers_.rank()) submit_message(key, to, {&buffer, box, nullptr, Mode::in});
  if (to != peers_.rank()) return {};
  BufferRef aside = core_.registry->allocate(
      {.element_size = buffer.element_size, .rank = buffer.rank, .extent = box.extent()},
      buffer.where, {});
  submit_message(key, from, {aside.buffer(), aside.box(), nullptr, Mode::overwrite});
  return aside;
}

void Courier::submit_message(Mail::Key key, int peer, const AccessRecord& access) {
  Task& task = core_.submitter.draft(TaskKind::message, {"message", state_of(access).where}, 1,
                                     sizeof(MessageClosure));
  new (task.first_access) AccessRecord(access);
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  new (task.closure) MessageClosure{key, peer};
  note_written(core_, task.label, task.accesses());
  core_.submitter.submit(task);
}

void Courier::submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                           std::function<void()> body) {
  using Body = std::function<void()>;
  Task& task = core_.submitter.draft(TaskKind::host, {name, state_of(accesses.front()).where},
                                     accesses.size(), sizeof(Body));
  std::ranges::uninitialized_copy(accesses, task.accesses());
  new (task.closure) Body(std::move(body));
  task.closure_type = &chore_type;
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  task.priority = INT_MAX;  // other ranks may be waiting
  note_written(core_, task.label, accesses);
  core_.submitter.submit(task);
}

void Courier::start(Task& message) {
  const auto [key, peer] = *static_cast<const MessageClosure*>(message.closure);
  const AccessRecord& access = message.accesses().front();
  const BufferState& buffer = state_of(access);
  const HostBox memory(buffer.host, buffer.strides, buffer.element_size, access.box);
  if (access.mode == Mode::in) return send(message, key, peer, memory);
  peers_.mail().receive(peer, key, memory, [this, &message, from = peer](Mail::Letter&& letter) {
    arrived(message, from, letter);
  });
}

// Spoilt data travels too, so that the copies are alike once the poison is lifted.
void Courier::send(Task& task, Mail::Key key, int to, const HostBox& contents) {
  const Poison& poison = core_.dispatcher.poison();
  std::shared_ptr<Cause> cause = task.failed ? task.cold_extras.own_cause : nullptr;
  if (!cause && poison.any()) cause = poison.read_by(task.accesses());
  std::string note(bytes_of(Postmark{task.id(), core_.tracer ? core_.tracer->seconds() : 0}));
  if (cause) note += written_blame(*cause, peers_.rank());
  peers_.mail().send(to, key, std::move(note), contents,
                     [this, &task] { core_.dispatcher.end_message(task, nullptr); });
}

void Courier::arrived(Task& task, int from, const Mail::Letter& letter) {
  if (!letter.has_arrived) return core_.dispatcher.end_message(task, cause_of(peers_.verdict()));
  std::string_view note = letter.note;
  const auto postmark = take<Postmark>(note);
  if (Tracer* tracer = core_.tracer.get()) {
    const AccessRecord& access = task.accesses().front();
    const BufferState& buffer = state_of(access);
    tracer->join_edge(task.id(), postmark.task);
    tracer->record(traced::Message{{buffer.id, buffer.bytes(buffer.box()), describe(buffer)},
                                   from,
                                   buffer.bytes(access.box),
                                   postmark.time});
  }
  core_.dispatcher.end_message(task, note.empty() ? nullptr : read_blame(note));
}

}  // namespace hetra::detail
