#include "tiling.hpp"

namespace hetra::dense {
namespace {

constexpr Index tasks_for_each_lane = 3;
// Three operands of the running task, and as many again on their way.
constexpr Index pieces_on_device = 6;

Index ceiling_of(Index total, Index each) { return (total + each - 1) / each; }

}  // namespace

Index room_on(const DeviceInfo& device, const Problem& problem) {
  return static_cast<Index>(device.budget / element_bytes(problem));
}

// Tall pieces are the fastest, so columns are cut only to occupy every lane, or to fit a device.
Tiling::Tiling(const Problem& problem, Blocks blocks, std::span<const DeviceInfo> devices)
    : rows(problem.rows), cols(problem.cols), outer(blocks.outer), inner(blocks.inner) {
  Index gpus = 0;
  Index tiles = std::max<Index>(1, ceiling_of(rows, outer));
  Index most_tiles = tiles;
  for (const DeviceInfo& device : devices) {
    if (device.kind == DeviceKind::cpu) {
      cores = device.compute_units;
    } else {
      gpus += device.runs_on_host ? 0 : 1;
      most_tiles =
          std::min(most_tiles, room_on(device, problem) / pieces_on_device / outer / outer);
    }
  }
  // Exchanging rows takes a whole column, which pieces on several GPUs would have to gather.
  const Index lanes = gpus == 0 ? cores : problem.routine == Routine::cholesky ? gpus : 0;
  const Index columns = std::max<Index>(1, ceiling_of(cols, outer));
  tiles = ceiling_of(tiles, std::max<Index>(1, ceiling_of(tasks_for_each_lane * lanes, columns)));
  height = outer * std::max<Index>(1, std::min(tiles, most_tiles));
}

}  // namespace hetra::dense
