// Where a task runs, and the shipments around any step.
#include <fmt/core.h>

#include <algorithm>

#include "ranks/rank_group.hpp"
#include "ranks/rank_precedence.hpp"
#include "workers/launch_intake.hpp"

namespace hetra::detail {

Index RankGroup::note_accesses(std::span<const AccessRecord> accesses) {
  Journal& journal = peers_.journal();
  Index elements = 0;
  for (const AccessRecord& access : accesses) {
    if (state_of(access).creator == 0) held_.note(access);
    const Directory* directory = directory_of(state_of(access));
    if (directory == nullptr) continue;
    journal.mix(directory->number << 8 | static_cast<std::uint64_t>(access.mode));
    journal.mix(access.box);
    elements += access.box.size();
  }
  return elements;
}

void RankGroup::require_sendable(std::span<const AccessRecord> accesses, const Label& label) const {
  for (const AccessRecord& access : accesses) {
    const BufferState& buffer = state_of(access);
    if (!writes(access.mode) || buffer.is_plain || buffer.creator != 0) continue;
    misuse(label, fmt::format("it does not run on every rank, and the elements that it writes in "
                              "{} cannot be sent, since they are not trivially copyable",
                              describe(buffer)));
  }
}

void RankGroup::list_uses(std::span<AccessRecord> accesses, const Submission* submission,
                          RankId rank) {
  peers_.journal().mix(rank.digest());
  keep_one_order(accesses, rank);
  overlaps_.forget_outputs(accesses);
  for (int index = 0; const AccessRecord& access : accesses) {
    const int position = index++;
    BufferState& buffer = state_of(access);
    if (!buffer.find<Directory>() || access.box.empty()) continue;
    if (access.mode == Mode::reduce && !is_entangled(access, accesses)) {
      const Operand* operand =
          &*std::ranges::find(submission->operands, position, &Operand::access);
      uses_.push_back({{access.box, rank, Use::Kind::reduction}, &buffer, &access, operand});
      continue;
    }
    reductions_.close(buffer, access.box);
    // Children need not write all that their parent's weak access allows.
    if (needs_old_values(access.mode) || access.weak)
      uses_.push_back({{access.box, rank, Use::Kind::read}, &buffer});
    if (writes(access.mode)) uses_.push_back({{access.box, rank, Use::Kind::write}, &buffer});
  }
}

// A buffer's shipments are handed on together, so that a box for many ranks can go down a tree.
void RankGroup::before_uses() {
  arriving_.clear();
  Shipments shipments;
  BufferState* buffer = nullptr;
  const auto ship = [&] {
    if (shipments.empty()) return;
    for (const Shipment& shipment : shipments) {
      if (shipment.to == rank()) arriving_.push_back({buffer, shipment.box});
    }
    messages_.ship(*buffer, std::exchange(shipments, {}));
  };
  for (const Use& use : uses_) {
    if (use.buffer != buffer || use.kind == Use::Kind::reduction || use.rank == every_rank) ship();
    buffer = use.buffer;
    Directory& directory = *buffer->find<Directory>();
    if (use.kind == Use::Kind::reduction) reductions_.join(*use.access, *use.operand, use.rank);
    if (use.kind == Use::Kind::read) directory.read(use.box, use.rank, shipments);
    if (use.kind == Use::Kind::read_in_portion)
      directory.read_in_portion(use.box, use.rank.number(), shipments);
    if (use.rank == every_rank) ship();
  }
  ship();
}

// The task may be gone by now. Its buffers are not, since the program's call has handles on them.
TaskHandle RankGroup::after_uses(TaskHandle handle) {
  for (const Use::Kind kind :
       {Use::Kind::write_in_portions, Use::Kind::write, Use::Kind::send_home, Use::Kind::repeat}) {
    for (const Use& use : uses_) {
      if (use.kind != kind) continue;
      Directory& directory = *use.buffer->find<Directory>();
      Shipments shipments;
      if (kind == Use::Kind::write_in_portions) directory.write_in_portions(use.box);
      if (kind == Use::Kind::write) directory.write(use.box, use.rank, shipments);
      if (kind == Use::Kind::send_home) directory.send_home(use.box, use.rank.number(), shipments);
      if (kind == Use::Kind::repeat) directory.repeat(use.box, use.rank.number());
      messages_.ship(*use.buffer, shipments);
    }
  }
  keep_pace();
  return handle;
}

// Only between steps: within one, the tasks that fill the window may wait for a message that this
// rank has yet to submit.
void RankGroup::keep_pace() {
  peers_.poll_if_due();
  if (held_.in_the_way() == nullptr) local_.submitter.make_room();
}

TaskHandle RankGroup::elsewhere(RankId runs_on) {
  Task& stand_in = local_.submitter.draft(TaskKind::marker, {}, 0, 0);
  stand_in.runs_on = runs_on;
  stand_in.step = peers_.journal().steps();
  stand_in.mark_finished();
  return TaskHandle(&stand_in);
}

TaskHandle RankGroup::submit(Task& draft) {
  RankId runs_on = every_rank;
  try {
    begin_step(draft.label);
    const Index elements = note_accesses(draft.accesses());
    runs_on = rank_for(draft.accesses());
    if (runs_on != every_rank) require_sendable(draft.accesses(), draft.label);
    list_uses(draft.accesses(), nullptr, runs_on);
    before_uses();
    peers_.journal().close_step(Journal::Kind::task, draft.label, elements);
  } catch (...) {
    local_.submitter.abandon(draft);
    throw;
  }
  if (!runs_here(runs_on)) {
    local_.submitter.abandon(draft);
    return after_uses(elsewhere(runs_on));
  }
  draft.runs_on = runs_on;
  draft.step = peers_.journal().steps();
  return after_uses(local_.submitter.submit(draft));
}

TaskHandle RankGroup::submit(const Label& label, Submission&& submission) {
  if (submission.form == Form::kernel) return launch(label, std::move(submission));
  begin_step(label);
  const Index elements = note_accesses(submission.accesses);
  const RankId runs_on = rank_for(submission.accesses);
  if (runs_on != every_rank) require_sendable(submission.accesses, label);
  list_uses(submission.accesses, &submission, runs_on);
  before_uses();
  peers_.journal().close_step(Journal::Kind::task, label, elements);
  return after_uses(runs_here(runs_on) ? submit_here(label, std::move(submission), runs_on)
                                       : elsewhere(runs_on));
}

TaskHandle RankGroup::submit_member(Task& draft) {
  keep_one_order(draft.accesses(), members_run_on_);
  draft.runs_on = members_run_on_;
  draft.step = peers_.journal().steps();
  return local_.submitter.submit(draft);
}

TaskHandle RankGroup::submit_member(const Label& label, Submission&& submission) {
  keep_one_order(submission.accesses, members_run_on_);
  return local_.launches.submit(label, std::move(submission),
                                {members_run_on_, peers_.journal().steps()});
}

TaskHandle RankGroup::submit_own(Task& draft) {
  try {
    require_program_thread(draft.label);
  } catch (...) {
    local_.submitter.abandon(draft);
    throw;
  }
  draft.runs_on = no_rank;
  draft.step = peers_.journal().steps();
  TaskHandle handle = local_.submitter.submit(draft);
  if (!is_expanding_) keep_pace();
  return handle;
}

TaskHandle RankGroup::submit_own(const Label& label, Submission&& submission) {
  require_program_thread(label);
  TaskHandle handle =
      local_.launches.submit(label, std::move(submission), {no_rank, peers_.journal().steps()});
  if (!is_expanding_) keep_pace();
  return handle;
}

// If only this rank refused it, the others would wait for its outputs. So it fails as a task.
TaskHandle RankGroup::submit_here(const Label& label, Submission&& submission, RankId runs_on) {
  const Origin origin{runs_on, peers_.journal().steps()};
  if (runs_on == every_rank) return local_.launches.submit(label, std::move(submission), origin);
  std::vector<AccessRecord> accesses = submission.accesses;
  try {
    return local_.launches.submit(label, std::move(submission), origin);
  } catch (const UsageError&) {
    return submit_failing(label, std::move(accesses), runs_on);
  }
}

TaskHandle RankGroup::submit_failing(const Label& label, std::vector<AccessRecord> accesses,
                                     RankId runs_on) {
  Submission failing{.accesses = std::move(accesses)};
  failing.call.cpu =
      failing.checked = [error = std::current_exception()](const auto&... /*unused*/) {
        std::rethrow_exception(error);
      };
  return local_.launches.submit(label, std::move(failing), {runs_on, peers_.journal().steps()});
}

}  // namespace hetra::detail
