#include "launch/host_call.hpp"

#include <algorithm>
#include <memory_resource>

#include "idle_helpers.hpp"
#include "launch/pieces.hpp"
#include "launch/private_copies.hpp"
#include "support/running.hpp"

namespace hetra::detail {
namespace {

// Enough that a core which is slowed down, or has dearer iterations, is helped by the others.
constexpr Index pieces_for_each_core = 16;

// Handing a share to another core and hearing of its end takes about a microsecond.
constexpr double shortest_share_seconds = 1.2e-6;
// Beyond this, queueing costs a few percent at most, and balances the cores better.
constexpr double longest_share_seconds = 150e-6;
constexpr Index most_briefly_reduced = 64;

RawView host_view_of(const Submission& submission, const Operand& operand) {
  if (operand.access < 0) return {.extent = operand.scratch_extent};
  const AccessRecord& access = submission.accesses[static_cast<std::size_t>(operand.access)];
  return state_of(access).host_view(access.box);
}

// A variant may run on the thread that feeds a device, where a wait would never end.
template <class Function>
void forbid_runtime_calls_in(Function& variant, const Core* core) {
  if (!variant) return;
  variant = [core, body = std::move(variant)](const auto&... arguments) {
    const Running running(core, nullptr);
    body(arguments...);
  };
}

// One brief launch. All of it lies on the stack of the thread that runs it.
class BriefRun {
 public:
  BriefRun(const Workload& workload, int threads)
      : submission_(workload.submission()), pieces_(workload, workload.call().range, threads, 1) {
    const std::size_t count = submission_.operands.size();
    const bool reduces = workload.reduced_elements() > 0;
    views_.reserve(count * static_cast<std::size_t>(reduces ? pieces_.count() : 1));
    for (const Operand& operand : submission_.operands)
      views_.push_back(host_view_of(submission_, operand));
    if (!reduces) return;
    stride_ = count;
    for (std::size_t i = count; i < views_.capacity(); ++i) views_.push_back(views_[i - count]);
    for (std::size_t i = 0; i < views_.size(); ++i) {
      if (!workload.is_reduced(i % count)) continue;
      const Extent3 extent = views_[i].extent;
      const std::size_t bytes =
          static_cast<std::size_t>(extent.size()) * workload.call().arguments[i % count].size;
      views_[i] = {arena_.allocate(std::max<std::size_t>(bytes, 1), 64), 0, extent,
                   dense_strides(extent)};
    }
  }

  int pieces() const { return pieces_.count(); }

  void run(int piece) const {
    const auto views = views_of(piece);
    for (std::size_t i = 0; i < stride_; ++i) {
      if (const auto& fill = submission_.operands[i].fill)
        fill(views[i].memory, views[i].extent.size());
    }
    if (const Box3 box = pieces_[piece]; !box.empty()) submission_.call.cpu(box, views);
  }

  // In the order of a PieceTree, so that a sum has the same bits whichever way its launch runs.
  void deliver() const {
    for (std::size_t i = 0; i < stride_; ++i) {
      const auto& combine = submission_.operands[i].combine;
      if (!combine) continue;
      for (int width = 1; width < pieces(); width *= 2) {
        for (int left = 0; left + width < pieces(); left += 2 * width)
          combine(views_of(left)[i].memory, views_of(left + width)[i].memory,
                  views_[i].extent.size());
      }
      combine_copies(submission_, i, static_cast<std::byte*>(views_[i].memory), 1);
    }
  }

 private:
  std::span<const RawView> views_of(int piece) const {
    return {views_.data() + stride_ * static_cast<std::size_t>(piece), submission_.operands.size()};
  }

  const Submission& submission_;
  const Pieces pieces_;
  std::size_t stride_ = 0;  // between the views of two pieces; they share them unless it reduces
  std::array<std::byte, 8192> room_;
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  std::pmr::vector<RawView> views_{&arena_};
};

}  // namespace

std::vector<RawView> host_views(const Submission& submission) {
  std::vector<RawView> views;
  views.reserve(submission.operands.size());
  for (const Operand& operand : submission.operands)
    views.push_back(host_view_of(submission, operand));
  return views;
}

void forbid_runtime_calls(Submission& submission, const Core* core) {
  forbid_runtime_calls_in(submission.call.cuda, core);
  forbid_runtime_calls_in(submission.call.opencl, core);
  if (submission.form != Form::task && !submission.cpu_is_portable)
    forbid_runtime_calls_in(submission.call.cpu, core);
}

void run_on_this_thread(const Workload& workload, const Box3& chunk) {
  const Submission& submission = workload.submission();
  const std::vector<RawView> views = host_views(submission);
  if (!PrivateStorage::is_needed(submission)) return submission.call.cpu(chunk, views);
  const PrivateStorage storage(submission, views);
  submission.call.cpu(chunk, storage.views());
  storage.deliver(submission);
}

Launch cpu_launch(const Workload& workload, const Box3& chunk, int cores) {
  const Submission& submission = workload.submission();
  const Pieces pieces(workload, chunk, cores, pieces_for_each_core);
  Launch launch{&workload.call(), nullptr, chunk, host_views(submission)};
  launch.priority = submission.priority;
  launch.shares_loops = submission.form == Form::kernel && cores > 1 && workload.shares_loops();
  launch.pieces = pieces.count();
  launch.piece = [pieces](int piece) { return pieces[piece]; };
  if (!PrivateStorage::is_needed(submission)) return launch;

  auto tree = workload.rounds_reductions() ? std::make_shared<PieceTree>(submission, launch.pieces)
                                           : nullptr;
  launch.run_piece = [&submission, tree = std::move(tree)](const Launch& own, int piece) {
    PrivateStorage storage(submission, own.views);
    if (const Box3 box = own.piece(piece); !box.empty()) submission.call.cpu(box, storage.views());
    if (tree) return tree->add(piece, std::move(storage));
    storage.deliver(submission);
  };
  return launch;
}

int threads_if_brief(const Workload& workload, int cores) {
  const double seconds = workload.timing() != nullptr ? workload.timing()->cpu_seconds() : -1;
  if (seconds < 0 || workload.reduced_elements() > most_briefly_reduced) return 0;
  const double most = std::min(cores, Workers::most_shares);
  const auto threads = static_cast<int>(std::clamp(seconds / shortest_share_seconds, 1.0, most));
  const Extent3 extent = workload.call().range.extent();
  const bool can_be_cut = std::max({extent[0], extent[1], extent[2]}) >= threads;
  return can_be_cut && seconds <= longest_share_seconds * threads ? threads : 0;
}

void run_briefly(const Workload& workload, Workers& workers, int threads) {
  const LaunchKind& timing = *workload.timing();
  const BriefRun run(workload, threads);
  const int shares = std::min(threads, run.pieces());
  workers.share(shares, [&run, &timing, shares](int share) {
    const bool is_timed = share == 0 && !timing.is_trivial();
    const double start = is_timed ? host_seconds() : 0;
    const int end = run.pieces() * (share + 1) / shares;
    for (int piece = run.pieces() * share / shares; piece < end; ++piece) run.run(piece);
    if (is_timed) timing.note_cpu_seconds((host_seconds() - start) * run.pieces() / end);
  });
  run.deliver();
}

}  // namespace hetra::detail
