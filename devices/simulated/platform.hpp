// A machine to simulate, in seconds, bytes and flops. docs/simulation.md describes its file.
#pragma once

#include <hetra/device.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hetra::detail {

struct SpeedChange {
  double at = 0;
  double speed = 1;  // from then on, as a part of the stated one
};

struct Watts {
  // From the figures of a whole device with so many processors.
  static Watts of(double idle, double busy, int count = 1) { return {idle, (busy - idle) / count}; }

  double idle = 0;             // of the whole device
  double added_when_busy = 0;  // by one processor
};

// A CPU's core, or a GPU.
struct Processor {
  double flops = 0;  // a second, in double precision
  double bandwidth = 0;
  double latency = 0;
  double items_to_fill = 1;
  std::vector<SpeedChange> changes;  // earliest first
  double cache_bytes = 0;            // for the CPU, of all its cores
  double cache_speedup = 4;          // of the bandwidth, for what stays in it
  std::optional<Watts> watts;
};

struct SimulatedGpu {
  DeviceKind kind = DeviceKind::cuda;
  Processor processor;
  std::size_t memory = 0;
  double link_bandwidth = 0;
  double link_latency = 10e-6;
};

struct Platform {
  std::string name;
  int cores = 1;
  Processor core;  // with an equal part of the CPU's bandwidth
  std::vector<SimulatedGpu> gpus;
  double noise = 0.03;
  double submission = 0.5e-6;
  double planning = 2e-6;     // the host's time for each launch or copy on a GPU
  double round_trip = 10e-6;  // from the end of one until the host acts on it
};

// A built-in platform, or else a file. Throws FileError, which names the field at fault.
Platform load_platform(const std::string& name_or_file);
Platform read_platform(const std::filesystem::path& file);

}  // namespace hetra::detail
