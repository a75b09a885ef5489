#include "launch/pieces.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hetra::detail {
namespace {

// Pieces of the unit-stride dimension start on whole vectors and cache lines, if they are long.
constexpr Index alignment = 64;

// Where piece `piece` of `pieces` starts along `dimension`.
Index piece_start(const Workload& workload, const Box3& chunk, int dimension, int piece,
                  int pieces) {
  const Index first = chunk.lo[dimension];
  const Index size = chunk.extent()[dimension];
  if (piece == 0 || piece == pieces) return piece == 0 ? first : first + size;
  Index offset = size / pieces * piece + size % pieces * piece / pieces;
  if (!workload.submission().has_even_cost) {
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
  const Submission& submission = workload.submission();
  // Inner loops and hand-written code may take any time, so they count as slow.
  double operations = 4096;
  if (submission.cpu_is_portable || submission.call.boxes) {
    const auto& nodes = submission.call.portable->nodes;
    const bool has_loop = std::ranges::any_of(
        nodes, [](const ir::Node& node) { return node.op >= ir::Op::loop_while; });
    operations = static_cast<double>(nodes.size()) * (has_loop ? 256 : 1);
  }
  const double call = submission.cost ? workload.cost(chunk)
                                      : operations * static_cast<double>(workload.items(chunk));
  // More work makes the pieces both more and longer. Their copies have to stay a small part of it.
  const double wanted =
      std::min({std::sqrt(call / 8192),
                std::max(2.0, call / 32 / static_cast<double>(reduced_elements)), 1024.0});
  return static_cast<Index>(std::bit_floor(static_cast<unsigned>(std::max(wanted, 1.0))));
}

}  // namespace

Pieces::Pieces(const Workload& workload, const Box3& chunk, int cores, Index for_each_core)
    : workload_(&workload), chunk_(chunk) {
  const bool rounds = workload.rounds_reductions();
  if ((cores == 1 && !rounds) || workload.submission().form != Form::kernel) return;

  // Each piece fills and combines its own copy of a reduction, which has to stay a small part.
  const Index reduced = workload.reduced_elements();
  Index wanted = for_each_core * cores;
  if (reduced > 0) {
    wanted = rounds ? pieces_by_work(workload, chunk, reduced)
                    : std::clamp<Index>(workload.items(chunk) / (16 * reduced), cores, wanted);
  }
  const Extent3 extent = chunk.extent();
  for (int d = 1; d < 3 && extent[dimension_] < (rounds ? wanted : Index{4} * cores); ++d) {
    if (extent[d] > extent[dimension_]) dimension_ = d;
  }
  count_ = static_cast<int>(std::min(wanted, extent[dimension_]));
}

std::vector<Index> Pieces::starts() const {
  std::vector<Index> starts;
  for (int piece = 0; piece <= count_; ++piece)
    starts.push_back(piece_start(*workload_, chunk_, dimension_, piece, count_));
  return starts;
}

Box3 Pieces::operator[](int piece) const {
  Box3 box = chunk_;
  box.lo[dimension_] = piece_start(*workload_, chunk_, dimension_, piece, count_);
  box.hi[dimension_] = piece_start(*workload_, chunk_, dimension_, piece + 1, count_);
  return box;
}

}  // namespace hetra::detail
