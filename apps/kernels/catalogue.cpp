#include "catalogue.hpp"

#include <hetra/runtime.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "available_memory.hpp"

namespace hetra::kernels {
namespace {

constexpr std::array entries{&saxpy_entry,     &nbody_entry,   &mandelbrot_entry, &perlin_entry,
                             &matmul_entry,    &jacobi_entry,  &transpose_entry,  &matvec_entry,
                             &histogram_entry, &cholesky_entry};

// A dry run takes addresses but no memory. This is a quarter of those that x86-64 has.
constexpr double address_space = 0x1p45;

const Entry& entry_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Entry* entry : entries) {
    if (entry->info.name == name) return *entry;
    names.push_back(entry->info.name);
  }
  throw UsageError(fmt::format("'{}' is not a kernel; there are {}", name, fmt::join(names, ", ")));
}

std::optional<std::string> shortage_for(const Room& room, const Runtime& runtime) {
  if (runtime.config().dry_run) return apps::shortage_of(room.data * sizeof(double), address_space);
  const bool copies_on_host = std::ranges::any_of(runtime.devices(), [](const DeviceInfo& device) {
    return device.kind != DeviceKind::cpu && (device.runs_on_host || device.simulated);
  });
  return apps::shortage_of((room.data * (copies_on_host ? 2 : 1) + room.checking) * sizeof(double));
}

}  // namespace

std::span<const ProblemInfo> problems() {
  static const auto infos = [] {
    std::array<ProblemInfo, entries.size()> all;
    std::ranges::transform(entries, all.begin(), &Entry::info);
    return all;
  }();
  return infos;
}

const ProblemInfo& problem_named(std::string_view name) { return entry_named(name).info; }

std::unique_ptr<Problem> make_problem(Runtime& runtime, std::string_view name,
                                      const Options& options) {
  const Entry& entry = entry_named(name);
  const Index size = options.size.value_or(entry.info.default_size);
  const Index block = options.block.value_or(entry.info.default_block);
  if (size < 1) throw UsageError(fmt::format("{}: the size {} is not positive", name, size));
  if (options.block && !entry.info.is_graph()) {
    throw UsageError(fmt::format("{} has no tiles, so it takes no block", name));
  }
  if (options.block && block < 1) {
    throw UsageError(fmt::format("{}: the block {} is not positive", name, block));
  }
  const Room room = entry.room(static_cast<double>(size));
  if (const auto shortage = shortage_for(room, runtime)) {
    throw UsageError(fmt::format("{}: the size {} {}", name, size, *shortage));
  }
  auto problem = entry.make({runtime, size, std::min(block, size), options.wrapped});
  runtime.wait();
  return problem;
}

}  // namespace hetra::kernels
