#include "cuda/graphs.hpp"

#include <algorithm>

namespace hetra::detail::cuda {
namespace {

// A graph holds about 10 KB for each of its kernels.
constexpr std::size_t most_graphs = 32;
// Buffers that are swapped or rotated give a sequence a few forms, and each then keeps its own
// graph. Beyond these, and for scalars, the nodes that differ are updated.
constexpr int most_forms = 4;

bool has_same_memory(const KernelCall& a, const KernelCall& b) {
  return std::ranges::equal(a.grid.parameters, b.grid.parameters, {}, &codegen::Parameter::memory,
                            &codegen::Parameter::memory);
}

// `values` has to outlive the result.
CUDA_KERNEL_NODE_PARAMS node_of(KernelCall& call, std::vector<void*>& values) {
  values = call.values();
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = call.function;
  node.gridDimX = call.groups(0);
  node.gridDimY = call.groups(1);
  node.gridDimZ = call.groups(2);
  node.blockDimX = call.group;
  node.blockDimY = node.blockDimZ = 1;
  node.kernelParams = values.data();
  return node;
}

}  // namespace

// The end if it had better get a graph of its own.
std::list<Graphs::Graph>::iterator Graphs::nearest(const std::vector<KernelCall>& calls) {
  auto oldest = graphs_.end();
  int forms = 0;
  for (auto graph = graphs_.begin(); graph != graphs_.end(); ++graph) {
    if (!std::ranges::equal(graph->calls, calls, {}, &KernelCall::function, &KernelCall::function))
      continue;
    if (std::ranges::equal(graph->calls, calls, has_same_memory)) return graph;
    oldest = graph;
    ++forms;
  }
  return forms < most_forms ? graphs_.end() : oldest;
}

void Graphs::instantiate(Graph& graph) const {
  CUgraph made = nullptr;
  check(driver().cuGraphCreate(&made, 0), "cuGraphCreate");
  graph.graph = {made, {context_}};
  graph.nodes.clear();
  std::vector<void*> values;
  for (KernelCall& call : graph.calls) {
    const CUDA_KERNEL_NODE_PARAMS parameters = node_of(call, values);
    const bool is_first = graph.nodes.empty();
    CUgraphNode node = nullptr;
    check(driver().cuGraphAddKernelNode(&node, made, is_first ? nullptr : &graph.nodes.back(),
                                        is_first ? 0 : 1, &parameters),
          "cuGraphAddKernelNode");
    graph.nodes.push_back(node);
  }
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, made, 0), "cuGraphInstantiate");
  graph.executable = {executable, {context_}};
}

void Graphs::enqueue(CUstream stream, std::span<const Launch> launches) {
  std::vector<KernelCall> calls;
  for (const Launch& launch : launches)
    static_cast<const CudaProgram*>(launch.program)->add_calls(launch, calls);
  const auto graph = nearest(calls);
  if (graph == graphs_.end()) {
    for (KernelCall& call : calls) call.enqueue(stream);
    graphs_.push_front({std::move(calls)});
    // The driver frees a graph that is still running once it has ended.
    if (graphs_.size() > most_graphs) graphs_.pop_back();
    return;
  }
  graphs_.splice(graphs_.begin(), graphs_, graph);
  std::vector<void*> values;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    // An update applies only to later launches of the graph, and not to those that are queued.
    if (graph->executable && graph->calls[i].grid != calls[i].grid) {
      const CUDA_KERNEL_NODE_PARAMS parameters = node_of(calls[i], values);
      check(driver().cuGraphExecKernelNodeSetParams(graph->executable.get(), graph->nodes[i],
                                                    &parameters),
            "cuGraphExecKernelNodeSetParams");
    }
    graph->calls[i] = std::move(calls[i]);
  }
  if (!graph->executable) instantiate(*graph);
  check(driver().cuGraphLaunch(graph->executable.get(), stream), "cuGraphLaunch");
}

}  // namespace hetra::detail::cuda
