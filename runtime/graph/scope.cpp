#include "graph/scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/box_map.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

// A buffer's accesses by tasks without a parent.
struct RootHistory : Attachment, AccessHistory {
  static constexpr Layer layer = Layer::graph;
  using AccessHistory::AccessHistory;
};

bool made_by(Task& parent, const BufferState& buffer) {
  if (buffer.creator == parent.id()) return true;
  const auto& wrapped = scope_of(parent).wrapped_again;
  return std::ranges::find(wrapped, buffer.id) != wrapped.end();
}

bool permits(const AccessRecord& held, const AccessRecord& wanted) {
  if (held.buffer != wanted.buffer) return false;
  if (held.mode == Mode::in) return wanted.mode == Mode::in;
  if (held.mode == Mode::reduce) return wanted.operation == held.operation;
  return true;
}

bool covered(const Task& parent, const AccessRecord& wanted) {
  for (const AccessRecord& held : parent.accesses()) {
    if (permits(held, wanted) && contains(held.box, wanted.box)) return true;
  }
  BoxMap<bool> permitted(state_of(wanted).extent);
  for (const AccessRecord& held : parent.accesses()) {
    if (permits(held, wanted)) permitted.assign(held.box, true);
  }
  bool all = true;
  permitted.visit(wanted.box, [&](const Box3& /*piece*/, bool is) { all = all && is; });
  return all;
}

std::string_view verb(Mode mode) {
  if (mode == Mode::in) return "reads";
  return mode == Mode::reduce ? "reduces into" : "writes";
}

void link_access(Task& task, const AccessRecord& access, Linker& linker) {
  BufferState& buffer = state_of(access);
  if (buffer.first_user.load(std::memory_order_relaxed) == 0) buffer.first_user = task.id();
  if (access.mode == Mode::reduce) {
    buffer.is_reduced.store(true, std::memory_order_relaxed);
  } else if (writes(access.mode) && buffer.is_reduced.load(std::memory_order_relaxed)) {
    task.replaces_sums = true;
  }
  if (task.parent == nullptr)
    return buffer.attach<RootHistory>(buffer.extent).add(access, task.ref(), linker);

  Scope& scope = *task.parent->scope;
  const auto [entry, is_new] = scope.histories.try_emplace(buffer.id, buffer.extent);
  if (is_new && !buffer.owned() && made_by(*task.parent, buffer)) {
    scope.borrowed.push_back(buffer.new_reference());
  }
  entry->second.add(access, task.ref(), linker);
  for (const Scope::Gate& gate : scope.gates) {
    if (gate.access->buffer == access.buffer && overlap(gate.access->box, access.box)) {
      linker.depend_on(gate.marker);
    }
  }
}

// The gate counts as a child, so the task cannot end before its predecessors have.
void link_weak_access(Task& task, const AccessRecord& access, const Linker& linker) {
  Scope& scope = scope_of(task);
  Linker gate = linker.make_marker();
  gate.task().parent = &task;
  if (Tracer* tracer = linker.tracer()) tracer->record(traced::Join{gate.task().id(), task.id()});
  link_access(task, access, gate);
  // Where two weak accesses overlap, the first one's gate has taken the edges of both.
  for (const Scope::Gate& other : scope.gates) {
    if (other.access->buffer == access.buffer && overlap(other.access->box, access.box)) {
      gate.depend_on(other.marker);
    }
  }
  scope.live.fetch_add(1);
  const TaskRef marker = gate.seal_marker();
  if (marker.task == nullptr) scope.live.fetch_sub(1);
  if (marker.id != 0) scope.gates.push_back({&access, marker});
}

}  // namespace

void require_within_parent(const Label& child, std::span<const AccessRecord> accesses,
                           Task& parent) {
  for (const AccessRecord& access : accesses) {
    const BufferState& buffer = state_of(access);
    if (buffer.creator == parent.id() || covered(parent, access)) continue;
    const bool declared = std::ranges::any_of(
        parent.accesses(), [&](const AccessRecord& held) { return held.buffer == access.buffer; });
    if (!declared && made_by(parent, buffer)) continue;
    misuse(child, fmt::format("it {} {} of {}, which the accesses of its parent, {}, do not "
                              "allow",
                              verb(access.mode), describe(access.box, buffer.rank),
                              describe(buffer), describe(parent.label)));
  }
}

Linker link(Task& task, int core, Tracer* tracer) {
  const auto accesses = task.accesses();
  const bool has_weak = std::ranges::any_of(accesses, &AccessRecord::weak);
  Linker linker(task, core, tracer);
  if (task.kind == TaskKind::view) ++task.pool->host_views;
  if (tracer != nullptr && task.is_join()) tracer->record(traced::Join{task.id()});
  for (AccessRecord& access : accesses) {
    // Holding a token while a gate is shut could block the very task that would open it.
    if (has_weak && access.mode == Mode::commute) access.mode = Mode::inout;
    if (!access.weak) link_access(task, access, linker);
  }
  if (has_weak) {
    for (const AccessRecord& access : accesses) {
      if (access.weak) link_weak_access(task, access, linker);
    }
  }
  if (tracer != nullptr && !task.is_join()) {
    tracer->submit(task.id(), task.parent != nullptr ? task.parent->id() : 0, task.label.name);
  }
  return linker;
}

}  // namespace hetra::detail
