#include "grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "block.hpp"
#include "elf.hpp"
#include "misuse.hpp"
#include "shared_memory.hpp"
#include "traffic_meter.hpp"

namespace hetra::test::cuda {
namespace {

std::size_t count_of(Dim size) { return std::size_t{size.x} * size.y * size.z; }

Dim index_in(Dim size, std::size_t at) {
  if (at < size.x) return {static_cast<unsigned>(at), 0, 0};
  return {static_cast<unsigned>(at % size.x), static_cast<unsigned>(at / size.x % size.y),
          static_cast<unsigned>(at / size.x / size.y)};
}

class GridRun final : public Executor {
 public:
  GridRun(HostModule& module, const GridSettings& settings)
      : module_(module),
        settings_(settings),
        shared_(module.shared_arrays()),
        block_(settings.is_reversed) {}

  // A child grid may start at any time after its launch. It starts as late as it can in forward
  // order, and once its parent's block has ended in reverse.
  void run(const Grid& grid) {
    const std::size_t blocks = count_of(grid.blocks);
    for (std::size_t at = 0; at < blocks; ++at) {
      run_block(grid, settings_.is_reversed ? blocks - 1 - at : at);
      if (settings_.is_reversed || at + 1 == blocks) {
        for (const Grid& child : std::exchange(children_, {})) run(child);
      }
    }
  }

  const CudaDouble::Traffic& traffic() const { return meter_.total; }

  const Position& position() const override {
    position_.thread = index_in(position_.block_size, block_.thread());
    return position_;
  }

  void access(const void* pointer, unsigned long bytes, unsigned long alignment, Access how,
              const void* site) override {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (block_.stack().holds(address, bytes)) {
      if (how == Access::atomic) throw Misuse("an atomic is on global or shared memory");
      return;
    }
    if ((address & (alignment - 1)) != 0) throw Misuse("an access is aligned to its size");
    if (is_global(address, bytes)) {
      if (settings_.measures_traffic) meter_.access(block_.thread(), address, bytes, site);
    } else if (!shared_.access(address, bytes, how, block_.thread())) {
      throw Misuse(fmt::format("a {} stays within the memory that it was given, or a shared array",
                               how == Access::read ? "load" : "store"));
    }
  }

  void divide_by_zero() override { throw Misuse("no integer is divided by zero"); }

  void barrier(int line) override {
    if (settings_.measures_traffic) meter_.meet(block_.thread());
    block_.barrier(line);
  }

  unsigned long long shuffle_down(unsigned mask, unsigned long long bits, unsigned delta,
                                  int width) override {
    if (settings_.measures_traffic) meter_.meet(block_.thread());
    return block_.shuffle_down(mask, bits, delta, width);
  }

  void launch(const HostKernel& kernel, Dim blocks, Dim threads,
              const void* const* parameters) override {
    const auto entry = std::ranges::find(module_.entries(), kernel.address,
                                         [](const auto& each) { return each.kernel.address; });
    Grid child(*entry, blocks, threads, parameters);
    for (const std::uintptr_t pointer : child.pointers()) {
      if (!is_global(pointer, 0)) throw Misuse("a child grid is given only global memory");
    }
    if (children_.size() >= settings_.most_pending_children) {
      refused_launches_[block_.thread()] = true;
      return;
    }
    children_.push_back(std::move(child));
    ++meter_.total.child_grids;
  }

  bool take_launch_error() override {
    const bool was_refused = refused_launches_[block_.thread()];
    refused_launches_[block_.thread()] = false;
    return was_refused;
  }

 private:
  bool is_global(std::uintptr_t address, std::size_t bytes) const {
    return std::ranges::any_of(settings_.memory,
                               [&](const auto& range) { return range.holds(address, bytes); });
  }

  void run_block(const Grid& grid, std::size_t index) {
    position_ = {{}, index_in(grid.blocks, index), grid.threads, grid.blocks};
    const std::size_t threads = count_of(grid.threads);
    refused_launches_.assign(threads, false);
    shared_.start_block();
    if (settings_.measures_traffic) meter_.start_block(threads);
    std::vector<const void*> values(grid.parameters.size());
    std::ranges::transform(grid.parameters, values.begin(),
                           [](const auto& bytes) { return bytes.data(); });
    const HostKernel& kernel = grid.entry->kernel;
    try {
      block_.run(
          threads, [&] { kernel.call(kernel.address, values.data()); },
          [&] { shared_.pass_barrier(); });
    } catch (const Misuse& misuse) {
      throw Misuse(fmt::format("{} (block {}, thread {})", misuse.what(), index, block_.thread()));
    }
  }

  HostModule& module_;
  const GridSettings& settings_;
  mutable Position position_;
  SharedMemory shared_;
  TrafficMeter meter_;
  std::vector<bool> refused_launches_;
  std::deque<Grid> children_;
  Block block_;
};

}  // namespace

Grid::Grid(const HostModule::Entry& launched, Dim grid_size, Dim block_size,
           const void* const* values)
    : entry(&launched), blocks(grid_size), threads(block_size) {
  if (count_of(blocks) == 0 || blocks.x >= 1U << 31 || std::max(blocks.y, blocks.z) >= 1U << 16)
    throw Misuse("the grid is within the limits");
  if (count_of(threads) == 0 || count_of(threads) > entry->most_threads || threads.z > 64)
    throw Misuse("the block is within the limits and the kernel's launch bounds");
  for (unsigned at = 0; at < entry->kernel.parameter_count; ++at) {
    const auto* bytes = static_cast<const std::byte*>(values[at]);
    parameters.emplace_back(bytes, bytes + entry->kernel.parameters[at].size);
  }
}

std::vector<std::uintptr_t> Grid::pointers() const {
  std::vector<std::uintptr_t> found;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (!entry->kernel.parameters[at].is_pointer) continue;
    const auto address = read_unaligned<std::uintptr_t>(parameters[at].data());
    if (address != 0) found.push_back(address);
  }
  return found;
}

CudaDouble::Traffic run_grid(HostModule& module, const Grid& grid, const GridSettings& settings) {
  GridRun run(module, settings);
  const auto lock = module.attach(run);
  run.run(grid);
  return run.traffic();
}

}  // namespace hetra::test::cuda
