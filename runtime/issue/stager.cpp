#include "issue/stager.hpp"

#include <algorithm>

#include "issue/device_spaces.hpp"
#include "plan/whereabouts.hpp"

namespace hetra::detail {
namespace {

// Enough to keep any link busy. Planning one costs time for each that is in flight.
constexpr int most_on_host = 128;

void note_host_read(BufferState& buffer, const Box3& box) {
  Residency& residency = residency_of(buffer);
  for (const Box3& piece : pieces_where(buffer, box, [](const Holders& h) { return h.unread; })) {
    residency.then_read_by_host += piece.size();
    residency.directory.update(piece,
                               [](const Box3&, Holders& holders) { holders.unread = false; });
  }
}

}  // namespace

Stager::Stager(DeviceTable& devices, Executor& executor, Strand& strand, Programs& programs,
               Tracer* tracer, const Config& config)
    : planner_(spaces_of(devices, tracer)),
      issuer_(planner_, devices, executor, strand, programs, tracer, config,
              [this](const Instruction& each) { on_retired(each); }),
      waiting_(devices.size()) {}

void Stager::on_retired(const Instruction& instruction) {
  // Another thread's wait may have taken them off the list meanwhile.
  if (const auto* use = std::get_if<Use>(&instruction.action);
      use != nullptr && !use->replicas.empty()) {
    for (const Need& need : use->needs) lend(*need.buffer);
  }
  admit_waiting();
  if (on_idle_ && planner_.is_idle()) std::exchange(on_idle_, nullptr)();
}

void Stager::stage(DeviceId device, std::vector<Need> needs, Planned planned) {
  waiting_[device].push_back(
      std::make_shared<Request>(Request{{std::move(needs)}, std::move(planned)}));
  admit_waiting();
}

std::vector<InstructionId> Stager::stage_overlapping(std::vector<Use> uses) {
  if (std::ranges::any_of(uses, [&](const Use& use) { return !waiting_[use.device].empty(); }))
    return {};
  std::vector<InstructionId> ids = planner_.plan_overlapping(std::move(uses));
  for (const InstructionId id : ids) {
    for (const Need& need : std::get<Use>(planner_[id].action).needs) lend(*need.buffer);
  }
  issuer_.issue_copies();
  return ids;
}

// The callbacks of an admitted request can lead back here, so the outermost call does the work.
void Stager::admit_waiting() {
  admit_again_ = true;
  if (std::exchange(admitting_, true)) return;
  while (std::exchange(admit_again_, false)) {
    for (const DeviceId device : DeviceSet::first(waiting_.size())) {
      while (!waiting_[device].empty() && admit(device)) {
      }
    }
    while (!waiting_for_host_.empty() && in_flight_on_host_ < most_on_host) {
      HostRequest request = std::move(waiting_for_host_.front());
      waiting_for_host_.pop_front();
      admit_on_host(std::move(request));
    }
  }
  admitting_ = false;
}

bool Stager::admit(DeviceId device) {
  auto& waiting = waiting_[device];
  const std::shared_ptr<Request> request = waiting.front();
  std::optional<InstructionId> use;
  std::exception_ptr error;
  try {
    use = planner_.plan_use(device, request->reservation);
  } catch (const DeviceError&) {
    error = std::current_exception();
  }
  if (use || error) waiting.pop_front();
  if (use) {
    const Use& planned = std::get<Use>(planner_[*use].action);
    for (std::size_t i = 0; i < planned.replicas.size(); ++i) lend(*planned.needs[i].buffer);
    request->planned(*use, nullptr);
    return true;
  }
  // These copies make room. Trying again after one has failed might never end.
  issuer_.issue_copies([this, &waiting, request](const Retirement& copy) {
    if (!copy.outcome.error || std::erase(waiting, request) == 0) return;
    request->planned(InstructionId::none, copy.outcome.error);
    admit_waiting();
  });
  if (error) request->planned(InstructionId::none, error);
  return error != nullptr;
}

void Stager::use_on_host(std::vector<Need> needs, Ended ended) {
  issuer_.issue(
      planner_.plan_use_on_host(std::move(needs)),
      {.retired = [ended = std::move(ended)](const Retirement& use) { ended(use.outcome.error); }});
}

void Stager::stage_on_host(std::vector<Need> needs, Ended ended) {
  waiting_for_host_.push_back({std::move(needs), std::move(ended)});
  admit_waiting();
}

// The devices give up their copies only once the host has what it reads.
void Stager::admit_on_host(HostRequest request) {
  std::erase_if(request.needs, [](const Need& need) { return !need.buffer->on_devices; });
  std::vector<Need> reads;
  for (Need& need : request.needs) {
    // A chunk on the CPU does not count as the host reading: that happens whenever a boundary
    // moves.
    for (const Box3& box : need.reads) note_host_read(*need.buffer, box);
    reads.push_back({.buffer = need.buffer, .box = need.box, .reads = need.reads});
  }
  ++in_flight_on_host_;
  use_on_host(std::move(reads),
              [this, request = std::move(request)](std::exception_ptr error) mutable {
                --in_flight_on_host_;
                std::erase_if(request.needs, [](const Need& need) { return need.writes.empty(); });
                if (error || request.needs.empty()) {
                  request.ended(std::move(error));
                } else {
                  use_on_host(std::move(request.needs), std::move(request.ended));
                }
                admit_waiting();
              });
}

void Stager::prefetch(DeviceId device, std::vector<Need> needs, std::function<void()> ended) {
  const DeviceStore* const here = store(device);
  std::erase_if(needs, [&](const Need& need) { return missing_bytes(here, need) == 0; });
  std::size_t bytes = 0;
  for (Need& need : needs) {
    need.writes.clear();
    bytes += need.buffer->bytes(need.box);
  }
  const bool has_room =
      here == nullptr || (waiting_[device].empty() && bytes <= here->spare_bytes());
  if (needs.empty() || !has_room) return ended();
  // The task will meet the same failure, if it lasts.
  stage(device, std::move(needs),
        [this, ended = std::move(ended)](InstructionId use, const auto& error) {
          if (error) return ended();
          issuer_.issue(use, {.retired = [ended](const Retirement& /*use*/) { ended(); }});
        });
}

Stager::HostInterest Stager::predict_host_read(BufferState& buffer) {
  Residency& residency = residency_of(buffer);
  if (residency.written_by_devices > 0) {
    const bool was_read = 2 * residency.then_read_by_host >= residency.written_by_devices;
    residency.host_reads = was_read ? std::min(residency.host_reads + 1, 2) : 0;
  }
  residency.written_by_devices = residency.then_read_by_host = 0;
  return static_cast<HostInterest>(residency.host_reads);
}

void Stager::lend(BufferState& buffer) {
  if (buffer.owned() || !buffer.writable || std::exchange(residency_of(buffer).lent, true)) return;
  lent_.push_back(buffer.shared_from_this());
  ++lent_count_;
}

// Tasks that another thread submitted after the wait can be running, and what they are writing
// is theirs. It stays where it is, and comes back with that thread's own wait.
void Stager::hand_back(std::vector<BufferPart> parts, Ended ended) {
  const auto settled = [](const Holders& holders) { return !holders.being_written(); };
  std::vector<Need> needs;
  for (const auto& [buffer, box] : parts) {
    if (residency_of(*buffer).forgotten) continue;
    note_host_read(*buffer, box);
    needs.push_back(
        {.buffer = buffer.get(), .box = box, .reads = pieces_where(*buffer, box, settled)});
  }
  use_on_host(std::move(needs),
              [parts = std::move(parts), ended = std::move(ended)](std::exception_ptr error) {
                for (const BufferPart& part : parts) {
                  Planner::leave_to_host(part, error != nullptr);
                  if (!part.buffer->owned()) Pins::release(*part.buffer);
                }
                ended(std::move(error));
              });
}

void Stager::hand_back_wrapped(Ended ended) {
  std::vector<BufferPart> parts;
  parts.reserve(lent_.size());
  for (const auto& buffer : lent_) parts.push_back({buffer, buffer->box()});
  // A buffer leaves the list only once it is back, so that a concurrent wait also waits for it.
  hand_back(parts, [this, parts, ended = std::move(ended)](std::exception_ptr error) {
    const auto away = [](const Holders& h) { return h.places.size() > 1 || !h.arrived(nullptr); };
    for (const auto& [buffer, box] : parts) {
      if (pieces_where(*buffer, box, away).empty()) residency_of(*buffer).lent = false;
    }
    issuer_.pins().release_wrapped();
    lent_count_ -= static_cast<int>(
        std::erase_if(lent_, [](const auto& buffer) { return !residency_of(*buffer).lent; }));
    ended(std::move(error));
  });
}

void Stager::discard(BufferState& buffer) {
  Planner::discard(buffer);
  admit_waiting();
}

void Stager::when_idle(std::function<void()> then) {
  if (planner_.is_idle()) return then();
  on_idle_ = std::move(then);
}

}  // namespace hetra::detail
