#include "offload/host_call.hpp"

#include <algorithm>
#include <cmath>

#include <bit>
#include "execution/running.hpp"
#include "ir.hpp"
#include "offload/private_copies.hpp"

namespace hetra::detail {
namespace {

// Enough that a core which is slowed down, or has dearer iterations, is helped by the others.
constexpr Index pieces_for_each_core = 16;
// Pieces of the unit-stride dimension start on whole vectors and cache lines, if they are long.
constexpr Index alignment = 64;

const AccessRecord& access_of(const Plan& plan, std::size_t argument) {
  return plan.accesses[static_cast<std::size_t>(plan.operands[argument].access)];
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

// The number of pieces for a reduction that rounds. It follows from the work alone, so that the
// result is the same on any number of cores.
Index pieces_by_work(const Workload& workload, const Box3& chunk, Index reduced_elements) {
  const Plan& plan = workload.plan();
  // Inner loops and hand-written code may take any time, so they count as slow.
  double operations = 4096;
  if (plan.cpu_is_portable) {
    const auto& nodes = plan.work.portable->nodes;
    const bool has_loop = std::ranges::any_of(
        nodes, [](const ir::Node& node) { return node.op >= ir::Op::loop_while; });
    operations = static_cast<double>(nodes.size()) * (has_loop ? 256 : 1);
  }
  const double work =
      plan.cost ? workload.cost(chunk) : operations * static_cast<double>(chunk.size());
  // More work makes the pieces both more and longer. Their copies have to stay a small part of it.
  const double wanted =
      std::min({std::sqrt(work / 8192),
                std::max(2.0, work / 32 / static_cast<double>(reduced_elements)), 1024.0});
  return static_cast<Index>(std::bit_floor(static_cast<unsigned>(std::max(wanted, 1.0))));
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

void with_private_storage(const Plan& plan, std::span<const RawView> views,
                          FunctionRef<void(std::span<const RawView>)> body) {
  if (!PrivateStorage::is_needed(plan)) return body(views);
  const PrivateStorage storage(plan, views);
  body(storage.views());
  storage.deliver(plan);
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
  const bool rounds = workload.rounds_reductions();
  if ((cores == 1 && !rounds) || workload.plan().form != Form::kernel) return launch;
  launch.shares_loops = workload.shares_loops();

  // Each piece fills and combines its own copy of a reduction, which has to stay a small part.
  Index reduced = 0;
  for (std::size_t i = 0; i < launch.views.size(); ++i) {
    if (workload.is_reduced(i)) reduced += launch.views[i].extent.size();
  }
  Index wanted = pieces_for_each_core * cores;
  if (reduced > 0) {
    wanted = rounds ? pieces_by_work(workload, chunk, reduced)
                    : std::clamp<Index>(chunk.size() / (16 * reduced), cores, wanted);
  }

  const Extent3 extent = chunk.extent();
  int dimension = 0;
  for (int d = 1; d < 3 && extent[dimension] < (rounds ? wanted : Index{4} * cores); ++d) {
    if (extent[d] > extent[dimension]) dimension = d;
  }
  launch.pieces = static_cast<int>(std::min(wanted, extent[dimension]));
  launch.piece = [&workload, chunk, dimension, pieces = launch.pieces](int piece) {
    Box3 box = chunk;
    box.lo[dimension] = piece_start(workload, chunk, dimension, piece, pieces);
    box.hi[dimension] = piece_start(workload, chunk, dimension, piece + 1, pieces);
    return box;
  };
  if (!rounds || reduced == 0 || launch.pieces == 1) return launch;
  launch.run_piece = [&plan = workload.plan(),
                      tree = std::make_shared<PieceTree>(workload.plan(), launch.pieces)](
                         const Launch& own, int piece) {
    PrivateStorage storage(plan, own.views);
    if (const Box3 box = own.piece(piece); !box.empty()) plan.work.bare_cpu(box, storage.views());
    tree->add(piece, std::move(storage));
  };
  return launch;
}

}  // namespace hetra::detail
