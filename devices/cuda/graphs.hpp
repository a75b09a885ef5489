// Runs a sequence of launches that has come before as a CUDA graph, with one call of the driver.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "cuda/program.hpp"

namespace hetra::detail::cuda {

// One thread at a time uses it, with the context current.
class Graphs {
 public:
  explicit Graphs(CUcontext context) : context_(context) {}

  void enqueue(CUstream stream, std::span<const Launch> launches);

 private:
  struct Graph {
    std::vector<KernelCall> calls;  // as they were at its latest launch
    // These are made when the sequence comes for the second time.
    Owned<CUgraph> graph;
    std::vector<CUgraphNode> nodes;
    Owned<CUgraphExec> executable;
  };

  std::list<Graph>::iterator nearest(const std::vector<KernelCall>& calls);
  void instantiate(Graph& graph) const;

  CUcontext context_;
  std::list<Graph> graphs_;  // the latest to be used first
};

}  // namespace hetra::detail::cuda
