#include "ranks/message_tasks.hpp"

#include <hetra/detail/host_task.hpp>

#include <algorithm>
#include <array>
#include <climits>

#include "check/checked_run.hpp"
#include "launch/needs.hpp"
#include "ranks/blame.hpp"
#include "ranks/bytes.hpp"
#include "ranks/pages.hpp"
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

// A rank receives one round's copies while it works with the last round's. What it sends waits one
// round less, since it may be made of what it has received, and others are waiting for it.
const TaskRef* drop_to_wait_for(const AccessRecord& message) {
  const Directory* const directory = state_of(message).find<Directory>();
  return directory ? &directory->drops[message.mode == Mode::in ? 2 : 1] : nullptr;
}

}  // namespace

MessageTasks::Partner MessageTasks::enter(const BufferState& buffer, const Shipment& shipment) {
  const bool sends = shipment.from == peers_.rank();
  const int partner = sends ? shipment.to : shipment.from;
  const std::uint64_t contents =
      Digest::of(shipment.box, shipment.from, shipment.to, buffer.element_size);
  MessageCount& count = sends ? sent_ : received_;
  ++count.count;
  count.bytes += buffer.bytes(shipment.box);
  count.checksum += static_cast<std::uint32_t>(contents >> 32);
  const Directory* const directory = buffer.find<Directory>();
  const std::uint64_t description =
      Digest::of(peers_.journal().digest(), directory ? directory->number : 0, contents);
  return {peers_.ledger().enter(partner, description), partner};
}

// What is sent comes last, since a rank that passes a box on has to receive it first.
void MessageTasks::ship(BufferState& buffer, const Shipments& shipments) {
  std::vector<std::pair<Box3, Partner>> outgoing;
  for (const Shipment& shipment : shipments) {
    const Partner partner = enter(buffer, shipment);
    if (shipment.from == peers_.rank()) {
      outgoing.emplace_back(shipment.box, partner);
    } else if (shipment.lacking) {
      fill_in(buffer, shipment, partner);
    } else {
      submit_message({&partner, 1}, {&buffer, shipment.box, nullptr, Mode::overwrite});
    }
  }
  std::ranges::sort(outgoing, {}, [](const auto& each) {
    const auto& [lo, hi] = each.first;
    return std::array{lo[0], lo[1], lo[2], hi[0], hi[1], hi[2], each.second.rank};
  });
  std::vector<Partner> recipients;
  for (auto next = outgoing.begin(); next != outgoing.end(); recipients.clear()) {
    const Box3 box = next->first;
    for (; next != outgoing.end() && next->first == box; ++next) recipients.push_back(next->second);
    send_down_trees(buffer, box, recipients);
  }
}

// Partners enter their messages in one order: those that go to the higher rank, and then the
// others. All sends are submitted first, so they have the values from before the exchange.
void MessageTasks::exchange(std::span<const RankAndBuffer> sends,
                            std::span<const RankAndBuffer> receives) {
  const int own = peers_.rank();
  std::vector<Partner> partners(sends.size() + receives.size());
  const auto end_at = [&](std::size_t i) -> const RankAndBuffer& {
    return i < sends.size() ? sends[i] : receives[i - sends.size()];
  };
  for (const bool goes_up : {true, false}) {
    for (std::size_t i = 0; i < partners.size(); ++i) {
      const auto& [other, buffer] = end_at(i);
      const auto [from, to] = i < sends.size() ? std::pair(own, other) : std::pair(other, own);
      if (from != to && (from < to) == goes_up)
        partners[i] =
            enter(state_of(buffer), {.box = {{}, buffer.box().extent()}, .from = from, .to = to});
    }
  }
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const auto& [other, buffer] = end_at(i);
    if (other == own || buffer.box().empty()) continue;
    submit_message({&partners[i], 1}, {buffer.buffer(), buffer.box(), nullptr,
                                       i < sends.size() ? Mode::in : Mode::overwrite});
  }
}

// This rank sends to two, or to more if an envelope could not list the rest.
void MessageTasks::send_down_trees(BufferState& buffer, const Box3& box,
                                   std::span<const Partner> to) {
  const std::size_t each = std::min((to.size() + 1) / 2, MessageQueue::most_passed_on + 1);
  for (; !to.empty(); to = to.subspan(std::min(each, to.size())))
    submit_message(to.first(std::min(each, to.size())), {&buffer, box, nullptr, Mode::in});
}

BufferRef MessageTasks::receive_aside(BufferState& buffer, const Box3& box, Partner from) {
  BufferRef aside = local_.registry.allocate(
      {.element_size = buffer.element_size, .rank = buffer.rank, .extent = box.extent()},
      buffer.where, 0);
  submit_message({&from, 1}, {aside.buffer(), aside.box(), nullptr, Mode::overwrite});
  return aside;
}

// What this rank has already must not be written again, since a host view may be open on it.
void MessageTasks::fill_in(BufferState& buffer, const Shipment& shipment, Partner from) {
  const BufferRef aside = receive_aside(buffer, shipment.box, from);
  const Extent3& corner = shipment.box.lo;
  for (const Box3& part : shipment.lacking.value()) {
    const Box3 there = shifted(part, {-corner[0], -corner[1], -corner[2]});
    const AccessRecord accesses[]{{&buffer, part, nullptr, Mode::overwrite},
                                  {aside.buffer(), there, nullptr, Mode::in}};
    submit_chore("fill in copy", accesses,
                 [to = host_box_of(buffer, part), source = host_box_of(state_of(aside), there)] {
                   std::vector<std::byte> packed(to.size());
                   source.pack_into(packed.data());
                   to.unpack_from(packed.data());
                 });
  }
}

BufferRef MessageTasks::ship_aside(BufferState& buffer, const Shipment& shipment) {
  const Partner partner = enter(buffer, shipment);
  if (shipment.to == peers_.rank()) return receive_aside(buffer, shipment.box, partner);
  submit_message({&partner, 1}, {&buffer, shipment.box, nullptr, Mode::in});
  return {};
}

void MessageTasks::submit_message(std::span<const Partner> partners, const AccessRecord& access) {
  // The message may end, and its closure go, before the call returns. So the partners follow the
  // closure in the task's own memory, and nothing has to be destroyed.
  struct Start {
    MessageTasks* messages;
    Task* task;
    std::span<const Partner> partners;

    void operator()() const { messages->start(*task, partners); }
  };
  Task& task = local_.submitter.draft(TaskKind::message, {"message", state_of(access).where}, 1,
                                      sizeof(Start) + partners.size_bytes());
  new (task.first_access) AccessRecord(access);
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  const std::span kept(reinterpret_cast<Partner*>(static_cast<Start*>(task.closure) + 1),
                       partners.size());
  std::ranges::uninitialized_copy(partners, kept);
  new (task.closure) Start{this, &task, kept};
  task.closure_type = &closure_type<Start>;
  note_written(local_, task.label, task.accesses());
  local_.submitter.submit(task, drop_to_wait_for(access));
}

TaskRef MessageTasks::submit_chore(std::string_view name, std::span<const AccessRecord> accesses,
                                   std::function<void()> body) {
  Task& task = local_.submitter.draft(TaskKind::host, {name, state_of(accesses.front()).where},
                                      accesses.size(), sizeof(Body));
  std::ranges::uninitialized_copy(accesses, task.accesses());
  new (task.closure) Body(peers_.are_real() ? std::move(body) : [] {});
  task.closure_type = &closure_type<Body>;
  task.is_chore = true;
  task.step = peers_.journal().steps();
  task.runs_on = peers_.rank();
  task.priority = INT_MAX;  // other ranks may be waiting
  note_written(local_, task.label, accesses);
  const TaskRef submitted = task.ref();
  local_.submitter.submit(task);
  return submitted;
}

void MessageTasks::start(Task& message, std::span<const Partner> partners) {
  const auto through_host = [this, &message, partners] {
    local_.dispatcher.stage_message(
        message, [this, &message, partners] { post(message, partners, nullptr); });
  };
  const AccessRecord& access = message.accesses().front();
  const BufferState& buffer = state_of(access);
  if (local_.coordinator.gpu_for_messages() == nullptr || !buffer.on_devices ||
      buffer.bytes(access.box) <= MessageQueue::most_enclosed)
    return through_host();
  local_.coordinator.prepare_message(need_of(access), [=, this, &message](const Block& block) {
    block ? post(message, partners, block) : through_host();
  });
}

void MessageTasks::post(Task& message, std::span<const Partner> partners, const Block& block) {
  if (!peers_.are_real()) return local_.dispatcher.end_message(message, nullptr);
  const AccessRecord& access = message.accesses().front();
  MessageQueue::Contents contents{host_box_of(state_of(access), access.box), block};
  if (block)
    contents.box = HostBox({static_cast<std::byte*>(block->handle()), contents.box.size()});
  if (access.mode == Mode::in) return send(message, partners, contents);
  const auto from = static_cast<int>(partners.front().rank);
  const HostBox huge = !block && state_of(access).owned() && state_of(access).find<Directory>()
                           ? use_huge_pages_for_copy(contents.box)
                           : HostBox();
  auto delivered = [this, &message, from, block, huge](MessageQueue::Message&& received) {
    use_small_pages(huge);
    if (!block || !received.has_arrived) return arrived(message, from, received);
    if (!received.text.empty()) return take_through_host(message, from, std::move(received));
    local_.coordinator.unpack_message(
        need_of(message.accesses().front()), block,
        [this, &message, from, received = std::move(received)](std::exception_ptr error) {
          if (error) local_.dispatcher.fail_message(message, std::move(error));
          arrived(message, from, received);
        });
  };
  peers_.queue().receive(from, partners.front().key, contents, std::move(delivered));
}

// It was expected in the GPU's memory, but its sender has joined it with others.
void MessageTasks::take_through_host(Task& message, int from, MessageQueue::Message received) {
  local_.dispatcher.stage_message(message, [this, &message, from, received = std::move(received)] {
    const AccessRecord& access = message.accesses().front();
    host_box_of(state_of(access), access.box)
        .unpack_from(std::as_bytes(std::span(received.text)).data());
    arrived(message, from, received);
  });
}

// Spoilt data travels too, so that the copies are alike once the poison is lifted.
void MessageTasks::send(Task& task, std::span<const Partner> to,
                        const MessageQueue::Contents& contents) {
  const Poison& poison = local_.dispatcher.poison();
  std::shared_ptr<Cause> cause = task.failed ? task.cold_extras.own_cause : nullptr;
  if (!cause && poison.any()) cause = poison.read_by(task.accesses());
  std::string note(bytes_of(
      Stamp{task.id(), local_.dispatcher.tracer() ? local_.dispatcher.tracer()->seconds() : 0}));
  if (cause) note += written_blame(*cause, peers_.rank());
  peers_.queue().send(to, std::move(note), contents,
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
