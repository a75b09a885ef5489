// The cache of rooflines: a file for each device, so that runs at the same time lose nothing.
#include <hetra/error.hpp>
#include <hetra/models.hpp>
#include <hetra/roofline.hpp>
#include <hetra/runtime.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <optional>

#include "probes.hpp"

namespace hetra {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<const char*, double Roofline::*> figures[]{
    {"flops", &Roofline::flops},
    {"single_flops", &Roofline::single_flops},
    {"bytes", &Roofline::bytes},
    {"link_bytes", &Roofline::link_bytes},
    {"task_seconds", &Roofline::task_seconds}};

std::string name_of(const DeviceInfo& device) {
  return fmt::format("{} {:.150} x{}", device.id(), device.name, device.compute_units);
}

void warn(const Config& config, const std::string& message) {
  if (config.on_warning) config.on_warning(message);
}

std::optional<Roofline> stored(const Config& config, const DeviceInfo& device) {
  if (config.cold) return std::nullopt;
  const fs::path path = find_measurement(config, name_of(device)).value_or("");
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  const auto json = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  Roofline roofline{device};
  for (const auto& [key, member] : figures) {
    const bool may_be_zero = (member == &Roofline::flops && !device.has_double) ||
                             (member == &Roofline::link_bytes && device.kind == DeviceKind::cpu);
    const auto value = json.find(key);
    if (value == json.end() || !value->is_number() || (*value <= 0 && !may_be_zero)) {
      warn(config, fmt::format("{} is damaged, so the device is measured again", path.string()));
      return std::nullopt;
    }
    roofline.*member = *value;
  }
  return roofline;
}

void store(const Config& config, const Roofline& roofline) {
  if (config.cold) return;
  nlohmann::json json;
  for (const auto& [key, member] : figures) json[key] = roofline.*member;
  try {
    store_measurement(config, name_of(roofline.device), json.dump());
  } catch (const std::runtime_error& error) {
    warn(config, fmt::format("the roofline is not stored: {}", error.what()));
  }
}

// A cheap guess, from the data sheet where that says anything.
Roofline typical_of(const DeviceInfo& device) {
  const bool is_cpu = device.kind == DeviceKind::cpu;
  const double units = device.compute_units;
  const double flops = 1e9 * device.nominal_gflops;
  return {device,
          device.has_double ? flops : 0,
          2 * flops,
          is_cpu || device.runs_on_host ? std::min(15e9 * units, 300e9) : 12e9 * units,
          is_cpu ? 0 : 12e9,
          is_cpu ? 0.5e-6 : std::max(10e-6, device.launch_seconds)};
}

}  // namespace

std::vector<Roofline> rooflines(const Runtime& runtime, RooflineSource source) {
  const Config& config = runtime.config();
  std::vector<Roofline> all;
  for (const DeviceInfo& device : runtime.devices()) {
    const auto known =
        source == RooflineSource::measurement ? std::nullopt : stored(config, device);
    if (!known && source == RooflineSource::estimate && !device.simulated) {
      all.push_back(typical_of(device));
      continue;
    }
    all.push_back(known ? *known : roofline::measured(config, device));
    if (!known) store(config, all.back());
  }
  return all;
}

}  // namespace hetra
