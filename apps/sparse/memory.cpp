#include "memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <limits>
#include <memory>
#include <sstream>
#include <string_view>

namespace hetra::sparse {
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
  for (bytes /= 1000; bytes >= 1000 && unit + 1 < units.size(); bytes /= 1000) ++unit;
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

std::optional<std::string> memory_shortage(const MemoryNeed& need) {
  const double matrix = (need.rows + 1) * sizeof(std::int64_t) +
                        need.entries * (sizeof(std::int32_t) + need.value_bytes);
  const double vectors = (need.rows + need.cols) * need.value_bytes;
  const double needed = matrix + std::max(vectors, need.scratch_bytes);
  const double available = available_memory();
  if (needed <= available) return std::nullopt;
  return fmt::format("needs {} of memory, but {} is available", size_text(needed),
                     size_text(available));
}

void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  // This is only advice, so a kernel that declines it is no error.
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace hetra::sparse
