// One step of a loop, reduced to what matters for sharing the loop among devices. It outlives its
// launch, so that the recent steps can stand for those to come.
//
// Buffers are cut into bands of rows. A row is a slice along the slowest dimension that is long
// enough to cut, so a plane of a 3-D grid and an element of a vector are rows too.
#pragma once

#include <hetra/detail/box3.hpp>
#include <hetra/policy.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/family.hpp"

namespace hetra::detail {

struct LoopAccess {
  // Whether a part of the launch keeps to its own band of the buffer, but for a halo.
  bool is_local() const { return std::isfinite(halo); }
  bool reads_halo() const { return reads && is_local() && halo > 0; }

  std::uint64_t buffer = 0;
  bool reads = false;
  bool writes = false;
  bool reduces = false;
  bool is_wrapped = false;  // and writable, so that wait() hands it back
  bool is_new = false;      // no step has used the buffer before
  double bytes = 0;         // that the whole launch touches
  double buffer_bytes = 0;
  // The rows that it touches, as parts of the buffer.
  double from = 0;
  double to = 1;

  double halo = INFINITY;    // the rows that a part touches beyond its band
  double rows_for_each = 1;  // position of the launch
  double row_bytes = 0;
};

// Which rows of its main output a launch's positions compute, as parts of that buffer.
struct RowMap {
  double first = 0;
  double for_each = 1;
  double rows = 1;  // of the buffer, rounded so that grids with and without ghost cells agree
};

struct LoopStep {
  // A kernel that serves several grids of a multigrid cycle has a role on each.
  using Role = std::pair<const void*, int>;

  bool is_on_host() const { return family == nullptr; }
  Role role() const {
    double largest = 1;
    for (const LoopAccess& access : accesses) largest = std::max(largest, access.buffer_bytes);
    return {kernel, std::ilogb(largest)};
  }

  // Null for a task, a host view or anything else that brings the data to the host.
  const Family* family = nullptr;
  const void* kernel = nullptr;
  Box3 range;
  Index length = 1;
  double cost = 0;
  std::vector<double> cost_before;  // as parts, at evenly spaced positions; empty if it is even
  DeviceSet able;
  DeviceSet uncompiled;        // those of them that lack its program so far
  bool may_repeat = false;     // two devices may both compute an iteration
  std::optional<RowMap> rows;  // none if its positions do not run along the rows
  std::vector<LoopAccess> accesses;
  double bytes = 0;
  bool follows_wait = false;  // so it cannot be queued behind the step before it
  bool follows_hand_back = false;
  bool is_major = false;  // as opposed to a wall, a source or a scalar
};

}  // namespace hetra::detail
