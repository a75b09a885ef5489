// The ranks of a job, as the program's thread on one of them sees them. Each call is a step that
// all ranks take alike, and only what concerns this one reaches its graph.
#pragma once

#include <hetra/ownership.hpp>

#include <optional>
#include <string>
#include <vector>

#include "graph/failures.hpp"
#include "ranks/held_views.hpp"
#include "ranks/message_tasks.hpp"
#include "ranks/overlaps.hpp"
#include "ranks/peers.hpp"
#include "ranks/reductions.hpp"

namespace hetra::detail {

class Touches;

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

  // A view on one rank gives the others a view of nothing.
  TaskHandle open_view(SourceLine where, const AccessRecord& access, RankId rank);
  void distribute(const BufferRef& buffer, const Ownership<3>& portions, SourceLine where);
  void drop_copies(const BufferRef& buffer, SourceLine where);
  std::vector<std::string> all_gather(std::string own, SourceLine where);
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
  struct Use {
    enum class Kind : std::uint8_t { read, read_in_portion, write, repeat, reduction };

    const AccessRecord* access = nullptr;
    const Operand* operand = nullptr;
    RankId rank = no_rank;
    Box3 box;
    Kind kind = Kind::read;
    BufferState* written = nullptr;
  };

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
  RankId rank_for(std::span<const AccessRecord> accesses) const;
  RankBoxes divide(const Submission& submission, const Touches& touches, const Label& label) const;
  void list_uses(std::span<AccessRecord> accesses, const Submission* submission, RankId rank);
  void list_uses(const Submission& submission, const Touches& touches, const RankBox& portion,
                 const Box3& grown);
  void require_sendable(std::span<const AccessRecord> accesses, const Label& label) const;
  // Returns whether any input has to be sent.
  bool before_uses();
  TaskHandle after_uses(TaskHandle handle);
  TaskHandle submit_here(const Label& label, Submission&& submission, RankId runs_on);
  TaskHandle submit_portions(const Label& label, Submission&& submission,
                             const RankBoxes& portions);
  TaskHandle elsewhere(RankId runs_on);

  const LocalParts local_;
  Peers peers_;
  MessageTasks messages_;
  Reductions reductions_;
  HeldViews held_;
  Overlaps overlaps_;
  std::uint64_t buffers_ = 0;
  // Held until the next wait, or a rank that ran none of their tasks would forget them sooner.
  std::vector<BufferRef> lent_;
  std::vector<Use> uses_;
};

}  // namespace hetra::detail
