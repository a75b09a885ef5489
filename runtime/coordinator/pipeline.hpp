#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "models/link_model.hpp"

namespace hetra::detail {

// What is expected of a device for a segment, apart from its copies.
struct Computation {
  static constexpr int parts = 8;

  double seconds = 0;   // 0: unknown
  double overhead = 0;  // for each chunk
  // More would leave the device partly empty. It is 1 where copies would take the device's cores.
  double most_chunks = 1;
  // How dear each part of the segment is beside the mean. A link waits during the dear ones, and
  // the device during the cheap ones.
  std::optional<std::array<double, parts>> profile;
};

// A segment that is cut into chunks, so that one arrives while another computes and a third leaves.
struct Pipeline {
  const LinkModel& link;
  double bytes_in = 0;
  double bytes_out = 0;
  Computation computation;
  int buffers_in = 1;  // each is a copy of its own

  double seconds(int chunks) const {
    const double arriving = link.seconds(bytes_in / chunks, buffers_in);
    const double leaving = link.seconds(bytes_out / chunks);
    const double computing = computation.seconds > 0
                                 ? computation.seconds / chunks + computation.overhead
                                 : std::max({arriving, leaving, computation.overhead});
    const auto step = [&](double dearness) {
      return std::max({arriving, dearness * computing, leaving});
    };
    double mean_step = computation.profile ? 0 : step(1);
    if (const auto& profile = computation.profile) {
      for (const double dearness : *profile) mean_step += step(dearness) / Computation::parts;
    }
    return arriving + computing + leaving + (chunks - 1) * mean_step;
  }

  int best_chunks() const {
    int best = 1;
    for (const int chunks : {2, 3, 4, 6, 8, 12, 16, 24, 32}) {
      if (bytes_in + bytes_out == 0 || chunks > computation.most_chunks) break;
      // Each costs the host some time as well, which is not counted here.
      if (seconds(chunks) < 0.995 * seconds(best)) best = chunks;
    }
    return best;
  }
};

}  // namespace hetra::detail
