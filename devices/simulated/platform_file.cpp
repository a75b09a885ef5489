#include <fmt/core.h>

#include <algorithm>

#include "json_reader.hpp"
#include "simulated/platform.hpp"

namespace hetra::detail {
namespace {

constexpr std::size_t most_platform_bytes = std::size_t{1} << 20;
constexpr int most_gpus = 63;

double rate_of(const JsonField& field) { return field.number(1e-6, 1e9) * 1e9; }

double microseconds_or(const JsonField& object, std::string_view key, double seconds) {
  return object.has(key) ? object[key].number(0, 1e9) * 1e-6 : seconds;
}

std::vector<SpeedChange> changes_of(const JsonField& device) {
  std::vector<SpeedChange> changes;
  if (!device.has("slowdowns")) return changes;
  for (const JsonField& change : device["slowdowns"].items(1000)) {
    change.allow_only({"at", "speed"});
    changes.push_back({change["at"].number(0, 1e9), change["speed"].number(1e-6, 1e6)});
  }
  std::ranges::stable_sort(changes, {}, &SpeedChange::at);
  return changes;
}

void read_cache(const JsonField& device, Processor& processor) {
  if (device.has("cache_mib")) processor.cache_bytes = device["cache_mib"].number(0, 1e6) * 0x1p20;
  if (device.has("cache_speedup"))
    processor.cache_speedup = device["cache_speedup"].number(1, 1000);
}

std::optional<Watts> watts_of(const JsonField& device, int processors) {
  if (!device.has("idle_watts") && !device.has("busy_watts")) return std::nullopt;
  const double idle = device["idle_watts"].number(0, 1e6);
  return Watts::of(idle, device["busy_watts"].number(idle, 1e6), processors);
}

DeviceKind kind_of(const JsonField& field) {
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::opencl}) {
    if (field.text() == name_of(kind)) return kind;
  }
  field.refuse("must be cuda or opencl");
}

void add_gpus(const JsonField& entry, std::vector<SimulatedGpu>& gpus) {
  entry.allow_only({"count", "kind", "gflops", "gb_per_s", "memory_gib", "launch_us", "items",
                    "link_gb_per_s", "link_us", "slowdowns", "cache_mib", "cache_speedup",
                    "idle_watts", "busy_watts"});
  SimulatedGpu gpu;
  if (entry.has("kind")) gpu.kind = kind_of(entry["kind"]);
  gpu.processor = {rate_of(entry["gflops"]), rate_of(entry["gb_per_s"]),
                   microseconds_or(entry, "launch_us", 0),
                   entry.has("items") ? entry["items"].number(1, 1e12) : 1, changes_of(entry)};
  read_cache(entry, gpu.processor);
  gpu.processor.watts = watts_of(entry, 1);
  gpu.memory = static_cast<std::size_t>(entry["memory_gib"].number(1e-6, 1e6) * 0x1p30);
  gpu.link_bandwidth = rate_of(entry["link_gb_per_s"]);
  gpu.link_latency = microseconds_or(entry, "link_us", gpu.link_latency);
  const auto count = entry.has("count") ? entry["count"].whole_number(1, most_gpus) : 1;
  gpus.insert(gpus.end(), static_cast<std::size_t>(count), gpu);
  if (gpus.size() > most_gpus) entry.refuse(fmt::format("makes more than {} GPUs", most_gpus));
}

}  // namespace

Platform read_platform(const std::filesystem::path& file) {
  const JsonField root = JsonField::read(file, most_platform_bytes);
  if (root.has("version") && root["version"].whole_number(1, 1 << 30) > 1) {
    root["version"].refuse("is newer than this Hetra, which reads 1");
  }
  root.allow_only(
      {"version", "name", "cpu", "gpus", "noise", "submit_us", "plan_us", "round_trip_us"});
  Platform platform{root.has("name") ? root["name"].text() : "a file"};
  if (root.has("noise")) platform.noise = root["noise"].number(0, 0.9);
  platform.submission = microseconds_or(root, "submit_us", platform.submission);
  platform.planning = microseconds_or(root, "plan_us", platform.planning);
  platform.round_trip = microseconds_or(root, "round_trip_us", platform.round_trip);

  const JsonField cpu = root["cpu"];
  cpu.allow_only({"cores", "gflops_per_core", "gb_per_s", "launch_us", "slowdowns", "cache_mib",
                  "cache_speedup", "idle_watts", "busy_watts"});
  platform.cores = static_cast<int>(cpu["cores"].whole_number(1, 4096));
  platform.core = {rate_of(cpu["gflops_per_core"]), rate_of(cpu["gb_per_s"]) / platform.cores,
                   microseconds_or(cpu, "launch_us", 0), 1, changes_of(cpu)};
  read_cache(cpu, platform.core);
  platform.core.watts = watts_of(cpu, platform.cores);
  if (root.has("gpus")) {
    for (const JsonField& entry : root["gpus"].items(most_gpus)) add_gpus(entry, platform.gpus);
  }
  return platform;
}

}  // namespace hetra::detail
