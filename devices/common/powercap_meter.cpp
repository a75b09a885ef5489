#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <utility>
#include <vector>

#include "common/meters.hpp"
#include "device.hpp"
#include "parsing.hpp"

namespace hetra::detail {
namespace {

// Of one package. A counter that falls has wrapped only if that takes less.
constexpr double most_watts = 2000;

std::string first_word_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  if (!stream) {
    const int error = errno;
    throw DeviceError(fmt::format(
        "cannot read {}: {}{}", file.string(), std::generic_category().message(error),
        error == EACCES ? " (Linux lets only root read it, unless root changes its mode)" : ""));
  }
  std::string word;
  stream >> word;
  return word;
}

std::uint64_t microjoules_in(const std::filesystem::path& file) {
  if (const auto number = parse_number<std::uint64_t>(first_word_of(file))) return *number;
  throw DeviceError(fmt::format("{} does not hold a number", file.string()));
}

// The folder also lists the parts of each package, the whole platform, and on some machines each
// package again under intel-rapl-mmio. AMD's processors have Intel's names.
bool is_package(const std::filesystem::path& zone) {
  const std::string name = zone.filename();
  return name.starts_with("intel-rapl:") && std::ranges::count(name, ':') == 1 &&
         first_word_of(zone / "name").starts_with("package");
}

double seconds_of_process() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

class PowercapMeter final : public EnergyMeter {
 public:
  PowercapMeter(const std::filesystem::path& folder, int cores) : cores_(cores) {
    std::error_code absent;
    for (const std::filesystem::path& zone : std::filesystem::directory_iterator(folder, absent)) {
      if (!is_package(zone)) continue;
      packages_.push_back({zone / "energy_uj", microjoules_in(zone / "max_energy_range_uj"),
                           microjoules_in(zone / "energy_uj")});
    }
    if (packages_.empty())
      throw DeviceError(fmt::format("{} has no processor's counter", folder.string()));
  }

  Reading read() override {
    const double time = host_seconds();
    const double most_microjoules = 1e6 * most_watts * (1 + time - std::exchange(last_read_, time));
    for (auto& [file, range, last] : packages_) {
      const std::uint64_t now = microjoules_in(file);
      if (now < last &&
          (last > range || static_cast<double>(range - last + now) > most_microjoules))
        throw DeviceError(fmt::format("{} has been reset, or has left its range", file.string()));
      microjoules_ += now >= last ? now - last : range - last + now;
      last = now;
    }
    // A core that spins draws power too.
    return {1e-6 * static_cast<double>(microjoules_), (seconds_of_process() - start_) / cores_};
  }
  double period() const override { return 1e-3; }

 private:
  struct Package {
    std::filesystem::path file;
    std::uint64_t range = 0;
    std::uint64_t last = 0;
  };

  int cores_;
  double last_read_ = host_seconds();
  double start_ = seconds_of_process();
  std::vector<Package> packages_;
  std::uint64_t microjoules_ = 0;
};

}  // namespace

std::unique_ptr<EnergyMeter> open_powercap(const std::filesystem::path& folder, int cores) {
  return std::make_unique<PowercapMeter>(folder, cores);
}

}  // namespace hetra::detail
