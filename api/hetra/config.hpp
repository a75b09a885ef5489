#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hetra {

// One row of the table from which flags, variables, help and the reference page are made.
struct Option {
  std::string_view name;   // `device-memory` is also HETRA_DEVICE_MEMORY and --hetra-device-memory
  std::string_view value;  // what help calls the value; empty for a switch
  std::string_view help;
};

struct PolicyInfo {
  std::string_view option;  // the one that selects it
  std::string_view name;
  std::string_view description;
};

struct Launcher {
  int rank = 0;
  int ranks = 1;
  int rank_on_node = 0;
  int ranks_on_node = 1;
};

// What mpirun or srun has told this process, for use before it has a runtime.
Launcher launcher();

struct RankOfJob {
  int rank = 0;
  int ranks = 1;
};

// What the `auto` policies minimise. The last is the product of the first two.
enum class Objective : std::uint8_t { time, energy, edp };

class Scheduler;
class Splitter;
struct PolicyContext;

// A program's own policies, by the names that select them. hetra/policy.hpp has the interfaces.
template <class Policy>
using PolicyMakers =
    std::map<std::string, std::function<std::unique_ptr<Policy>(const PolicyContext&)>>;

// Config{} holds the defaults and ignores the environment. docs/options.md lists the values.
struct Config {
  std::string devices = "auto";
  int cpus = 0;  // 0: every core that the process may use
  std::string scheduler = "auto";
  std::string split = "auto";
  std::size_t device_memory = 0;  // bytes for each device; 0: nine tenths of its memory
  std::string cache_dir;          // empty: the XDG cache
  bool cold = false;              // neither read nor write the models in the cache
  bool explain = false;
  std::string trace;     // a file; empty: record nothing
  std::string simulate;  // a platform's name or file; empty: the real machine
  std::uint64_t seed = 1;
  bool dry_run = false;
  std::size_t window = 8192;
  bool check = false;
  std::uint64_t shuffle = 0;  // a seed; 0: off
  std::string nested;         // empty: auto, once a kernel has run long enough to repay measuring
  std::string passes;         // for every portable kernel, where it has none of its own
  bool tune = false;
  int tune_seconds = 20;       // for each kernel on each device
  std::string emit;            // cuda or opencl; empty: print no source
  bool alone = false;          // even under a launcher
  bool host_messages = false;  // even if MPI takes a GPU's memory
  // MPI_Comm_c2f(comm), for a program that has started MPI. Empty: all ranks of the launcher.
  std::optional<int> communicator;

  PolicyMakers<Scheduler> schedulers;
  PolicyMakers<Splitter> splitters;

  // Gets what went wrong without harming the run, such as a cache that cannot be read.
  std::function<void(const std::string&)> on_warning;
  // Gets each failure that nothing had reported when the runtime was destroyed. Without a handler,
  // the failure is printed, and an exit status of 0 becomes 1.
  std::function<void(std::exception_ptr)> on_unobserved_failure;

  std::size_t cache_size = std::size_t{512} << 20;  // the most bytes that the cache may hold

  bool tiling = true;          // run chains of launches on the CPU tile by tile, where that pays
  std::size_t tile_bytes = 0;  // if set, always do so, with tiles for a cache of this size

  // The other passes over time loops, which docs/time-loops.md describes.
  bool one_cut = true;         // under the `auto` splitter, a loop's launches are shared alike
  std::optional<int> halos;    // the rows that neighbours both compute; empty: as many as pay
  std::optional<bool> fusion;  // of launches on an accelerator; empty: where it pays
  bool replay = true;          // a repeated sequence of CUDA launches becomes one graph

  // Plans as that rank would, with no MPI, kernels or copies. It implies `dry_run` and `cold`.
  std::optional<RankOfJob> as_rank;

  Objective objective = Objective::time;
  std::string powercap = "/sys/class/powercap";  // where the CPU's energy counters are

  // The defaults, changed by the HETRA_* variables.
  static Config from_environment();

  // from_environment(), changed by the --hetra-* flags, which are removed from the arguments.
  static Config from_args(int& argc, char** argv);

  static std::span<const Option> options();
  static std::span<const PolicyInfo> policies();

  // Throws UsageError, which lists what is valid.
  void set(std::string_view name, std::string_view value);
};

}  // namespace hetra
