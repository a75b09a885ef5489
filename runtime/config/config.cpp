#include <hetra/config.hpp>
#include <hetra/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "config/validation.hpp"
#include "device_list.hpp"
#include "parsing.hpp"
#include "recipe.hpp"

namespace hetra {
namespace {

using detail::parse_number;

constexpr std::string_view variable_prefix = "HETRA_";
constexpr std::string_view flag_prefix = "--hetra-";
constexpr int most_imagined_ranks = 1 << 20;
constexpr std::size_t largest_window = std::size_t{1} << 30;

template <class Number>
Number whole_number(std::string_view text, Number least, Number most) {
  const auto value = parse_number<Number>(text);
  if (value && least <= *value && *value <= most) return *value;
  throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::size_t byte_count(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, digits));
  const std::string unit = lower_case(text.substr(digits));
  double bytes = unit.empty() || unit == "b" ? number.value_or(0) : 0;
  double scale = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    scale *= 1024;
    if (unit == letter || unit == letter + "b" || unit == letter + "ib") {
      bytes = number.value_or(0) * scale;
    }
  }
  if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::size_t>(bytes);
  throw UsageError(fmt::format("'{}' is not a size such as 65536, 512K, 64M or 1.5G", text));
}

bool truth(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  throw UsageError(fmt::format("'{}' is not one of 1, true, on, yes, 0, false, off and no", text));
}

bool is_auto(std::string_view text) {
  if (text == "auto" || text == "off") return text == "auto";
  throw UsageError(fmt::format("'{}' is not auto or off", text));
}

struct Row {
  Option option;
  void (*set)(Config&, std::string_view);
};

constexpr std::array rows{
    Row{{"devices", "LIST", "auto, or a list such as cpu,opencl or cpu,cuda:0"},
        [](Config& config, std::string_view value) {
          detail::parse_device_list(value);
          config.devices = value;
        }},
    Row{{"cpus", "N", "cores for CPU tasks, at most those that the process may use; or auto"},
        [](Config& config, std::string_view value) {
          config.cpus = value == "auto" ? 0 : whole_number(value, 1, 1 << 20);
        }},
    Row{{"scheduler", "POLICY", "where a task runs: auto, eager, ws, priority, locality or heft"},
        [](Config& config, std::string_view value) { config.scheduler = value; }},
    Row{{"split", "POLICY",
         "how a kernel is shared: auto, static, static:0.3,0.7, dynamic or hguided"},
        [](Config& config, std::string_view value) { config.split = value; }},
    Row{{"objective", "GOAL", "what auto minimises: time, energy, or edp, which is their product"},
        [](Config& config, std::string_view value) {
          constexpr std::array<std::string_view, 3> names{"time", "energy", "edp"};
          const auto* const found = std::ranges::find(names, value);
          if (found == names.end())
            throw UsageError(fmt::format("'{}' is not time, energy or edp", value));
          config.objective = static_cast<Objective>(found - names.begin());
        }},
    Row{{"powercap", "FOLDER", "with the CPU's energy counters; by default /sys/class/powercap"},
        [](Config& config, std::string_view value) { config.powercap = value; }},
    Row{{"explain", "", "at the end, say where each kernel ran and why, on the standard error"},
        [](Config& config, std::string_view value) { config.explain = truth(value); }},
    Row{{"nested", "FORM",
         "for inner loops: auto, in-place, sub-group, work-group, by-length, worklist, warp-launch "
         "or "
         "block-launch"},
        [](Config& config, std::string_view value) {
          detail::Recipe::parse_nested(value);
          config.nested = value;
        }},
    Row{{"passes", "LIST", "force or forbid passes over generated code: vector=8,stage=off"},
        [](Config& config, std::string_view value) {
          detail::Recipe::parse(value);
          config.passes = value;
        }},
    Row{{"tiling", "MODE",
         "of chains of launches on the CPU: auto, off, or always for a cache such as 512K"},
        [](Config& config, std::string_view value) {
          config.tile_bytes = value == "auto" || value == "off" ? 0 : byte_count(value);
          config.tiling = value != "off";
        }},
    Row{{"one-cut", "MODE", "share all the launches of a loop alike among devices: auto or off"},
        [](Config& config, std::string_view value) { config.one_cut = is_auto(value); }},
    Row{{"halos", "ROWS", "that neighbouring devices or ranks both compute: auto, off or a number"},
        [](Config& config, std::string_view value) {
          config.halos = value == "off" ? 0 : parse_number<int>(value);
          if (value != "auto" && (!config.halos || *config.halos < 0 || *config.halos > 1024))
            throw UsageError(
                fmt::format("'{}' is not auto, off or a number from 0 to 1024", value));
        }},
    Row{{"fusion", "MODE", "of launches on an accelerator into one kernel: auto, off or always"},
        [](Config& config, std::string_view value) {
          if (value != "auto" && value != "off" && value != "always")
            throw UsageError(fmt::format("'{}' is not auto, off or always", value));
          config.fusion = value == "auto" ? std::nullopt : std::optional(value == "always");
        }},
    Row{{"replay", "MODE", "of a repeated sequence of CUDA launches as one graph: auto or off"},
        [](Config& config, std::string_view value) { config.replay = is_auto(value); }},
    Row{{"tune", "", "find the fastest code for each generated kernel, and keep it in the cache"},
        [](Config& config, std::string_view value) { config.tune = truth(value); }},
    Row{{"tune-seconds", "N", "for tuning one kernel on one device; 20 by default"},
        [](Config& config, std::string_view value) {
          config.tune_seconds = whole_number(value, 1, 86'400);
        }},
    Row{{"emit", "LANGUAGE", "at the end, print the generated kernels in cuda or opencl"},
        [](Config& config, std::string_view value) {
          if (value != "cuda" && value != "opencl") {
            throw UsageError(fmt::format("'{}' is not cuda or opencl", value));
          }
          config.emit = value;
        }},
    Row{{"trace", "FILE", "record the run, for Perfetto and for hetra trace"},
        [](Config& config, std::string_view value) {
          if (value.empty()) throw UsageError("give the name of a file");
          config.trace = value;
        }},
    Row{{"device-memory", "SIZE", "the budget of each device, such as 64M; or auto"},
        [](Config& config, std::string_view value) {
          config.device_memory = value == "auto" ? 0 : byte_count(value);
        }},
    Row{{"cache-dir", "FOLDER",
         "for learned models and compiled kernels; by default the XDG cache"},
        [](Config& config, std::string_view value) { config.cache_dir = value; }},
    Row{{"cache-size", "SIZE", "the most that the cache may hold; by default 512M"},
        [](Config& config, std::string_view value) { config.cache_size = byte_count(value); }},
    Row{{"cold", "", "neither read nor write the learned models in the cache"},
        [](Config& config, std::string_view value) { config.cold = truth(value); }},
    Row{{"simulate", "PLATFORM", "run on a virtual clock: laptop, workstation, node, or a file"},
        [](Config& config, std::string_view value) {
          if (value.empty()) throw UsageError("give laptop, workstation, node, or a file");
          config.simulate = value;
        }},
    Row{{"seed", "N", "of the noise in a simulation; 1 by default"},
        [](Config& config, std::string_view value) {
          config.seed = whole_number<std::uint64_t>(value, 0, UINT64_MAX);
        }},
    Row{{"dry-run", "", "in a simulation, skip kernels, variants and copies: times but no results"},
        [](Config& config, std::string_view value) { config.dry_run = truth(value); }},
    Row{{"alone", "", "under mpirun, let each rank run by itself, without MPI"},
        [](Config& config, std::string_view value) { config.alone = truth(value); }},
    Row{{"host-messages", "", "send through host memory, even if MPI takes a GPU's"},
        [](Config& config, std::string_view value) { config.host_messages = truth(value); }},
    Row{{"as-rank", "R/P", "plan as rank R of P would, with no MPI, kernels or copies"},
        [](Config& config, std::string_view value) {
          const std::size_t slash = value.find('/');
          if (slash == std::string_view::npos)
            throw UsageError("give a rank and the number of ranks, such as 3/1024");
          const int ranks = whole_number<int>(value.substr(slash + 1), 1, most_imagined_ranks);
          config.as_rank = {whole_number<int>(value.substr(0, slash), 0, ranks - 1), ranks};
        }},
    Row{{"window", "N", "tasks that may be pending before submission waits; 8192 by default"},
        [](Config& config, std::string_view value) {
          config.window = whole_number<std::size_t>(value, 1, largest_window);
        }},
    Row{{"check", "", "check every access against what was declared (slow)"},
        [](Config& config, std::string_view value) { config.check = truth(value); }},
    Row{{"shuffle", "SEED", "randomise the order of tasks, splits and placements; 0 is off"},
        [](Config& config, std::string_view value) {
          config.shuffle = whole_number<std::uint64_t>(value, 0, UINT64_MAX);
        }},
};

constexpr auto option_table = [] {
  std::array<Option, rows.size()> table;
  std::ranges::transform(rows, table.begin(), &Row::option);
  return table;
}();

const Row* find_row(std::string_view name) {
  const auto* row = std::ranges::find(rows, name, [](const Row& each) { return each.option.name; });
  return row == rows.end() ? nullptr : row;
}

std::string variable_of(std::string_view name) {
  std::string variable(variable_prefix);
  for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return variable;
}

std::string flag_of(std::string_view name) { return fmt::format("{}{}", flag_prefix, name); }

template <class Spell>
[[noreturn]] void refuse_unknown(std::string_view given, const Spell& spell) {
  std::vector<std::string> valid;
  valid.reserve(rows.size());
  for (const Row& row : rows) valid.emplace_back(spell(row.option.name));
  throw UsageError(
      fmt::format("{} is not an option of Hetra; there are {}", given, fmt::join(valid, ", ")));
}

// `given_as` is how the user spelt the name.
void set_row(const Row& row, Config& config, std::string_view given_as, std::string_view value) {
  try {
    row.set(config, value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", given_as, error.what()));
  }
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Launcher launcher() {
  const auto number_in = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? parse_number<int>(value) : std::nullopt;
  };
  // Open MPI's, MPICH's and Slurm's.
  constexpr std::array<const char*, 4> variables[]{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"}};
  for (const auto& [rank, ranks, local_rank, local_ranks] : variables) {
    if (const auto size = number_in(ranks)) {
      return {number_in(rank).value_or(0), *size, number_in(local_rank).value_or(0),
              number_in(local_ranks).value_or(1)};
    }
  }
  return {};
}

std::span<const Option> Config::options() { return option_table; }

void Config::set(std::string_view name, std::string_view value) {
  const Row* row = find_row(name);
  if (row == nullptr) refuse_unknown(name, [](std::string_view each) { return each; });
  set_row(*row, *this, name, value);
}

Config Config::from_environment() {
  Config config;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with(variable_prefix) || equals >= text.size() - 1) continue;
    const std::string_view name = text.substr(0, equals);
    const auto distance = [&](const Row& row) {
      return edit_distance(name, variable_of(row.option.name));
    };
    const Row& nearest = *std::ranges::min_element(rows, {}, distance);
    // Others may use the prefix, as CMake does with HETRA_ROOT, so only a near miss is refused.
    if (distance(nearest) == 0) {
      set_row(nearest, config, name, text.substr(equals + 1));
    } else if (distance(nearest) <= (nearest.option.name.size() >= 6 ? 2U : 1U)) {
      refuse_unknown(name, variable_of);
    }
  }
  return config;
}

Config Config::from_args(int& argc, char** argv) {
  Config config = from_environment();
  if (argc <= 1) return config;
  std::vector<char*> kept{argv[0]};
  bool flags_ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    flags_ended = flags_ended || argument == "--";
    if (flags_ended || !argument.starts_with(flag_prefix)) {
      kept.push_back(argv[i]);
      continue;
    }
    const std::string_view flag = argument.substr(0, argument.find('='));
    const Row* row = find_row(flag.substr(flag_prefix.size()));
    if (row == nullptr) refuse_unknown(flag, flag_of);
    if (flag.size() < argument.size()) {
      set_row(*row, config, flag, argument.substr(flag.size() + 1));
    } else if (row->option.value.empty()) {
      set_row(*row, config, flag, "1");
    } else if (++i < argc) {
      set_row(*row, config, flag, argv[i]);
    } else {
      throw UsageError(fmt::format("{} needs a value: {}", flag, row->option.help));
    }
  }
  if (kept.size() < static_cast<std::size_t>(argc)) *std::ranges::copy(kept, argv).out = nullptr;
  argc = static_cast<int>(kept.size());
  return config;
}

Config detail::validated(const Config& config) {
  Config scratch;
  if (config.cpus != 0) scratch.set("cpus", std::to_string(config.cpus));
  scratch.set("window", std::to_string(config.window));
  scratch.set("nested", config.nested);
  scratch.set("passes", config.passes);
  scratch.set("tune-seconds", std::to_string(config.tune_seconds));
  if (!config.emit.empty()) scratch.set("emit", config.emit);
  if (config.as_rank) {
    scratch.set("as-rank", fmt::format("{}/{}", config.as_rank->rank, config.as_rank->ranks));
    if (!config.simulate.empty() || !config.trace.empty() || config.check)
      throw UsageError(
          "as-rank: nothing runs, so it goes with none of --simulate, --trace and --check");
    Config planning = config;
    planning.devices = "cpu";
    planning.dry_run = planning.cold = true;
    return planning;
  }
  if (config.dry_run && config.simulate.empty()) {
    throw UsageError("dry-run: only a simulation can skip the work, so give --simulate too");
  }
  if (config.dry_run && config.check) {
    throw UsageError("dry-run: it skips the bodies that --check would check");
  }
  return config;
}

}  // namespace hetra
