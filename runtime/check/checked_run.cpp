#include "check/checked_run.hpp"

#include <fmt/core.h>

#include <deque>
#include <optional>

#include "check/access_checker.hpp"
#include "check/overwrites.hpp"
#include "check/watched_inputs.hpp"
#include "graph/scope.hpp"
#include "launch/host_call.hpp"
#include "launch/private_copies.hpp"
#include "support/box_map.hpp"
#include "support/checked_indices.hpp"
#include "support/running.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

// Which elements of an owned buffer have been written. The buffer's mutex guards it.
struct Written : Attachment, BoxMap<bool> {
  static constexpr Layer layer = Layer::check;
  explicit Written(const BufferState& buffer)
      : BoxMap(buffer.extent, buffer.first_user == BufferState::prefilled) {}
};

// Wrapped memory counts as written by the program.
std::vector<Box3> unwritten_in(const AccessRecord& access, const std::vector<Box3>& boxes) {
  std::vector<Box3> unwritten;
  BufferState& buffer = state_of(access);
  if (!buffer.owned()) return unwritten;
  const Extent3& corner = access.box.lo;
  const std::scoped_lock lock(buffer.mutex);
  for (const Box3& box : boxes) {
    buffer.attach<Written>(buffer).visit(
        shifted(box, corner), [&](const Box3& piece, bool written) {
          if (!written) unwritten.push_back(shifted(piece, {-corner[0], -corner[1], -corner[2]}));
        });
  }
  return unwritten;
}

void mark_written(const AccessRecord& access, const std::vector<Box3>& boxes) {
  BufferState& buffer = state_of(access);
  if (!buffer.owned() || boxes.empty()) return;
  const std::scoped_lock lock(buffer.mutex);
  for (const Box3& box : boxes)
    buffer.attach<Written>(buffer).assign(shifted(box, access.box.lo), true);
}

Index size_of(const std::vector<Box3>& boxes) {
  Index size = 0;
  for (const Box3& box : boxes) size += box.size();
  return size;
}

// This much can be said without watching the body: whatever it reads there is undefined.
void require_some_written(const Label& label, const AccessRecord& access,
                          const std::vector<Box3>& reads, const std::vector<Box3>& unwritten) {
  const bool all_read = access.mode == Mode::reduce;
  if (unwritten.empty() || (!all_read && access.mode != Mode::in)) return;
  if (!all_read && size_of(unwritten) < size_of(reads)) return;
  const BufferState& buffer = state_of(access);
  misuse(label, fmt::format("it reads {} of {}, which was never written",
                            describe(shifted(unwritten.front(), access.box.lo), buffer.rank),
                            describe(buffer)));
}

// A portable body is checked an iteration at a time, and a hand-written one in a few chunks.
template <class Visit>
void for_each_chunk(const Workload& workload, const Visit& visit) {
  const Box3& range = workload.call().range;
  if (workload.submission().cpu_is_portable) {
    for (Index i = range.lo[0]; i < range.hi[0]; ++i) {
      for (Index j = range.lo[1]; j < range.hi[1]; ++j) {
        for (Index k = range.lo[2]; k < range.hi[2]; ++k)
          visit(Box3{{i, j, k}, {i + 1, j + 1, k + 1}});
      }
    }
    return;
  }
  const Launch launch = cpu_launch(workload, range, 2);
  for (int piece = 0; piece < launch.pieces; ++piece) {
    const Box3 chunk = launch.pieces == 1 ? range : launch.piece(piece);
    if (!chunk.empty()) visit(chunk);
  }
}

// For each argument that promises to overwrite, what it has to write. One that overlaps another
// argument is left out, since that may read the old values.
std::vector<std::pair<const AccessRecord*, std::vector<Box3>>> promises_of(
    const Workload& workload) {
  std::vector<std::pair<const AccessRecord*, std::vector<Box3>>> promises;
  for (std::size_t i = 0; i < workload.call().arguments.size(); ++i) {
    const AccessRecord* access = workload.access_of(i);
    if (access == nullptr || access->mode != Mode::overwrite) continue;
    const bool is_alone =
        std::ranges::none_of(workload.submission().accesses, [&](const AccessRecord& other) {
          return &other != access && other.buffer == access->buffer &&
                 overlap(other.box, access->box);
        });
    if (is_alone) promises.emplace_back(access, workload.touch(i, workload.call().range).writes);
  }
  return promises;
}

}  // namespace

std::vector<std::vector<Box3>> note_start(const Workload& workload) {
  std::vector<std::vector<Box3>> unwritten(workload.call().arguments.size());
  std::vector<Touch> touches(unwritten.size());
  for (std::size_t i = 0; i < unwritten.size(); ++i) {
    const AccessRecord* access = workload.access_of(i);
    if (access == nullptr) continue;
    touches[i] = workload.touch(i, workload.call().range);
    unwritten[i] = unwritten_in(*access, touches[i].reads);
    require_some_written(workload.label(), *access, touches[i].reads, unwritten[i]);
  }
  // Now and not at its end, since its children start before that.
  for (std::size_t i = 0; i < unwritten.size(); ++i) {
    if (const AccessRecord* access = workload.access_of(i))
      mark_written(*access, touches[i].writes);
  }
  return unwritten;
}

void note_host_view(const Label& label, const AccessRecord& access) {
  if (access.box.empty()) return;
  const std::vector<Box3> view{{{0, 0, 0}, access.box.extent()}};
  require_some_written(label, access, view, unwritten_in(access, view));
  if (writes(access.mode)) mark_written(access, view);
}

void run_checked(const Workload& workload, const Core* core) {
  const Submission& submission = workload.submission();
  auto unwritten = note_start(workload);
  std::optional<Running> kernel;
  if (submission.form != Form::task) kernel.emplace(core, nullptr);
  // A task or a variant may call run_here(), whose code counts on there being no checks.
  std::optional<CheckedIndices> indices;
  if (submission.cpu_is_portable) indices.emplace();

  const WatchedInputs inputs(workload);
  const auto promises = promises_of(workload);
  for (const auto& [access, boxes] : promises) write_pattern(*access, boxes);
  const PrivateStorage storage(submission, host_views(submission));
  std::vector<RawView> views(storage.views().begin(), storage.views().end());
  std::deque<AccessChecker> checkers;
  // Delivering the reductions after this many iterations keeps their sums accurate.
  Index period = 32;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (submission.call.arguments[i].kind == ArgumentKind::scalar) continue;
    views[i].source = &checkers.emplace_back(workload, i, views[i], std::move(unwritten[i]));
    if (!submission.cpu_is_portable) checkers.back().watch_memory();
    if (workload.is_reduced(i)) period += views[i].extent.size();
  }
  Index chunks = 0;
  for_each_chunk(workload, [&](const Box3& chunk) {
    for (AccessChecker& checker : checkers) checker.begin_chunk(chunk);
    submission.checked(chunk, views);
    for (AccessChecker& checker : checkers) checker.end_chunk();
    if (++chunks % period != 0) return;
    storage.deliver(submission);
    storage.reset(submission);
  });
  inputs.require_unchanged();
  storage.deliver(submission);
  // Children that are still to run may write the rest.
  const Task* task = Running::in(core)->task();
  if (task != nullptr && task->scope != nullptr && task->scope->submitted > 0) return;
  for (const auto& [access, boxes] : promises)
    require_pattern_gone(workload.label(), *access, boxes);
}

}  // namespace hetra::detail
