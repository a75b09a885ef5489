#include "workers/chain_run.hpp"

#include <algorithm>

#include "launch/host_call.hpp"
#include "launch/pieces.hpp"
#include "launch/tracing.hpp"
#include "workers/chain_finder.hpp"

namespace hetra::detail {
namespace {

bool reads_what_it_writes(const Submission& reader, const Submission& writer) {
  return std::ranges::any_of(reader.accesses, [&](const AccessRecord& read) {
    return reads(read.mode) && std::ranges::any_of(writer.accesses, [&](const AccessRecord& write) {
             return writes(write.mode) && write.buffer == read.buffer &&
                    overlap(write.box, read.box);
           });
  });
}

}  // namespace

ChainRun::ChainRun(std::span<Task* const> tasks, std::shared_ptr<const Tiling> tiling,
                   DeviceTable& devices, const Workers& workers, Tracer* tracer)
    : tiling_(std::move(tiling)), devices_(devices), workers_(workers), tracer_(tracer) {
  for (const Task* task : tasks) {
    const Workload& workload = workload_of(*task);
    Member& member = members_.emplace_back();
    member.workload = &workload;
    member.views = host_views(workload.submission());
    member.reduces = PrivateStorage::is_needed(workload.submission());
    if (!workload.rounds_reductions()) continue;
    const Pieces pieces = Pieces::of_sum(workload);
    member.piece_dimension = pieces.dimension();
    member.piece_starts = pieces.starts();
    member.results.resize(static_cast<std::size_t>(pieces.count()));
  }
}

void ChainRun::start(std::function<void()> ended) {
  ended_ = std::move(ended);
  run_phase(0);
}

void ChainRun::run_phase(std::size_t phase) {
  if (phase == tiling_->phases()) return std::exchange(ended_, nullptr)();
  Launch launch;
  launch.pieces = static_cast<int>(tiling_->blocks(phase));
  launch.run_piece = [this, phase](const Launch& /*own*/, int block) {
    run_block(phase, static_cast<std::size_t>(block));
  };
  devices_[devices_.cpu()].launch(
      std::move(launch), {}, [self = shared_from_this(), phase](const Outcome& outcome) {
        // Only running out of memory gets here, and then it is unknown what has run.
        for (std::size_t l = 0; outcome.error && l < self->members_.size(); ++l)
          self->stop(l, outcome.error);
        self->run_phase(phase + 1);
      });
}

void ChainRun::run_block(std::size_t phase, std::size_t block) {
  struct Share {
    PrivateStorage result;
    double seconds = 0;
    Box3 hull;
  };
  std::vector<Share> shares(members_.size());
  double start = tracer_ != nullptr ? host_seconds() : 0;
  double last = start;
  tiling_->run(phase, block, [&](std::size_t launch, const Box3& box) {
    if (launch >= members_.size() || members_[launch].is_stopped) return;
    Share& share = shares[launch];
    try {
      run_part(members_[launch], box, share.result);
    } catch (...) {
      stop(launch, std::current_exception());
    }
    if (tracer_ == nullptr) return;
    const double before = std::exchange(last, host_seconds());
    share.seconds += last - before;
    share.hull = hull(share.hull, box);
  });

  for (std::size_t l = 0; l < members_.size(); ++l) {
    Share& share = shares[l];
    if (!share.result.views().empty()) {
      const std::scoped_lock lock(mutex_);
      members_[l].results.push_back(std::move(share.result));
    }
    // A slice for every tile would swamp the trace, so each launch gets one for its sum of them.
    if (share.hull.empty()) continue;
    tracer_->record(traced_chunk(*members_[l].workload, devices_.cpu(), share.hull)
                        .during(start, start + share.seconds, workers_.current_core()));
    start += share.seconds;
  }
}

void ChainRun::run_part(Member& member, const Box3& box, PrivateStorage& of_block) {
  const Submission& submission = member.workload->submission();
  if (!member.reduces) return submission.call.cpu(box, member.views);
  if (member.piece_starts.empty()) {
    if (of_block.views().empty()) of_block = PrivateStorage(submission, member.views);
    return submission.call.cpu(box, of_block.views());
  }
  const std::vector<Index>& starts = member.piece_starts;
  const int d = member.piece_dimension;
  for (auto start = std::ranges::lower_bound(starts, box.lo[d]); *start < box.hi[d]; ++start) {
    Box3 piece = box;
    piece.lo[d] = start[0];
    piece.hi[d] = start[1];
    PrivateStorage& result = member.results[static_cast<std::size_t>(start - starts.begin())];
    result = PrivateStorage(submission, member.views);
    if (!piece.empty()) submission.call.cpu(piece, result.views());
  }
}

// The launches that read its output would have been skipped, and must not index with rubbish.
void ChainRun::stop(std::size_t launch, const std::exception_ptr& error) {
  const std::scoped_lock lock(mutex_);
  if (members_[launch].is_stopped) return;
  std::vector<const Submission*> stopped;
  for (std::size_t l = launch; l < members_.size(); ++l) {
    Member& member = members_[l];
    const Submission& submission = member.workload->submission();
    if (l > launch && std::ranges::none_of(stopped, [&](const Submission* writer) {
          return reads_what_it_writes(submission, *writer);
        }))
      continue;
    stopped.push_back(&submission);
    if (!member.is_stopped.exchange(true)) member.error = error;
  }
}

void ChainRun::finish(std::size_t launch) {
  Member& member = members_[launch];
  if (member.error) std::rethrow_exception(member.error);
  const Workload& workload = *member.workload;
  devices_.count_chunk(devices_.cpu(), workload.cost(workload.call().range));
  if (member.piece_starts.empty()) {
    for (const PrivateStorage& result : member.results) result.deliver(workload.submission());
    return;
  }
  PieceTree tree(workload.submission(), static_cast<int>(member.results.size()));
  for (int piece = 0; PrivateStorage & result : member.results)
    tree.add(piece++, std::move(result));
}

}  // namespace hetra::detail
