// The compiled side of Site, Sequence and BoxTable.
#include <algorithm>
#include <climits>

#include "memory/buffer_state.hpp"
#include "site_state.hpp"

namespace hetra {
namespace {

// The arrays of a task on the CPU may take this much. More would not stay in a core's part of the
// last cache, and less would make the boxes' edges, which neighbours repeat, count for more.
constexpr std::size_t bytes_for_a_core = std::size_t{6} << 20;
// Fewer items would not outweigh the cost of a task.
constexpr Index least_items_of_task = 2048;
constexpr Index tasks_for_each_core = 3;
// Any card is filled many times over by these, and further batches can overlap their copies.
constexpr Index most_items_of_launch = Index{1} << 21;
constexpr std::size_t batches_in_budget = 8;

constexpr std::size_t most_spares = 1024;
constexpr std::size_t temporary_alignment = 64;

// A thread's temporaries. Sequences take blocks in order, and give them back when they end.
struct ThreadBlocks {
  std::vector<std::vector<std::byte>> blocks;
  std::size_t taken = 0;
};
thread_local ThreadBlocks thread_blocks;

}  // namespace

int Site::device() const { return state_->facts.device; }

bool Site::is_cpu() const { return state_->facts.kind == DeviceKind::cpu; }

Runtime& Site::runtime() const { return state_->runtime; }

Index Site::most_items(std::size_t bytes_for_each) const {
  const detail::SiteFacts& facts = state_->facts;
  const auto fitting = [&](std::size_t bytes) {
    return static_cast<Index>(bytes / std::max<std::size_t>(bytes_for_each, 1));
  };
  if (!is_cpu())
    return std::clamp<Index>(fitting(facts.budget / batches_in_budget), 1, most_items_of_launch);
  const Index for_all_cores =
      facts.cores > 1 ? facts.items / (tasks_for_each_core * facts.cores) : facts.items;
  return std::max(2 * least_items_of_task, std::min(fitting(bytes_for_a_core), for_all_cores));
}

std::vector<Segment> Site::batches(std::span<const Index> items, std::size_t bytes_for_each) const {
  const Index enough = is_cpu() ? least_items_of_task : most_items(bytes_for_each);
  std::vector<Segment> batches;
  Index in_last = enough;
  for (Index box = 0; const Index own : items) {
    if (in_last >= enough) {
      batches.push_back({box, box});
      in_last = 0;
    }
    batches.back().end = ++box;
    in_last += own;
  }
  return batches;
}

bool Site::runs_tasks() const { return is_cpu() && !runtime().config().check; }

Cost Site::cost_of(Index items) const {
  const auto count = static_cast<double>(items);
  return {state_->for_each_item.flops * count, state_->for_each_item.bytes * count};
}

detail::Timed Site::start_stopwatch(const detail::Label& name, Index items) const {
  if (items < 0) detail::misuse(name, "its share cannot be negative");
  const auto pieces = items > 0 ? state_->pieces : nullptr;
  if (!pieces && runs_tasks()) return {};
  return {{},
          std::make_shared<detail::Stopwatch>(pieces, detail::DeviceId{device()},
                                              static_cast<double>(items))};
}

Sequence::~Sequence() {
  thread_blocks.taken -= blocks_;
  if (buffers_.empty()) return;
  const std::scoped_lock lock(site_->mutex);
  site_->spare.insert(site_->spare.begin(), buffers_.begin(), buffers_.end());
  // Sequences whose sizes keep changing would otherwise pile them up.
  std::size_t bytes = 0;
  std::size_t count = 0;
  std::erase_if(site_->spare, [&](const auto& spare) {
    const auto& buffer = static_cast<const detail::BufferState&>(*spare.second.buffer());
    bytes += buffer.bytes(buffer.box());
    return ++count > most_spares || bytes > site_->facts.budget / 2;
  });
}

Runtime& Sequence::runtime() const { return site_->runtime; }

const std::string& Sequence::device() const { return site_->id; }

bool Sequence::take_spare(const void* type, const detail::Extent3& extent) {
  const std::scoped_lock lock(site_->mutex);
  const auto found = std::ranges::find_if(site_->spare, [&](const auto& spare) {
    return spare.first == type && spare.second.box().extent() == extent;
  });
  if (found == site_->spare.end()) return false;
  buffers_.push_back(std::move(*found));
  site_->spare.erase(found);
  return true;
}

void* Sequence::take_memory(const detail::Extent3& extent, std::size_t element_size) {
  if (extent[0] < 0 || extent[1] < 0 || extent[2] < 0)
    detail::misuse({"temporary", line_}, "it cannot have a negative size");
  if (where_ == Where::nowhere) return nullptr;
  auto& [blocks, taken] = thread_blocks;
  if (taken == blocks.size()) blocks.emplace_back();
  std::vector<std::byte>& block = blocks[taken];
  const std::size_t bytes = static_cast<std::size_t>(extent.size()) * element_size;
  if (block.size() < bytes + temporary_alignment)
    block = std::vector<std::byte>(bytes + temporary_alignment);
  ++taken;
  ++blocks_;
  void* start = block.data();
  std::size_t room = block.size();
  return std::align(temporary_alignment, bytes, start, room);
}

TableBox TableBox::of(const Box<3>& box) {
  TableBox result{};
  for (int d = 0; d < 3; ++d) {
    if (box.lo[d] < INT_MIN / 2 || box.hi[d] > INT_MAX / 2)
      throw UsageError("the corners of a table's box must be within 2^30 of 0");
    if (box.hi[d] < box.lo[d]) throw UsageError("a table's box cannot end before it begins");
    result.lo[d] = static_cast<int>(box.lo[d]);
    result.size[d] = static_cast<int>(box.hi[d] - box.lo[d]);
  }
  return result;
}

Index detail::append_box(TableBox& box, Index before) {
  box.before = static_cast<int>(before);
  double items = 1;
  for (const int size : box.size) items *= std::max(size, 0);
  if (static_cast<double>(before) + items > INT_MAX)
    throw UsageError("the boxes of a table must have fewer than 2^31 iterations in all");
  return before + static_cast<Index>(items);
}

}  // namespace hetra
