// Where a task or a launch runs, and the shipments around it.
#include <fmt/core.h>

#include <algorithm>

#include "core.hpp"
#include "distributed/division.hpp"
#include "distributed/team.hpp"
#include "execution/plans.hpp"

namespace hetra::detail {
namespace {

int owner_of(const AccessRecord& access) {
  const auto& directory = state_of(access).directory;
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

Index Team::note_accesses(std::span<const AccessRecord> accesses) {
  Journal& journal = peers_.journal();
  Index elements = 0;
  for (const AccessRecord& access : accesses) {
    if (state_of(access).creator.id == 0) held_.note(access);
    const Directory* directory = directory_of(state_of(access));
    if (directory == nullptr) continue;
    journal.mix(directory->number << 8 | static_cast<std::uint64_t>(access.mode));
    journal.mix(access.box);
    elements += access.box.size();
  }
  return elements;
}

int Team::rank_for(std::span<const AccessRecord> accesses) const {
  const AccessRecord* leader = nullptr;
  int best = 3;
  for (auto access = accesses.begin(); access != accesses.end() && best > 0; ++access) {
    const int own = precedence(*access);
    if (own < best) leader = &*access;
    best = std::min(best, own);
  }
  return leader == nullptr ? every_rank : owner_of(*leader);
}

Ownership<3> Team::divide(const Plan& plan, const Touches& touches, const Label& label) const {
  const Box3& range = plan.work.range;
  const bool is_knotted = std::ranges::any_of(plan.accesses, [&](const AccessRecord& access) {
    return access.mode == Mode::reduce && is_entangled(access, plan.accesses);
  });
  if (!plan.portions.empty()) {
    Ownership<3> portions = plan.portions;
    std::erase_if(portions, [](const Portion<3>& portion) { return portion.box.empty(); });
    for (int d = 0; d < 3; ++d) {
      const auto cuts = [&](const Portion<3>& portion) { return portion.box.lo[d] > range.lo[d]; };
      const auto splits_group = [&](const Portion<3>& portion) {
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
  for (std::size_t i = 0; i < plan.operands.size() && !is_knotted; ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access != nullptr &&
        precedence(*access) < (leader ? precedence(*touches.access_of(*leader)) : 2) &&
        varies(touches, range, i)) {
      leader = i;
    }
  }
  if (!leader) return {{range, rank_for(plan.accesses)}};
  return divide_by_owners(touches, range, *leader,
                          *state_of(*touches.access_of(*leader)).directory);
}

void Team::require_sendable(std::span<const AccessRecord> accesses, const Label& label) const {
  for (const AccessRecord& access : accesses) {
    const BufferState& buffer = state_of(access);
    if (!writes(access.mode) || buffer.is_plain || buffer.creator.id != 0) continue;
    misuse(label, fmt::format("it does not run on every rank, and the elements that it writes in "
                              "{} cannot be sent, since they are not trivially copyable",
                              describe(buffer)));
  }
}

void Team::list_uses(std::span<AccessRecord> accesses, const Plan* plan, int rank) {
  for (int index = 0; AccessRecord & access : accesses) {
    const int position = index++;
    if (!state_of(access).directory || access.box.empty()) continue;
    // Updates that all ranks make have to come in the same order on all.
    if (access.mode == Mode::commute && rank == every_rank) access.mode = Mode::inout;
    if (access.mode == Mode::reduce && !is_entangled(access, accesses)) {
      const Operand* operand = &*std::ranges::find(plan->operands, position, &Operand::access);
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

void Team::list_uses(const Plan& plan, const Touches& touches, const Portion<3>& portion) {
  for (std::size_t i = 0; i < plan.operands.size(); ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access == nullptr || !state_of(*access).directory || access->box.empty()) continue;
    const auto add = [&](const Box3& box, Use::Kind kind) {
      uses_.push_back(
          {access, &plan.operands[i], portion.rank, shifted(box, access->box.lo), kind});
    };
    const Box3 view{{}, access->box.extent()};
    if (touches.is_reduced(i) && !is_entangled(*access, plan.accesses)) {
      add(view, Use::Kind::reduction);
      continue;
    }
    const Touch touch = touches.touch(i, portion.box);
    for (const Box3& box : touch.reads) add(box, Use::Kind::read);
    for (const Box3& box : touch.writes) {
      if (!touch.overwrites) add(box, Use::Kind::read);
      add(box, Use::Kind::write);
    }
  }
}

void Team::before_uses() {
  for (const Use& use : uses_) {
    BufferState& buffer = state_of(*use.access);
    if (use.kind == Use::Kind::reduction) {
      reductions_.join(*use.access, *use.operand, use.rank);
    } else if (use.kind == Use::Kind::read) {
      read(buffer, use.box, use.rank);
    } else {
      reductions_.close(buffer, use.box);
    }
  }
  std::erase_if(uses_, [](const Use& use) { return use.kind != Use::Kind::write; });
  // The task and its accesses may be gone as soon as it has been submitted.
  for (Use& use : uses_) use.written = &state_of(*use.access);
}

TaskHandle Team::after_uses(TaskHandle handle) {
  for (const Use& use : uses_) write(*use.written, use.box, use.rank);
  peers_.poll_if_due();
  if (held_.in_the_way() == nullptr) core_.submitter.make_room();
  return handle;
}

TaskHandle Team::elsewhere(int runs_on) {
  Task& stand_in = core_.submitter.draft(TaskKind::marker, {}, 0, 0);
  stand_in.runs_on = runs_on;
  stand_in.step = peers_.journal().steps();
  stand_in.mark_finished();
  return TaskHandle(&stand_in);
}

TaskHandle Team::submit(Task& draft) {
  int runs_on = every_rank;
  try {
    begin_step(draft.label);
    const Index elements = note_accesses(draft.accesses());
    runs_on = rank_for(draft.accesses());
    if (runs_on != every_rank) require_sendable(draft.accesses(), draft.label);
    list_uses(draft.accesses(), nullptr, runs_on);
    before_uses();
    peers_.journal().close_step(Journal::Kind::task, draft.label, elements);
  } catch (...) {
    core_.submitter.abandon(draft);
    throw;
  }
  if (runs_on != every_rank && runs_on != rank()) {
    core_.submitter.abandon(draft);
    return after_uses(elsewhere(runs_on));
  }
  draft.runs_on = runs_on;
  draft.step = peers_.journal().steps();
  return after_uses(core_.submitter.submit(draft));
}

TaskHandle Team::submit(const Label& label, Plan&& plan) {
  begin_step(label);
  const Index elements = note_accesses(plan.accesses);
  peers_.journal().mix(plan.work.range);
  Ownership<3> portions;
  if (plan.form != Form::kernel) {
    portions = {{plan.work.range, rank_for(plan.accesses)}};
    if (portions.front().rank != every_rank) require_sendable(plan.accesses, label);
    list_uses(plan.accesses, &plan, portions.front().rank);
  } else if (const Touches touches(plan, label); plan.work.range.empty()) {
    portions = {{plan.work.range, every_rank}};
  } else {
    portions = divide(plan, touches, label);
    for (AccessRecord& access : plan.accesses) {
      if (access.mode == Mode::commute && portions.front().rank == every_rank)
        access.mode = Mode::inout;
    }
    for (const Portion<3>& portion : portions) list_uses(plan, touches, portion);
  }
  for (const auto& [box, owner] : portions) {
    peers_.journal().mix(box);
    peers_.journal().mix(static_cast<std::uint64_t>(owner));
  }
  before_uses();
  peers_.journal().close_step(Journal::Kind::task, label, elements);
  return after_uses(submit_portions(label, std::move(plan), portions));
}

// If only this rank refused it, the others would wait for its outputs. So it fails as a task.
TaskHandle Team::submit_here(const Label& label, Plan&& plan, int runs_on) {
  const Origin origin{runs_on, peers_.journal().steps()};
  if (runs_on == every_rank) return submit_locally(core_, label, std::move(plan), origin);
  std::vector<AccessRecord> accesses = plan.accesses;
  try {
    return submit_locally(core_, label, std::move(plan), origin);
  } catch (const UsageError&) {
    Plan failing{.accesses = std::move(accesses)};
    failing.work.cpu =
        failing.checked = [error = std::current_exception()](const auto&... /*unused*/) {
          std::rethrow_exception(error);
        };
    return submit_locally(core_, label, std::move(failing), origin);
  }
}

TaskHandle Team::submit_portions(const Label& label, Plan&& plan, const Ownership<3>& portions) {
  const int first = portions.front().rank;
  const bool is_whole =
      std::ranges::count(portions, first, &Portion<3>::rank) == std::ssize(portions);
  const int runs_on = is_whole ? first : some_ranks;
  std::vector<Box3> own;
  for (const auto& [box, owner] : portions) {
    if (owner == rank() || owner == every_rank) own.push_back(box);
  }
  if (own.empty()) return elsewhere(runs_on);
  // It chains the portions, so that the last one's future stands for all.
  BufferRef link;
  if (own.size() > 1) {
    link = core_.registry->allocate({.element_size = 1, .extent = {1, 1, 1}}, label.where, {});
    plan.accesses.push_back({link.buffer(), link.box(), nullptr, Mode::inout});
  }
  for (const Box3& box : std::span(own).first(own.size() - 1)) {
    Plan part = plan;
    part.work.range = box;
    submit_here(label, std::move(part), runs_on);
  }
  plan.work.range = own.back();
  return submit_here(label, std::move(plan), runs_on);
}

}  // namespace hetra::detail
