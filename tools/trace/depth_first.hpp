#pragma once

#include <cstdint>
#include <vector>

#include "trace/trace.hpp"

namespace hetra::trace {

// Calls `finish` for every node after it did for all that the node needs, or else `on_cycle`.
// `need(node, i)` gives the ith of those, and then none. A chain of any length takes no stack.
template <class Need, class Finish, class OnCycle>
void in_dependency_order(std::size_t nodes, const Need& need, const Finish& finish,
                         const OnCycle& on_cycle) {
  enum class Mark : std::uint8_t { fresh, open, finished };
  struct Frame {
    std::uint32_t node;
    std::uint32_t next;
  };
  std::vector<Mark> marks(nodes, Mark::fresh);
  std::vector<Frame> frames;
  const auto open = [&](std::uint32_t node) {
    if (marks[node] == Mark::open) on_cycle(node);
    if (marks[node] != Mark::fresh) return;
    marks[node] = Mark::open;
    frames.push_back({node, 0});
  };
  for (std::uint32_t root = 0; root < nodes; ++root) {
    for (open(root); !frames.empty();) {
      const std::uint32_t node = frames.back().node;
      if (const std::uint32_t needed = need(node, frames.back().next++); needed != none) {
        open(needed);
      } else {
        finish(node);
        marks[node] = Mark::finished;
        frames.pop_back();
      }
    }
  }
}

}  // namespace hetra::trace
