// Launches and groups of tasks, which several ranks share.
#include <algorithm>

#include "ranks/rank_group.hpp"
#include "ranks/rank_precedence.hpp"

namespace hetra::detail {
namespace {

// A loop whose ranges keep changing would otherwise fill the memory.
constexpr std::size_t most_remembered = 1024;

template <class Value>
const Value& remembered(std::unordered_map<std::uint64_t, Value>& known, std::uint64_t key,
                        const auto& make) {
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == most_remembered) known.clear();
  return known.emplace(key, make()).first->second;
}

// Stands for the argument's footprints and owners. There is none for a footprint that is declared
// by a plain function, which may give another answer each time.
std::optional<std::uint64_t> identity_of(const Submission& submission, const Touches& touches,
                                         std::size_t argument) {
  const Operand& operand = submission.operands[argument];
  if (operand.footprint ? operand.footprint_key == 0 : touches.analysis() == nullptr)
    return std::nullopt;
  const std::uint64_t footprints =
      operand.footprint
          ? Digest::of(operand.footprint_key, submission.call.rank, submission.call.range)
          : Digest::of(touches.analysis()->serial(), argument);
  const AccessRecord& access = *touches.access_of(argument);
  return Digest::of(footprints, access.box, state_of(access).rank, static_cast<int>(access.mode),
                    owners_of(access).digest());
}

bool is_knotted(const Submission& submission) {
  return std::ranges::any_of(submission.accesses, [&](const AccessRecord& access) {
    return access.mode == Mode::reduce && is_entangled(access, submission.accesses);
  });
}

void require_independent(const Submission& submission, const Touches& touches, const Label& label) {
  for (int d = 0; d < 3; ++d) {
    const Index grain = submission.portions->grain(d);
    if (grain > 0 &&
        (is_knotted(submission) || !touches.separable(d) || grain % touches.granule(d) != 0))
      misuse(label, "on() cuts its range where the parts cannot be proved independent");
  }
}

// The argument whose owners divide the range, if any can.
std::optional<std::size_t> leader_of(const Submission& submission, const Touches& touches) {
  std::optional<std::size_t> leader;
  if (is_knotted(submission)) return leader;
  for (std::size_t i = 0; i < submission.operands.size(); ++i) {
    const AccessRecord* access = touches.access_of(i);
    if (access != nullptr &&
        precedence(*access) < (leader ? precedence(*touches.access_of(*leader)) : 2) &&
        varies(touches, submission.call.range, i)) {
      leader = i;
    }
  }
  return leader;
}

}  // namespace

SharedDivision RankGroup::divide(const Submission& submission, const Touches& touches,
                                 const Label& label) {
  const Box3& range = submission.call.range;
  if (const SharedPartition& given = submission.portions) {
    require_independent(submission, touches, label);
    return remembered(divisions_, given->digest(), [&] {
      return std::make_shared<const Division>(given, range, Division::Mapping::direct(range.lo),
                                              rank());
    });
  }
  const std::optional<std::size_t> leader = leader_of(submission, touches);
  if (!leader) return nullptr;
  const auto by_owners = [&] {
    return divide_by_owners(touches, range, *leader, owners_of(*touches.access_of(*leader)),
                            rank());
  };
  const auto identity = identity_of(submission, touches, *leader);
  if (!identity) return by_owners();
  // The other arguments' footprints decide where the range may be cut.
  Digest key;
  key.mix(*identity);
  for (int d = 0; d < 3; ++d)
    key.mix(range.extent()[d] > 1 && touches.separable(d) ? touches.granule(d) : 0);
  return remembered(divisions_, key.value(), by_owners);
}

void RankGroup::list_reducers(const AccessRecord& access, const Operand& operand,
                              const Spread& spread) {
  const auto add = [&](RankId rank) {
    uses_.push_back(
        {{access.box, rank, Contact::Kind::reduction}, &state_of(access), &access, &operand});
  };
  if (!spread.division) return add(spread.runs_on);
  const RankBoxes& portions = spread.division->first_portions();
  if (spread.division->has_many()) {
    add(portions.front().rank);
    add(several_ranks);
    return;
  }
  for (const RankBox& portion : portions) add(portion.rank);
}

// Then no rank has to look at all portions, and the home sends to two ranks only.
bool RankGroup::is_read_by_most(const Touches& touches, std::size_t argument,
                                const Division& division) const {
  const Partition& partition = division.partition();
  const Ownership<3>& portions = partition.portions();
  return division.has_many() && partition.has_one_for_each_rank() &&
         2 * std::ssize(portions) >= ranks() &&
         !division.iterations_in(portions[portions.size() / 4].box).empty() &&
         !division.iterations_in(portions[portions.size() * 3 / 4].box).empty() &&
         touches.touch(argument, division.typical()).reads ==
             touches.touch(argument, division.range()).reads;
}

void RankGroup::list_uses(const Submission& submission, const Touches& touches,
                          std::size_t argument, const Spread& spread) {
  const AccessRecord* access = touches.access_of(argument);
  if (access == nullptr || access->box.empty()) return;
  BufferState& buffer = state_of(*access);
  const Directory* const directory = buffer.find<Directory>();
  if (directory == nullptr) return;
  if (touches.is_reduced(argument) && !is_entangled(*access, submission.accesses))
    return list_reducers(*access, submission.operands[argument], spread);

  reductions_.close(buffer, access->box);
  const auto add = [&](const Contacts& contacts) {
    for (const Contact& contact : contacts) uses_.push_back({contact, &buffer});
  };
  const Box3& range = submission.call.range;
  const bool only_reads = !writes(access->mode);
  if (only_reads && directory->is_everywhere(access->box)) return;
  if (!spread.division) return add(contacts_of_whole(touches, argument, range, spread.runs_on));
  const Division& division = *spread.division;
  if (only_reads && is_read_by_most(touches, argument, division))
    return add(contacts_of_whole(touches, argument, range, every_rank));
  const auto search = [&] {
    return contacts_of_portions(touches, argument, division, spread.overlap, rank());
  };
  const auto identity = identity_of(submission, touches, argument);
  if (!identity || !directory->owners().cover(access->box)) return add(search());
  add(remembered(contacts_, Digest::of(*identity, division.digest(), spread.overlap), search));
}

// Returns the elements that it names.
Index RankGroup::begin_launch(const Label& label, const Submission& submission) {
  begin_step(label);
  const Index elements = note_accesses(submission.accesses);
  peers_.journal().mix(submission.call.range);
  return elements;
}

RankGroup::Spread RankGroup::spread_of(Submission& submission, SharedDivision division,
                                       RankId otherwise) {
  const RankId runs_on = division ? division->runs_on() : otherwise;
  peers_.journal().mix(division ? division->digest() : runs_on.digest());
  keep_one_order(submission.accesses, runs_on);
  return {std::move(division), runs_on};
}

std::vector<Box3> RankGroup::own_portions(const Spread& spread, const Box3& range) const {
  if (!spread.division) return runs_here(spread.runs_on) ? std::vector{range} : std::vector<Box3>{};
  std::vector<Box3> own = spread.division->own();
  for (Box3& portion : own) portion = grown_within(range, portion, spread.overlap);
  return own;
}

TaskHandle RankGroup::launch(const Label& label, Submission&& submission) {
  const Index elements = begin_launch(label, submission);
  const Box3 range = submission.call.range;
  const Touches touches(submission, label, local_.launches.analyses());
  Spread spread{nullptr, every_rank};
  if (!range.empty()) {
    SharedDivision division = divide(submission, touches, label);
    const RankId otherwise = division ? no_rank : rank_for(submission.accesses);
    spread = spread_of(submission, std::move(division), otherwise);
    if (spread.runs_on == several_ranks)
      spread.overlap = overlaps_.next(submission, touches, *spread.division);
    peers_.journal().mix(spread.overlap);
    for (std::size_t i = 0; i < submission.operands.size(); ++i)
      list_uses(submission, touches, i, spread);
  }
  before_uses();
  peers_.journal().close_step(Journal::Kind::task, label, elements);
  std::vector<Box3> own = own_portions(spread, range);
  // With deep halos few launches wait. An accelerator would spend more on the rims than it gains.
  if (own.size() == 1 && spread.runs_on == several_ranks && spread.overlap == 0 &&
      !local_.has_accelerators)
    own = interior_first(submission, touches, own.front(), arriving_);
  if (spread.runs_on != several_ranks) overlaps_.forget_outputs(submission.accesses);
  return after_uses(submit_portions(label, std::move(submission), own, spread.runs_on));
}

TaskHandle RankGroup::submit_portions(const Label& label, Submission&& submission,
                                      std::span<const Box3> own, RankId runs_on) {
  if (own.empty()) return elsewhere(runs_on);
  // It chains the portions, so that the last one's future stands for all.
  BufferRef link;
  if (own.size() > 1) {
    link = local_.registry.allocate({.element_size = 1, .extent = {1, 1, 1}}, label.where, 0);
    submission.accesses.push_back({link.buffer(), link.box(), nullptr, Mode::inout});
  }
  for (const Box3& box : own.first(own.size() - 1)) {
    Submission part = submission;
    part.call.range = box;
    submit_here(label, std::move(part), runs_on);
  }
  submission.call.range = own.back();
  return submit_here(label, std::move(submission), runs_on);
}

void RankGroup::submit_group(const Label& label, Submission& group, const Touches& touches,
                             FunctionRef<void(const Box3&)> expand) {
  const Index elements = begin_launch(label, group);
  const Box3& range = group.call.range;
  const AccessRecord& leader = group.accesses.front();
  SharedDivision division;
  if (owner_of(leader) != no_rank) {
    require_sendable(group.accesses, label);
    division = std::make_shared<const Division>(owners_of(leader).partition_over(leader.box), range,
                                                Division::Mapping::direct(leader.box.lo), rank());
  }
  const Spread spread = spread_of(group, std::move(division), every_rank);
  // Each part is on the rank that owns it, so there is nothing to search for.
  const bool is_at_home = spread.division && owners_of(leader).cover(leader.box);
  if (is_at_home) {
    reductions_.close(state_of(leader), leader.box);
    if (writes(leader.mode))
      uses_.push_back(
          {{leader.box, several_ranks, Contact::Kind::write_in_portions}, &state_of(leader)});
  }
  for (std::size_t i = is_at_home ? 1 : 0; i < group.operands.size(); ++i)
    list_uses(group, touches, i, spread);
  before_uses();
  peers_.journal().close_step(Journal::Kind::task, label, elements);
  overlaps_.forget_outputs(group.accesses);

  members_run_on_ = spread.division ? no_rank : every_rank;
  is_expanding_ = true;
  for (const Box3& part : own_portions(spread, range)) {
    try {
      expand(part);
    } catch (...) {
      // The other ranks count on this one's messages, so the group goes on, and fails as a task.
      submit_failing(label, accesses_of_chunk(group, touches, part), members_run_on_);
    }
  }
  is_expanding_ = false;
  after_uses({});
}

}  // namespace hetra::detail
