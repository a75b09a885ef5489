#include "workers/chain_finder.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "ir.hpp"
#include "launch/pieces.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t most_chained = 256;
// Each block of a tiling keeps a private copy.
constexpr Index most_reduced_in_chain = 256;

bool conflict(const AccessRecord& a, const AccessRecord& b) {
  return a.buffer == b.buffer && (writes(a.mode) || writes(b.mode)) && overlap(a.box, b.box);
}

// In a body with conditions, g++ fuses other products in a loop's vectors than in its remainder.
bool rounds_by_position(const Call& call) {
  if (!call.portable) return false;
  const auto branches = [](const ir::Node& node) {
    const bool is_extreme = node.op == ir::Op::min || node.op == ir::Op::max;
    return !node.blocks.empty() || node.op == ir::Op::select ||
           (is_extreme && is_floating(node.type));
  };
  const auto is_real_product = [](const ir::Node& node) {
    return node.op == ir::Op::multiply && is_floating(node.type);
  };
  const std::vector<ir::Node>& nodes = call.portable->nodes;
  return std::ranges::any_of(nodes, branches) && std::ranges::any_of(nodes, is_real_product);
}

// A reduction is combined into its buffer only once the whole chain has run. A small launch that
// uses the result, such as the fill for the next step, stays outside and runs then too.
class LateAccesses {
 public:
  bool conflict_with(const Task& task) const {
    return std::ranges::any_of(task.accesses(), [&](const AccessRecord& access) {
      return access.mode != Mode::reduce && std::ranges::any_of(accesses_, [&](const auto* late) {
               return conflict(access, *late);
             });
    });
  }
  void add(const Task& task, bool only_reductions) {
    for (const AccessRecord& access : task.accesses()) {
      if (!only_reductions || access.mode == Mode::reduce) accesses_.push_back(&access);
    }
  }

 private:
  std::vector<const AccessRecord*> accesses_;
};

std::string_view why_it_ends_a_chain(const Task& task, DeviceId cpu, Shortcuts& shortcuts) {
  switch (task.kind) {
    case TaskKind::host:
      return "a task";
    case TaskKind::view:
      return "a host view";
    case TaskKind::message:
      return "a message";
    case TaskKind::marker:
      return task.accesses().empty() ? "" : "a wait";
    case TaskKind::planned:
      return task.claimed ? "a cancelled launch" : why_not_chained(task, cpu, shortcuts);
  }
  return {};
}

// Numbers the buffers in the order of their first use.
class BufferNumbers {
 public:
  std::size_t of(const AccessRecord& access) {
    const auto known = std::ranges::find(buffers_, access.buffer);
    if (known != buffers_.end()) return static_cast<std::size_t>(known - buffers_.begin());
    buffers_.push_back(access.buffer);
    return buffers_.size() - 1;
  }

 private:
  std::vector<const BufferHeader*> buffers_;
};

}  // namespace

std::string_view why_not_chained(const Task& launch, DeviceId cpu, Shortcuts& shortcuts) {
  const Workload& workload = workload_of(launch);
  const Submission& submission = workload.submission();
  if (submission.form == Form::task) return "a task";
  if (submission.form != Form::kernel || workload.timing() == nullptr ||
      !workload.timing()->stencil())
    return "a launch without a portable kernel";
  if (launch.is_ahead() || (workload.eligible() != DeviceSet(cpu) && !shortcuts.has(workload)))
    return "a launch that other devices may run";
  if (launch.commutes || submission.priority != 0 || !submission.has_even_cost)
    return "a launch with commute(), priority() or an uneven cost()";
  if (workload.reduced_elements() > most_reduced_in_chain) return "a large reduction";
  return {};
}

FoundChain find_chain(std::span<Task* const> ready, DeviceId cpu, Shortcuts& shortcuts) {
  // Markers have no place in the program's order, and only stand for their edges.
  const auto comes_later = [](const Task* a, const Task* b) {
    const auto place = [](const Task* task) {
      return task->kind == TaskKind::marker ? std::pair<std::uint64_t, std::uint64_t>()
                                            : std::pair(task->root_sequence, task->sequence);
    };
    return place(a) > place(b);
  };
  std::priority_queue candidates(comes_later, std::vector(ready.begin(), ready.end()));
  std::unordered_map<Task*, int> edges_from_chain;
  LateAccesses late;
  FoundChain found;
  const auto note_end = [&](std::string_view why) {
    if (found.end.empty()) found.end = why;
  };
  for (std::size_t steps = 0; !candidates.empty(); ++steps) {
    if (found.launches.size() == most_chained || steps == 4 * most_chained)
      return {std::move(found.launches), "the limit on its length"};
    Task& task = *candidates.top();
    candidates.pop();
    if (const std::string_view why = why_it_ends_a_chain(task, cpu, shortcuts); !why.empty()) {
      note_end(why);
      // Another rank is waiting for a message, so no more is put in front of one.
      if (task.kind == TaskKind::message) break;
      continue;
    }
    if (task.kind == TaskKind::planned) {
      const bool is_late = late.conflict_with(task);
      if (is_late && !workload_of(task).timing()->is_trivial()) {
        note_end("a launch that reads a reduction");
        continue;
      }
      late.add(task, !is_late);
      if (!is_late) found.launches.push_back(&task);
      if (task.is_awaited()) return {std::move(found.launches), "a wait for its future"};
    }
    for (const TaskRef& successor : task.copy_successors()) {
      const auto edges = edges_from_chain.try_emplace(successor.task).first;
      if (++edges->second != successor.task->pending.load(std::memory_order_acquire)) continue;
      edges_from_chain.erase(edges);
      candidates.push(successor.task);
    }
  }
  note_end(edges_from_chain.empty() ? "the last launch submitted so far"
                                    : "a launch that waits for something else");
  return found;
}

std::vector<Need> needs_of_chain(std::span<Task* const> launches) {
  std::vector<Need> needs;
  for (const Task* launch : launches) {
    for (const AccessRecord& access : launch->accesses()) {
      if (access.mode == Mode::reduce || !state_of(access).on_devices) continue;
      auto need = std::ranges::find_if(needs, [&](const Need& other) {
        return other.buffer == &state_of(access) && other.box == access.box;
      });
      if (need == needs.end()) need = needs.insert(need, need_of(access));
      // Outputs are fetched too, since a failure may keep a launch from overwriting them.
      need->reads = {access.box};
      if (writes(access.mode)) need->writes = {access.box};
    }
  }
  return needs;
}

Chain describe_chain(std::span<Task* const> launches) {
  Chain chain;
  BufferNumbers numbers;
  for (const Task* task : launches) {
    const Workload& workload = workload_of(*task);
    ChainLaunch& launch = chain.launches.emplace_back(
        ChainLaunch{workload.call().range, workload.call().rank, *workload.timing()->stencil()});
    for (StencilAccess& access : launch.accesses) {
      const AccessRecord& view = *workload.access_of(access.array);
      access.array = numbers.of(view);
      if (access.array == chain.element_sizes.size())
        chain.element_sizes.push_back(state_of(view).element_size);
      access.box = shifted(access.box, view.box.lo);
      access.offsets = shifted(access.offsets, view.box.lo);
    }
    launch.keeps_rows = rounds_by_position(workload.call());
    if (!workload.rounds_reductions()) continue;
    const Pieces pieces = Pieces::of_sum(workload);
    launch.piece_dimension = pieces.dimension();
    launch.piece_starts = pieces.starts();
  }
  return chain;
}

std::vector<Index> key_of_chain(std::span<Task* const> launches) {
  std::vector<Index> key;
  BufferNumbers numbers;
  for (const Task* task : launches) {
    const Workload& workload = workload_of(*task);
    key.push_back(workload.timing()->serial());
    key.push_back(workload.rounds_reductions() ? Pieces::of_sum(workload).count() : 0);
    for (const AccessRecord& access : task->accesses()) {
      key.insert(key.end(), {static_cast<Index>(numbers.of(access)), access.box.lo[0],
                             access.box.lo[1], access.box.lo[2]});
    }
  }
  return key;
}

}  // namespace hetra::detail
