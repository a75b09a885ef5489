#include "offload/host_call.hpp"

#include <algorithm>
#include <cmath>

#include "execution/running.hpp"

namespace hetra::detail {
namespace {

// Enough that a core which is slowed down, or has dearer iterations, is helped by the others.
constexpr Index pieces_for_each_core = 16;
// Pieces of the unit-stride dimension start on whole vectors and cache lines, if they are long.
constexpr Index alignment = 64;

const AccessRecord& access_of(const Plan& plan, std::size_t argument) {
  return plan.accesses[static_cast<std::size_t>(plan.operands[argument].access)];
}

bool is_private(const Plan& plan, std::size_t argument) {
  const ArgumentKind kind = plan.work.arguments[argument].kind;
  return kind == ArgumentKind::reduced ||
         (kind == ArgumentKind::view && plan.operands[argument].access < 0);
}

// Where piece `piece` of `pieces` starts along `dimension`.
Index piece_start(const Workload& workload, const Box3& chunk, int dimension, int piece,
                  int pieces) {
  const Index first = chunk.lo[dimension];
  const Index size = chunk.extent()[dimension];
  if (piece == 0 || piece == pieces) return piece == 0 ? first : first + size;
  Index offset = size / pieces * piece + size % pieces * piece / pieces;
  if (workload.plan().cost) {
    const double wanted = workload.cost(chunk) * piece / pieces;
    Box3 before = chunk;
    offset = 0;
    for (Index high = size; offset < high;) {
      const Index middle = offset + (high - offset) / 2;
      before.hi[dimension] = first + middle;
      if (workload.cost(before) < wanted) {
        offset = middle + 1;
      } else {
        high = middle;
      }
    }
  }
  const bool aligned = dimension == 2 && size >= 16 * alignment * pieces;
  return first + (aligned ? offset / alignment * alignment : offset);
}

// A variant may run on the thread that feeds a device, where a wait would never end.
template <class Function>
void forbid_runtime_calls(Function& variant, const Core* core) {
  if (!variant) return;
  variant = [core, body = std::move(variant)](const auto&... arguments) {
    const Running running(core, nullptr);
    body(arguments...);
  };
}

}  // namespace

std::vector<RawView> host_views(const Plan& plan) {
  std::vector<RawView> views(plan.operands.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (plan.operands[i].access < 0) {
      views[i].extent = plan.operands[i].scratch_extent;
    } else {
      views[i] = state_of(access_of(plan, i)).host_view(access_of(plan, i).box);
    }
  }
  return views;
}

void combine_copies(const Plan& plan, std::size_t argument, const void* copies, Index count) {
  const AccessRecord& access = access_of(plan, argument);
  BufferState& buffer = state_of(access);
  const std::scoped_lock lock(buffer.mutex);
  plan.operands[argument].combine(buffer.host_view(access.box), copies, count);
}

void with_private_storage(const Plan& plan, std::span<const RawView> views,
                          FunctionRef<void(std::span<const RawView>)> body) {
  std::vector<RawView> own_views;
  std::vector<HostMemory> storage;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!is_private(plan, i)) continue;
    if (own_views.empty()) own_views.assign(views.begin(), views.end());
    RawView& view = own_views[i];
    const Index count = view.extent.size();
    const std::size_t bytes = static_cast<std::size_t>(count) * plan.work.arguments[i].size;
    view.memory = storage.emplace_back(allocate_host_memory(bytes)).get();
    view.offset = 0;
    view.strides = dense_strides(view.extent);
    if (plan.operands[i].fill) plan.operands[i].fill(view.memory, count);
  }
  body(own_views.empty() ? views : own_views);
  for (std::size_t i = 0; i < own_views.size(); ++i) {
    if (plan.operands[i].combine) combine_copies(plan, i, own_views[i].memory, 1);
  }
}

void make_self_contained(Plan& plan, const Core* core) {
  forbid_runtime_calls(plan.work.cuda, core);
  forbid_runtime_calls(plan.work.opencl, core);
  if (!plan.work.cpu) return;
  plan.work.bare_cpu = std::move(plan.work.cpu);
  if (plan.form != Form::task) forbid_runtime_calls(plan.work.bare_cpu, core);
  plan.work.cpu = [&plan](const Box3& chunk, std::span<const RawView> views) {
    with_private_storage(plan, views,
                         [&](std::span<const RawView> own) { plan.work.bare_cpu(chunk, own); });
  };
}

Launch cpu_launch(const Workload& workload, const Box3& chunk, int cores) {
  Launch launch{&workload.work(), nullptr, chunk, host_views(workload.plan())};
  launch.priority = workload.plan().priority;
  if (cores == 1 || workload.plan().form != Form::kernel) return launch;
  launch.shares_loops = workload.shares_loops();

  // Each piece fills and combines its own copy of a reduction, which has to stay a small part.
  Index reduced = 0;
  for (std::size_t i = 0; i < launch.views.size(); ++i) {
    if (workload.is_reduced(i)) reduced += launch.views[i].extent.size();
  }
  Index wanted = pieces_for_each_core * cores;
  if (reduced > 0) wanted = std::clamp<Index>(chunk.size() / (16 * reduced), cores, wanted);

  const Extent3 extent = chunk.extent();
  int dimension = 0;
  for (int d = 1; d < 3 && extent[dimension] < Index{4} * cores; ++d) {
    if (extent[d] > extent[dimension]) dimension = d;
  }
  launch.pieces = static_cast<int>(std::min(wanted, extent[dimension]));
  launch.piece = [&workload, chunk, dimension, pieces = launch.pieces](int piece) {
    Box3 box = chunk;
    box.lo[dimension] = piece_start(workload, chunk, dimension, piece, pieces);
    box.hi[dimension] = piece_start(workload, chunk, dimension, piece + 1, pieces);
    return box;
  };
  return launch;
}

}  // namespace hetra::detail
