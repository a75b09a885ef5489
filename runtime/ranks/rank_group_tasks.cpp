// Where a task or a launch runs, and the shipments around it.
#include <fmt/core.h>

#include <algorithm>

#include "ranks/division.hpp"
#include "ranks/rank_group.hpp"
#include "workers/launch_intake.hpp"

namespace hetra::detail {
namespace {

RankId owner_of(const AccessRecord& access) {
  const Directory* directory = state_of(access).find<Directory>();
  return directory ? directory->owner_of(access.box) : no_rank;
}

// Outputs decide first, then inputs, and then what is only reduced into.
int precedence(const AccessRecord& access) {
  if (owner_of(access) == no_rank) return 3;
  return access.mode == Mode::reduce ? 2 : access.mode == Mode::in ? 1 : 0;
}

// A rank's memory holds its part of a reduction, so it cannot also hold the value.
bool is_entangled(const AccessRecord& access, std::span<const AccessRecord> all) {
  return std::ranges::any_of(all, [&](const AccessRecord& other) {
    return &other != &access && other.buffer == access.buffer && overlap(other.box, access.box);
  });
}

}  // namespace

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

RankId RankGroup::rank_for(std::span<const AccessRecord> accesses) const {
  const AccessRecord* leader = nullptr;
  int best = 3;
  for (auto access = accesses.begin(); access != accesses.end() && best > 0; ++access) {
    const int own = precedence(*access);
    if (own < best) leader = &*access;
    best = std::min(best, own);
  }
  return leader == nullptr ? every_rank : owner_of(*leader);
}

RankBoxes RankGroup::divide(const Submission& submission, const Touches& touches,
                            const Label& label) const {
  const Box3& range = submission.call.range;
  const bool is_knotted = std::ranges::any_of(submission.accesses, [&](const AccessRecord& access) {
    return access.mode == Mode::reduce && is_entangled(access, submission.accesses);
  });
  if (!submission.portions.empty()) {
    RankBoxes portions;
    for (const auto& [box, rank] : submission.portions) {
      if (!box.empty()) portions.push_back({box, rank});
    }
    for (int d = 0; d < 3; ++d) {
      const auto cuts = [&](const RankBox& portion) { return portion.box.lo[d] > range.lo[d]; };
      const auto splits_group = [&](const RankBox& portion) {
        return (portion.box.lo[d] - range.lo[d]) % touches.granule(d) != 0;
      };
      if (std::ranges::any_of(portions, cuts) &&
          (is_knotted || !touches.separable(d) || std::ranges::any_of(portions, splits_group))) {
        misuse(label, "on() cuts its range where the parts cannot be proved independent");
      }
    }
    return portions;
  }
  std::optional<std::size_t> leader;
  for (std::size_t i = 0; i < submission.operands.size() && !is_knotted; ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access != nullptr &&
        precedence(*access) < (leader ? precedence(*touches.access_of(*leader)) : 2) &&
        varies(touches, range, i)) {
      leader = i;
    }
  }
  if (!leader) return {{range, rank_for(submission.accesses)}};
  return divide_by_owners(touches, range, *leader,
                          *state_of(*touches.access_of(*leader)).find<Directory>());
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
  for (int index = 0; AccessRecord & access : accesses) {
    const int position = index++;
    if (!state_of(access).find<Directory>() || access.box.empty()) continue;
    // Updates that all ranks make have to come in the same order on all.
    if (access.mode == Mode::commute && rank == every_rank) access.mode = Mode::inout;
    if (access.mode == Mode::reduce && !is_entangled(access, accesses)) {
      const Operand* operand =
          &*std::ranges::find(submission->operands, position, &Operand::access);
      uses_.push_back({&access, operand, rank, access.box, Use::Kind::reduction});
      continue;
    }
    // Children need not write all that their parent's weak access allows.
    if (needs_old_values(access.mode) || access.weak)
      uses_.push_back({&access, nullptr, rank, access.box});
    if (writes(access.mode))
      uses_.push_back({&access, nullptr, rank, access.box, Use::Kind::write});
  }
}

void RankGroup::list_uses(const Submission& submission, const Touches& touches,
                          const RankBox& portion, const Box3& grown) {
  const auto read = portion.rank.is_one() ? Use::Kind::read_in_portion : Use::Kind::read;
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access == nullptr || !state_of(*access).find<Directory>() || access->box.empty()) continue;
    const auto add = [&](const Box3& box, Use::Kind kind) {
      uses_.push_back(
          {access, &submission.operands[i], portion.rank, shifted(box, access->box.lo), kind});
    };
    const Box3 view{{}, access->box.extent()};
    if (touches.is_reduced(i) && !is_entangled(*access, submission.accesses)) {
      add(view, Use::Kind::reduction);
      continue;
    }
    const Touch touch = touches.touch(i, grown);
    for (const Box3& box : touch.reads) add(box, read);
    for (const Box3& box : touch.writes) {
      if (!touch.overwrites) add(box, read);
      add(box, grown == portion.box ? Use::Kind::write : Use::Kind::repeat);
    }
    if (grown == portion.box || touch.writes.empty()) continue;
    for (const Box3& box : touches.touch(i, portion.box).writes) add(box, Use::Kind::write);
  }
}

bool RankGroup::before_uses() {
  bool sends = false;
  for (const Use& use : uses_) {
    BufferState& buffer = state_of(*use.access);
    if (use.kind == Use::Kind::reduction) {
      reductions_.join(*use.access, *use.operand, use.rank);
      continue;
    }
    reductions_.close(buffer, use.box);
    Directory& directory = *buffer.find<Directory>();
    Shipments shipments;
    if (use.kind == Use::Kind::read) directory.read(use.box, use.rank, shipments);
    if (use.kind == Use::Kind::read_in_portion)
      directory.read_in_portion(use.box, use.rank.number(), shipments);
    messages_.ship(buffer, shipments);
    sends = sends || !shipments.empty();
  }
  std::erase_if(uses_, [](const Use& use) {
    return use.kind != Use::Kind::write && use.kind != Use::Kind::repeat;
  });
  // The task and its accesses may be gone as soon as it has been submitted.
  for (Use& use : uses_) use.written = &state_of(*use.access);
  return sends;
}

TaskHandle RankGroup::after_uses(TaskHandle handle) {
  for (const Use& use : uses_) {
    if (use.kind == Use::Kind::write) write(*use.written, use.box, use.rank);
  }
  for (const Use& use : uses_) {
    if (use.kind == Use::Kind::repeat)
      use.written->find<Directory>()->repeat(use.box, use.rank.number());
  }
  peers_.poll_if_due();
  if (held_.in_the_way() == nullptr) local_.submitter.make_room();
  return handle;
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
  if (runs_on != every_rank && runs_on != rank()) {
    local_.submitter.abandon(draft);
    return after_uses(elsewhere(runs_on));
  }
  draft.runs_on = runs_on;
  draft.step = peers_.journal().steps();
  return after_uses(local_.submitter.submit(draft));
}

TaskHandle RankGroup::submit(const Label& label, Submission&& submission) {
  begin_step(label);
  const Index elements = note_accesses(submission.accesses);
  peers_.journal().mix(submission.call.range);
  RankBoxes portions;
  if (submission.form != Form::kernel) {
    portions = {{submission.call.range, rank_for(submission.accesses)}};
    if (portions.front().rank != every_rank) require_sendable(submission.accesses, label);
    list_uses(submission.accesses, &submission, portions.front().rank);
  } else if (const Touches touches(submission, label, local_.launches.analyses());
             submission.call.range.empty()) {
    portions = {{submission.call.range, every_rank}};
  } else {
    portions = divide(submission, touches, label);
    for (AccessRecord& access : submission.accesses) {
      if (access.mode == Mode::commute && portions.front().rank == every_rank)
        access.mode = Mode::inout;
    }
    RankBoxes grown = overlaps_.grown(submission, touches, portions);
    for (std::size_t i = 0; i < portions.size(); ++i)
      list_uses(submission, touches, portions[i], (grown.empty() ? portions : grown)[i].box);
    if (!grown.empty()) portions = std::move(grown);
  }
  for (const auto& [box, owner] : portions) {
    peers_.journal().mix(box);
    peers_.journal().mix(owner.digest());
  }
  if (before_uses()) overlaps_.note_exchange();
  peers_.journal().close_step(Journal::Kind::task, label, elements);
  return after_uses(submit_portions(label, std::move(submission), portions));
}

// If only this rank refused it, the others would wait for its outputs. So it fails as a task.
TaskHandle RankGroup::submit_here(const Label& label, Submission&& submission, RankId runs_on) {
  const Origin origin{runs_on, peers_.journal().steps()};
  if (runs_on == every_rank) return local_.launches.submit(label, std::move(submission), origin);
  std::vector<AccessRecord> accesses = submission.accesses;
  try {
    return local_.launches.submit(label, std::move(submission), origin);
  } catch (const UsageError&) {
    Submission failing{.accesses = std::move(accesses)};
    failing.call.cpu =
        failing.checked = [error = std::current_exception()](const auto&... /*unused*/) {
          std::rethrow_exception(error);
        };
    return local_.launches.submit(label, std::move(failing), origin);
  }
}

TaskHandle RankGroup::submit_portions(const Label& label, Submission&& submission,
                                      const RankBoxes& portions) {
  const RankId first = portions.front().rank;
  const bool is_whole = std::ranges::count(portions, first, &RankBox::rank) == std::ssize(portions);
  const RankId runs_on = is_whole ? first : several_ranks;
  std::vector<Box3> own;
  for (const auto& [box, owner] : portions) {
    if (owner == rank() || owner == every_rank) own.push_back(box);
  }
  if (own.empty()) return elsewhere(runs_on);
  // It chains the portions, so that the last one's future stands for all.
  BufferRef link;
  if (own.size() > 1) {
    link = local_.registry.allocate({.element_size = 1, .extent = {1, 1, 1}}, label.where, 0);
    submission.accesses.push_back({link.buffer(), link.box(), nullptr, Mode::inout});
  }
  for (const Box3& box : std::span(own).first(own.size() - 1)) {
    Submission part = submission;
    part.call.range = box;
    submit_here(label, std::move(part), runs_on);
  }
  submission.call.range = own.back();
  return submit_here(label, std::move(submission), runs_on);
}

}  // namespace hetra::detail
