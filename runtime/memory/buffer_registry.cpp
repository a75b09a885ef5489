#include "memory/buffer_registry.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

// The box of `whole` that holds exactly the elements of `part`.
std::optional<Box3> place_in(const BufferState& whole, const BufferState& part) {
  const Index bytes = address_of(part) - address_of(whole);
  const auto size = static_cast<Index>(whole.element_size);
  if (whole.type != part.type || whole.rank != part.rank || bytes < 0 || bytes % size != 0) {
    return std::nullopt;
  }
  for (int d = 0; d < 2; ++d) {
    if (part.extent[d] > 1 && part.strides[d] != whole.strides[d]) return std::nullopt;
  }
  const Index at = bytes / size;
  const Extent3 corner{at / whole.strides[0], at % whole.strides[0] / whole.strides[1],
                       at % whole.strides[1]};
  const Box3 box = shifted(part.box(), corner);
  return contains(whole.box(), box) ? std::optional(box) : std::nullopt;
}

}  // namespace

BufferRef BufferRegistry::allocate(const BufferShape& shape, SourceLine where, TaskId creator) {
  auto buffer = std::make_shared<BufferState>(shape, where, [&](std::size_t bytes) {
    return is_sparse_ && !shape.is_private ? reserve_addresses(bytes) : spare_blocks_.take(bytes);
  });
  const std::scoped_lock lock(mutex_);
  return enrol(std::move(buffer), creator);
}

BufferRef BufferRegistry::adopt(BufferShape shape, std::shared_ptr<const void> owner,
                                SourceLine where, TaskId creator) {
  auto* const memory = static_cast<std::byte*>(const_cast<void*>(std::exchange(shape.host, {})));
  auto buffer = std::make_shared<BufferState>(shape, where, [&](std::size_t bytes) {
    return HostMemory(memory, {FreeMemory::Source::adopted, bytes, std::move(owner)});
  });
  buffer->first_user = BufferState::prefilled;
  const std::scoped_lock lock(mutex_);
  return enrol(std::move(buffer), creator);
}

BufferRef BufferRegistry::wrap(const BufferShape& shape, SourceLine where, TaskId creator) {
  if (shape.host == nullptr && shape.extent.size() != 0) {
    throw UsageError(fmt::format("{}: cannot wrap a null pointer", describe(where)));
  }
  auto buffer = std::make_shared<BufferState>(shape, where);
  const std::scoped_lock lock(mutex_);
  if (buffer->box().empty()) return enrol(std::move(buffer), creator);

  BufferState* live = wrapped_.find_overlap(*buffer);
  if (live == nullptr) {
    wrapped_.insert(*buffer);
    return enrol(std::move(buffer), creator);
  }
  const auto box = place_in(*live, *buffer);
  if (!box) {
    throw UsageError(fmt::format(
        "{}: this memory overlaps {} without being a slice of it; wrap the whole once and slice "
        "that, or drop the earlier handle and wait() first",
        describe(where), describe(*live)));
  }
  if (shape.writable) live->writable = true;
  if (creator == 0) live->wrapper = std::this_thread::get_id();
  add_reference(*live);
  return {live, *box};
}

BufferRef BufferRegistry::enrol(std::shared_ptr<BufferState> buffer, TaskId creator) {
  BufferState& state = *buffer;
  state.core = core_;
  state.creator = creator;
  if (creator == 0) state.wrapper = std::this_thread::get_id();
  state.registry = shared_from_this();
  held_bytes_ += state.bytes(state.box());
  live_.emplace(&state, std::move(buffer));
  return {&state, state.box()};
}

std::shared_ptr<BufferState> BufferRegistry::forget(BufferState& buffer) {
  (buffer.owned() ? dropped_bytes_ : held_bytes_) -= buffer.bytes(buffer.box());
  if (buffer.owned()) {
    --dropped_count_;
  } else if (!buffer.box().empty()) {
    wrapped_.erase(buffer);
  }
  std::shared_ptr<BufferState> last = std::move(live_.extract(&buffer).mapped());
  if (discard_ && buffer.on_devices) discard_(last);
  return last;
}

void BufferRegistry::drop_reference(BufferState& buffer) {
  std::shared_ptr<BufferState> last;  // goes after the lock, and may take the registry with it
  const std::scoped_lock lock(mutex_);
  if (buffer.references.fetch_sub(1, std::memory_order_acq_rel) != 1 || buffer.orphaned) return;
  // Tasks hold an owned buffer. They spare themselves that for wrapped memory, which has to stay
  // until the next wait() in any case.
  if (buffer.owned()) {
    held_bytes_ -= buffer.bytes(buffer.box());
    dropped_bytes_ += buffer.bytes(buffer.box());
    ++dropped_count_;
    if (--buffer.holders == 0) last = forget(buffer);
    if (on_backlog_ && has_backlog()) on_backlog_();
  } else if (buffer.last_epoch <= waited_epoch_) {
    last = forget(buffer);
  } else {
    buffer.orphaned = true;
    orphans_.push_back(&buffer);
  }
}

void BufferRegistry::release(BufferState& buffer) {
  std::shared_ptr<BufferState> last;  // goes after the lock
  const std::scoped_lock lock(mutex_);
  last = forget(buffer);
}

// A program may run ahead by as much as it holds itself, and always by a few buffers.
bool BufferRegistry::has_backlog(double part) const {
  constexpr std::size_t least_limit = std::size_t{24} << 20;
  const auto limit = static_cast<double>(std::max(least_limit, held_bytes_.load()));
  return dropped_count_ >= 4 && static_cast<double>(dropped_bytes_.load()) > part * limit;
}

void BufferRegistry::waited_for(std::uint64_t epoch) {
  const std::scoped_lock lock(mutex_);
  waited_epoch_ = std::max(waited_epoch_, epoch);
  std::erase_if(orphans_, [&](BufferState* buffer) {
    if (buffer->references > 0) {
      buffer->orphaned = false;
      return true;
    }
    if (buffer->last_epoch > waited_epoch_) return false;
    forget(*buffer);
    return true;
  });
}

BufferRegistry::Settling::Settling(BufferRegistry& registry) : registry_(registry) {
  const std::scoped_lock lock(registry_.mutex_);
  if (!registry_.is_ending_) core_ = registry_.core_;
  ++registry_.settling_;
}

BufferRegistry::Settling::~Settling() {
  if (!buffers_.empty()) {
    buffers_.clear();
    registry_.waited_for(0);
  }
  const std::scoped_lock lock(registry_.mutex_);
  if (--registry_.settling_ == 0) registry_.settled_.notify_all();
}

const std::vector<BufferRef>& BufferRegistry::Settling::take_wrapped(BufferState* only) {
  const std::scoped_lock lock(registry_.mutex_);
  std::vector<BufferState*> found;
  const auto consider = [&](BufferState& buffer) {
    // What ranks share may have been used on another rank only.
    const bool is_used = buffer.last_epoch > registry_.waited_epoch_ || buffer.has(Layer::ranks);
    if (is_used && buffer.wrapper == std::this_thread::get_id()) found.push_back(&buffer);
  };
  if (only != nullptr) {
    consider(*only);
  } else {
    registry_.wrapped_.for_each(consider);
  }
  // Addresses differ between ranks, and the order must not.
  std::ranges::sort(found, {}, &BufferState::id);
  for (BufferState* buffer : found) {
    last_epoch_ = std::max(last_epoch_, buffer->last_epoch.exchange(0));
    buffers_.push_back(buffer->new_reference());
  }
  return buffers_;
}

void BufferRegistry::Settling::give_up() {
  for (const BufferRef& buffer : buffers_)
    note_use(static_cast<BufferState&>(*buffer.buffer()), last_epoch_);
}

void BufferRegistry::end_settling() {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  settled_.wait(lock, [&] { return settling_ == 0; });
}

void BufferRegistry::detach() {
  std::unique_lock lock(mutex_);
  discard_ = nullptr;
  on_backlog_ = nullptr;
  spare_blocks_.close();
  // A later runtime at the same address must not take these buffers for its own.
  for (const auto& entry : live_) entry.second->core = nullptr;
  lock.unlock();
  waited_for(UINT64_MAX);
}

void drop_last_reference(BufferHeader& buffer) noexcept {
  auto& state = static_cast<BufferState&>(buffer);
  state.registry->drop_reference(state);
}

}  // namespace hetra::detail
