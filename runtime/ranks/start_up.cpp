#include "ranks/start_up.hpp"

#include <hetra/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "device_list.hpp"
#include "ranks/blame.hpp"
#include "ranks/bytes.hpp"
#include "ranks/gpu_shares.hpp"
#include "ranks/pretence.hpp"

namespace hetra::detail {
namespace {

// It stays loaded. Open MPI's plugins look for its symbols, so they have to be global.
Connect* open_module() {
  void* library = dlopen("libhetra_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* function = library == nullptr ? nullptr : dlsym(library, "hetra_connect");
  if (function != nullptr) return reinterpret_cast<Connect*>(function);
  throw UsageError(
      fmt::format("this Hetra has no MPI ({}); with --alone, each rank runs by itself", dlerror()));
}

template <class T>
std::vector<T> gathered(Transport& transport, const T& own) {
  std::vector<T> all;
  for (const std::string& written : transport.all_gather(std::string(bytes_of(own)))) {
    std::string_view bytes = written;
    all.push_back(take<T>(bytes));
  }
  return all;
}

NodeTurn turn_among_equals(Transport& transport, std::string_view resource) {
  const std::string own = std::string(bytes_of(transport.node())).append(resource);
  const std::vector<std::string> all = transport.all_gather(own);
  return {static_cast<int>(std::count(all.begin(), all.begin() + transport.rank(), own)),
          static_cast<int>(std::ranges::count(all, own))};
}

std::string packed(int node, const std::vector<GpuClaim>& claims) {
  std::string bytes(bytes_of(node));
  for (const GpuClaim& claim : claims) {
    bytes.append(bytes_of(claim.is_named)).append(bytes_of(claim.card.size())).append(claim.card);
  }
  return bytes;
}

// What follows the node.
std::vector<GpuClaim> claims_in(std::string_view bytes) {
  std::vector<GpuClaim> claims;
  while (!bytes.empty()) {
    const auto is_named = take<bool>(bytes);
    const auto size = take<std::size_t>(bytes);
    claims.push_back({std::string(bytes.substr(0, size)), is_named});
    bytes.remove_prefix(size);
  }
  return claims;
}

}  // namespace

std::shared_ptr<Transport> connect(const Config& config) {
  if (config.as_rank && config.as_rank->ranks > 1)
    return std::make_shared<Pretence>(*config.as_rank);
  if (config.as_rank || config.alone || (!config.communicator && launcher().ranks == 1))
    return nullptr;
  std::shared_ptr<Transport> transport(
      open_module()(config.communicator ? &*config.communicator : nullptr));
  if (transport->ranks() > 1) return transport;
  if (config.communicator) return nullptr;
  throw UsageError(
      fmt::format("the launcher has started {} ranks, but MPI finds one: start it with the mpirun "
                  "of the MPI that Hetra was built with, or give --alone",
                  launcher().ranks));
}

NodeShare share_of_node(Transport& transport, const Config& config) {
  if (std::ranges::count(gathered(transport, static_cast<char>(config.trace.empty())), 0) %
          transport.ranks() !=
      0) {
    throw UsageError("trace: either all ranks have it, or none");
  }
  cpu_set_t allowed[8]{};
  sched_getaffinity(0, sizeof allowed, allowed);
  return {turn_among_equals(transport, bytes_of(std::hash<std::string_view>{}(bytes_of(allowed)))),
          turn_among_equals(transport, {}).count};
}

NodeShare share_by_launcher() {
  const Launcher job = launcher();
  if (job.rank_on_node < 0 || job.rank_on_node >= job.ranks_on_node || job.ranks_on_node == 1)
    return {};
  // A launcher that has bound this rank has already given it its share.
  cpu_set_t own[8]{};
  cpu_set_t launchers[8]{};
  sched_getaffinity(0, sizeof own, own);
  const bool is_bound = sched_getaffinity(getppid(), sizeof launchers, launchers) == 0 &&
                        !CPU_EQUAL_S(sizeof own, own, launchers);
  return {is_bound ? NodeTurn{} : NodeTurn{job.rank_on_node, job.ranks_on_node}, job.ranks_on_node};
}

void share_out_gpus(Transport& transport, const Config& config, Machine& machine) {
  const std::vector<DeviceName> names = parse_device_list(config.devices);
  std::vector<const Device*> gpus;
  std::vector<GpuClaim> claims;
  for (const auto& device : machine.selected) {
    if (!device || device->info().runs_on_host) continue;
    gpus.push_back(device.get());
    claims.push_back({device->card(), std::ranges::any_of(names, [&](const DeviceName& name) {
                        return name.index && name.matches(device->info());
                      })});
  }

  std::vector<std::vector<GpuClaim>> neighbours;
  std::size_t own = 0;
  for (int rank = 0;
       const std::string& sent : transport.all_gather(packed(transport.node(), claims))) {
    if (rank++ == transport.rank()) own = neighbours.size();
    std::string_view bytes = sent;
    if (take<int>(bytes) == transport.node()) neighbours.push_back(claims_in(bytes));
  }

  for (std::size_t at = 0; const std::size_t sharers : gpu_sharers(neighbours, own)) {
    const Device* gpu = gpus[at++];
    if (sharers > 0) {
      machine.sharers[gpu] = sharers;
    } else {
      std::erase_if(machine.selected, [&](const auto& device) { return device.get() == gpu; });
    }
  }
}

void start_together(Transport& transport, FunctionRef<void()> start) {
  succeed_together(start, [&](const std::string& own) { return transport.all_gather(own); });
}

// All ranks leave a collective within a few latencies of each other. One node has one clock.
double common_origin(Transport& transport, double own) {
  constexpr std::size_t rounds = 15;
  const auto node = static_cast<std::size_t>(transport.node());
  std::vector<double> leads;  // of this node's clock over that of rank 0
  while (leads.size() < rounds) {
    const std::vector<double> times = gathered(transport, host_seconds());
    leads.push_back(times[node] - times.front());
  }
  std::ranges::nth_element(leads, leads.begin() + rounds / 2);
  const double lead = leads[rounds / 2];
  return std::ranges::min(gathered(transport, own - lead)) + lead;
}

}  // namespace hetra::detail
