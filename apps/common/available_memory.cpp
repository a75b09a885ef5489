#include "available_memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>
#include <string_view>

namespace hetra::apps {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

// Reads the line "KEY N kB" of a file in /proc, as bytes.
std::optional<double> proc_bytes(const fs::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    std::uint64_t kibibytes = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> kibibytes) {
      return static_cast<double>(kibibytes) * 1024;
    }
  }
  return std::nullopt;
}

// A group is bound by the limits of its ancestors too.
double least_limit(const fs::path& mount, fs::path group, const char* file) {
  double least = unlimited;
  for (group = group.relative_path();; group = group.parent_path()) {
    std::uint64_t limit = 0;
    if (std::ifstream(mount / group / file) >> limit) {
      least = std::min(least, static_cast<double>(limit));
    }
    if (group.empty()) return least;
  }
}

double cgroup_limit(const fs::path& root) {
  const fs::path mount = root / "sys/fs/cgroup";
  double least = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controller, group; std::getline(groups, id, ':') &&
                                          std::getline(groups, controller, ':') &&
                                          std::getline(groups, group);) {
    if (controller.empty()) {
      least = std::min(least, least_limit(mount, group, "memory.max"));
    } else if (controller == "memory") {
      least = std::min(least, least_limit(mount / "memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

double resource_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur);
}

std::string size_text(double bytes) {
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.1f} {}", bytes, units[unit]);
}

}  // namespace

double available_memory(const fs::path& root) {
  const auto used = [&](std::string_view key) {
    return proc_bytes(root / "proc/self/status", key).value_or(0);
  };
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  // A cgroup's own count of its use includes the page cache, which gives way on demand.
  return std::max(0.0, std::min({
                           proc_bytes(root / "proc/meminfo", "MemAvailable:").value_or(physical),
                           cgroup_limit(root) - used("VmRSS:"),
                           resource_limit(RLIMIT_AS) - used("VmSize:"),
                           resource_limit(RLIMIT_DATA) - used("VmData:"),
                       }));
}

std::optional<std::string> shortage_of(double bytes, double available) {
  if (bytes <= available) return std::nullopt;
  return fmt::format("needs {} of memory, but {} is available", size_text(bytes),
                     size_text(available));
}

}  // namespace hetra::apps
