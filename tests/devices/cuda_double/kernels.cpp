// The driver's calls for modules, launches and graphs of launches.
#include <algorithm>

#include "execution/grid.hpp"
#include "execution/misuse.hpp"
#include "image.hpp"
#include "machine.hpp"

using namespace hetra::test::cuda;

namespace {

struct Module : Object {
  bool is_ptx = false;
  HostModule* code = nullptr;
  // A function's handle is its address in here, which tells the modules of one source apart.
  std::vector<const HostModule::Entry*> functions;
};

std::pair<const Module*, const HostModule::Entry*> find_function(CUfunction handle) {
  for (const auto& [address, object] : machine().objects) {
    const auto* module = dynamic_cast<const Module*>(object.get());
    if (module == nullptr || module->context != machine().current()) continue;
    for (const auto& function : module->functions) {
      if (static_cast<const void*>(&function) == handle) return {module, function};
    }
  }
  return {};
}

Allocations allocations_given_to(const Grid& grid) {
  Allocations given;
  for (const CUdeviceptr pointer : grid.pointers()) {
    const auto allocation = machine().allocation_at(pointer, 0);
    machine().require(allocation && allocation->context == machine().current(),
                      "a kernel is given its own GPU's memory");
    given.push_back(allocation);
  }
  return given;
}

void enqueue_grid(CUstream stream, const Module& module, const Grid& grid) {
  Machine& m = machine();
  const Allocations uses = allocations_given_to(grid);
  GridSettings settings{.is_reversed = m.next_launch_is_reversed(),
                        .measures_traffic = m.settings.measures_traffic,
                        .most_pending_children = m.settings.most_pending_children};
  for (const auto& used : uses) settings.memory.push_back({used->address(), used->size});
  const auto run = [code = module.code, grid, settings, context = m.current()] {
    try {
      machine().add_traffic(run_grid(*code, grid, settings));
    } catch (const Misuse& misuse) {
      machine().fault(context, grid.entry->name + " broke the rule that " + misuse.what());
    }
  };
  const auto queue = m.get<Stream>(stream);
  const bool is_behind_work =
      queue->running || std::ranges::any_of(queue->steps, &Stream::Step::is_work);
  m.push(stream, {run, true, uses});
  m.record({m.current()->gpu,
            grid.entry->name,
            module.is_ptx,
            {grid.blocks.x, grid.blocks.y, grid.blocks.z},
            {grid.threads.x, grid.threads.y, grid.threads.z},
            grid.parameters,
            stream,
            is_behind_work});
}

struct GraphNode {
  CUfunction function;
  Grid grid;
  const GraphNode* original = nullptr;  // in an executable graph
};

// Only straight lines of kernels are known.
struct Graph : Object {
  std::deque<GraphNode> nodes;
  bool is_executable = false;
};

std::shared_ptr<Graph> graph_of(const void* handle, bool is_executable) {
  auto graph = machine().get<Graph>(handle);
  machine().require(graph->is_executable == is_executable,
                    "a graph is of the kind that the call takes");
  return graph;
}

// The values of the parameters are copied now.
GraphNode node_from(const CUDA_KERNEL_NODE_PARAMS& given) {
  const HostModule::Entry* entry = find_function(given.func).second;
  machine().require(entry != nullptr, "the function is loaded in the current context");
  machine().require(given.extra == nullptr, "parameters are passed one way");
  try {
    return {given.func,
            {*entry,
             {given.gridDimX, given.gridDimY, given.gridDimZ},
             {given.blockDimX, given.blockDimY, given.blockDimZ},
             given.kernelParams}};
  } catch (const Misuse& misuse) {
    machine().require(false, misuse.what());
    throw;
  }
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* handle, const void* bytes) {
  // This takes long, so it is done before the machine is locked.
  const std::optional<Image> image = read_image(static_cast<const char*>(bytes));
  HostModule* code = nullptr;
  std::string log;
  try {
    if (image) code = &HostModule::of(image->source);
  } catch (const std::runtime_error& error) {
    log = error.what();
  }
  return machine().call(__func__, Needs::working_context, [&] {
    if (!image) throw Refusal{CUDA_ERROR_INVALID_IMAGE};
    const int card = machine().settings.architecture;
    if (image->architecture > card || (!image->is_ptx && image->architecture / 10 != card / 10)) {
      throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
    }
    if (machine().free_memory() < machine().settings.library_memory)
      throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    machine().require(code != nullptr, "a kernel uses only what the double knows: " + log);
    const auto module = machine().make<Module>();
    module->is_ptx = image->is_ptx;
    module->code = code;
    for (const auto& entry : code->entries()) module->functions.push_back(&entry);
    *handle = reinterpret_cast<CUmodule>(module.get());
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return machine().call(__func__, Needs::context,
                        [&] { machine().objects.erase(machine().get<Module>(module).get()); });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module, const char* name) {
  return machine().call(__func__, Needs::working_context, [&] {
    for (auto& function : machine().get<Module>(module)->functions) {
      if (function->name != name) continue;
      *handle = reinterpret_cast<CUfunction>(&function);
      return;
    }
    throw Refusal{CUDA_ERROR_NOT_FOUND};
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned /*shared_bytes*/, CUstream stream, void** parameters,
                        void** extra) {
  return machine().call(__func__, Needs::working_context, [&] {
    const GraphNode node = node_from(
        {handle, grid_x, grid_y, grid_z, block_x, block_y, block_z, 0, parameters, extra});
    enqueue_grid(stream, *find_function(handle).first, node.grid);
  });
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return machine().call(__func__, Needs::working_context,
                        [&] { *graph = reinterpret_cast<CUgraph>(machine().make<Graph>().get()); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              std::size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return machine().call(__func__, Needs::working_context, [&] {
    auto& nodes = graph_of(graph, false)->nodes;
    machine().require(nodes.empty()
                          ? count == 0
                          : count == 1 && static_cast<const void*>(*dependencies) == &nodes.back(),
                      "each node follows the one before it");
    *node = reinterpret_cast<CUgraphNode>(&nodes.emplace_back(node_from(*parameters)));
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto original = graph_of(graph, false);
    const auto made = machine().make<Graph>();
    made->is_executable = true;
    for (const GraphNode& node : original->nodes)
      made->nodes.push_back({node.function, node.grid, &node});
    *executable = reinterpret_cast<CUgraphExec>(made.get());
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return machine().call(__func__, Needs::working_context, [&] {
    auto& nodes = graph_of(executable, true)->nodes;
    const auto* original = reinterpret_cast<const GraphNode*>(node);
    const auto own = std::ranges::find(nodes, original, &GraphNode::original);
    machine().require(own != nodes.end(), "the node is of the graph that was instantiated");
    *own = node_from(*parameters);
    own->original = original;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return machine().call(__func__, Needs::working_context, [&] {
    for (const GraphNode& node : graph_of(executable, true)->nodes) {
      const Module* module = find_function(node.function).first;
      machine().require(module != nullptr, "a graph's functions are still loaded");
      enqueue_grid(stream, *module, node.grid);
    }
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return machine().call(__func__, Needs::context,
                        [&] { machine().objects.erase(graph_of(graph, false).get()); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return machine().call(__func__, Needs::context,
                        [&] { machine().objects.erase(graph_of(executable, true).get()); });
}
