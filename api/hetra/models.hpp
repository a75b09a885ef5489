// The performance models and measurements that runs have left in the cache.
#pragma once

#include <hetra/config.hpp>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hetra {

// One kernel or task, at one size, on one device.
struct StoredModel {
  std::string kernel;
  std::string variant;  // portable, cpu, cuda, opencl or opencl source
  std::string device;   // its id, product name and compute units
  double cost = 0;      // the declared flops plus bytes of a launch, or else its iterations
  double seconds = 0;   // that the device would compute for the whole launch
  int samples = 0;
};

struct StoredLink {
  std::string device;
  double latency = 0;  // seconds
  double bytes_per_second = 0;
};

struct StoredModels {
  std::string folder;
  std::vector<StoredModel> models;
  std::vector<StoredLink> links;
};

// From Config::cache_dir. Files that cannot be read are left out, with one warning.
StoredModels stored_models(const Config& config);

// Returns how many files it removed. Throws FileError.
std::size_t clear_models(const Config& config);

// A library can keep its own measurements of the machine in the cache, within Config::cache_size.
// `config` is that of a runtime. Characters of `name` other than letters and digits all count as
// one. Any thread and process may call these at the same time.
//
//   if (!find_measurement(rt.config(), "fft sizes"))
//     store_measurement(rt.config(), "fft sizes", measure_as_json());
std::optional<std::filesystem::path> find_measurement(const Config& config, std::string_view name);
// Replaces the file as a whole. Throws FileError.
void store_measurement(const Config& config, std::string_view name, std::string_view json);

}  // namespace hetra
