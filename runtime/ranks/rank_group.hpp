// The ranks of a job, as the program's thread on one of them sees them. Each call is a step that
// all ranks take alike, and only what concerns this one reaches its graph.
#pragma once

#include <hetra/ownership.hpp>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "function_ref.hpp"
#include "graph/failures.hpp"
#include "ranks/contacts.hpp"
#include "ranks/held_views.hpp"
#include "ranks/interior.hpp"
#include "ranks/message_tasks.hpp"
#include "ranks/overlaps.hpp"
#include "ranks/peers.hpp"
#include "ranks/reductions.hpp"

namespace hetra::detail {

class RankGroup {
 public:
  RankGroup(const LocalParts& local, Transport& transport, std::optional<Index> halos,
            std::function<void()> prepare_thread);

  int rank() const { return peers_.rank(); }
  int ranks() const { return peers_.ranks(); }
  Peers& peers() { return peers_; }
  HeldViews& held_views() { return held_; }
  MessageTasks& messages() { return messages_; }
  const Overlaps& overlaps() const { return overlaps_; }

  // In rank_group_tasks.cpp. Both have been validated, and have no parent.
  TaskHandle submit(Task& draft);
  TaskHandle submit(const Label& label, Submission&& submission);
  // In rank_group_launches.cpp. Calls `expand` for each of this rank's parts of the first access.
  void submit_group(const Label& label, Submission& group, const Touches& touches,
                    FunctionRef<void(const Box3&)> expand);
  // For what that submits, which no other rank hears of.
  TaskHandle submit_member(Task& draft);
  TaskHandle submit_member(const Label& label, Submission&& submission);

  // For work on private buffers, which is no step.
  TaskHandle submit_own(Task& draft);
  TaskHandle submit_own(const Label& label, Submission&& submission);
  void exchange(std::span<const RankAndBuffer> sends, std::span<const RankAndBuffer> receives,
                SourceLine where);

  // A view on one rank gives the others a view of nothing.
  TaskHandle open_view(SourceLine where, const AccessRecord& access, RankId rank);
  void distribute(const BufferRef& buffer, const SharedPartition& portions, SourceLine where);
  void drop_copies(const BufferRef& buffer, SourceLine where);
  // Takes the step of a call that passes values among all ranks, which the peers then do.
  Peers& collective(std::string_view name, SourceLine where);
  // Makes the outcome of a task that has ended, or ran elsewhere, that of all ranks.
  void share_outcome(Task& task, std::span<std::byte> result);
  // For an exception that may free this wrapped memory: starts the messages that wait() would send
  // into it. If there are any, ranks that have no such exception are out of step afterwards.
  void bring_home(std::span<const BufferRef> wrapped);
  void wait();
  // For ~Runtime: a wait that throws nothing, and returns this rank's failures.
  std::vector<std::shared_ptr<Failure>> finish();

 private:
  // What a task, or a portion of a launch, does to a buffer that the ranks share.
  struct Use : Contact {
    BufferState* buffer = nullptr;
    // Only for a reduction.
    const AccessRecord* access = nullptr;
    const Operand* operand = nullptr;
  };
  // Where a launch or a group runs.
  struct Spread {
    SharedDivision division;  // null if it stays whole
    RankId runs_on = every_rank;
    Index overlap = 0;
  };

  void require_program_thread(const Label& label);
  void begin_step(const Label& label);
  void call(std::string_view name, SourceLine where, const BufferRef& buffer = {},
            Mode mode = Mode::in);
  // Null for what each rank keeps to itself.
  Directory* directory_of(BufferState& buffer);
  void read(BufferState& buffer, const Box3& box, RankId rank);
  void write(BufferState& buffer, const Box3& box, RankId rank);
  void release_foreign_pages(BufferState& buffer, const Box3& box);
  void hand_back();
  void hand_back(BufferState& buffer);
  void hand_back_after(std::uint64_t step);
  void agree_on(const std::shared_ptr<Cause>& own);

  Index note_accesses(std::span<const AccessRecord> accesses);
  bool runs_here(RankId runs_on) const { return runs_on == every_rank || runs_on == rank(); }
  void list_uses(std::span<AccessRecord> accesses, const Submission* submission, RankId rank);
  void require_sendable(std::span<const AccessRecord> accesses, const Label& label) const;
  void before_uses();
  TaskHandle after_uses(TaskHandle handle);
  void keep_pace();
  TaskHandle submit_here(const Label& label, Submission&& submission, RankId runs_on);
  // A task that throws the exception which is being handled.
  TaskHandle submit_failing(const Label& label, std::vector<AccessRecord> accesses, RankId runs_on);
  TaskHandle elsewhere(RankId runs_on);

  TaskHandle launch(const Label& label, Submission&& submission);
  Index begin_launch(const Label& label, const Submission& submission);
  SharedDivision divide(const Submission& submission, const Touches& touches, const Label& label);
  Spread spread_of(Submission& submission, SharedDivision division, RankId otherwise);
  void list_uses(const Submission& submission, const Touches& touches, std::size_t argument,
                 const Spread& spread);
  void list_reducers(const AccessRecord& access, const Operand& operand, const Spread& spread);
  bool is_read_by_most(const Touches& touches, std::size_t argument,
                       const Division& division) const;
  std::vector<Box3> own_portions(const Spread& spread, const Box3& range) const;
  TaskHandle submit_portions(const Label& label, Submission&& submission, std::span<const Box3> own,
                             RankId runs_on);

  const LocalParts local_;
  Peers peers_;
  MessageTasks messages_;
  Reductions reductions_;
  HeldViews held_;
  Overlaps overlaps_;
  std::uint64_t buffers_ = 0;
  // Held until the next wait, or a rank that ran none of their tasks would forget them sooner.
  std::vector<BufferRef> lent_;
  // Of the current step.
  std::vector<Use> uses_;
  std::vector<Arriving> arriving_;
  RankId members_run_on_ = no_rank;
  bool is_expanding_ = false;  // a group
  // The plans of recent launches, by a digest of what each depends on.
  std::unordered_map<std::uint64_t, SharedDivision> divisions_;
  std::unordered_map<std::uint64_t, Contacts> contacts_;
};

}  // namespace hetra::detail
