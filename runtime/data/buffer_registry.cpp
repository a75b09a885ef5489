#include "data/buffer_registry.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <bit>
#include <optional>

#include "support/text.hpp"

namespace hetra::detail {
namespace {

Index address_of(const BufferState& buffer) { return reinterpret_cast<std::intptr_t>(buffer.host); }

int size_class(const BufferState& buffer) {
  return static_cast<int>(std::bit_width(buffer.span_bytes()));
}

// Whether any element of `buffer` has a byte in [begin, end).
bool touches(const BufferState& buffer, Index begin, Index end) {
  const auto size = static_cast<Index>(buffer.element_size);
  if (end <= address_of(buffer)) return false;
  Index at = std::max<Index>(0, begin - address_of(buffer)) / size;
  Index plane = at / buffer.strides[0];
  Index row = at % buffer.strides[0] / buffer.strides[1];
  Index column = at % buffer.strides[1];
  // Move on to the first element at or after that place.
  if (column >= buffer.extent[2]) {
    column = 0;
    ++row;
  }
  if (row >= buffer.extent[1]) {
    column = row = 0;
    ++plane;
  }
  at = offset_of({plane, row, column}, buffer.strides);
  return plane < buffer.extent[0] && address_of(buffer) + at * size < end;
}

bool share_memory(const BufferState& a, const BufferState& b) {
  const auto size = static_cast<Index>(a.element_size);
  if (!touches(b, address_of(a), address_of(a) + static_cast<Index>(a.span_bytes()))) return false;
  for (Index plane = 0; plane < a.extent[0]; ++plane) {
    for (Index row = 0; row < a.extent[1]; ++row) {
      const Index begin = address_of(a) + offset_of({plane, row, 0}, a.strides) * size;
      if (touches(b, begin, begin + a.extent[2] * size)) return true;
    }
  }
  return false;
}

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

BufferRef BufferRegistry::allocate(const BufferShape& shape, SourceLine where, TaskRef creator) {
  auto buffer = std::make_shared<BufferState>(shape, where, is_sparse_);
  const std::scoped_lock lock(mutex_);
  return enrol(std::move(buffer), creator);
}

BufferRef BufferRegistry::wrap(const BufferShape& shape, SourceLine where, TaskRef creator) {
  if (shape.host == nullptr && shape.extent.size() != 0) {
    throw UsageError(fmt::format("{}: cannot wrap a null pointer", describe(where)));
  }
  auto buffer = std::make_shared<BufferState>(shape, where);
  const std::scoped_lock lock(mutex_);
  if (buffer->box().empty()) return enrol(std::move(buffer), creator);

  BufferState* live = find_overlap(*buffer);
  if (live == nullptr) {
    wrapped_[size_class(*buffer)].emplace(buffer->host, buffer.get());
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
  if (creator.id == 0) live->wrapper = std::this_thread::get_id();
  add_reference(*live);
  return {live, *box};
}

BufferRef BufferRegistry::enrol(std::shared_ptr<BufferState> buffer, TaskRef creator) {
  BufferState& state = *buffer;
  state.core = core_;
  state.creator = creator;
  if (creator.id == 0) state.wrapper = std::this_thread::get_id();
  state.registry = shared_from_this();
  live_.emplace(&state, std::move(buffer));
  return {&state, state.box()};
}

BufferState* BufferRegistry::find_overlap(const BufferState& buffer) const {
  const auto address = [](Index value) {
    return reinterpret_cast<const std::byte*>(std::max<Index>(value, 0));
  };
  const std::byte* end = address(address_of(buffer) + static_cast<Index>(buffer.span_bytes()));
  for (const auto& [bits, by_address] : wrapped_) {
    auto other = by_address.lower_bound(address(address_of(buffer) - (Index{1} << bits)));
    for (; other != by_address.end() && other->first < end; ++other) {
      if (share_memory(buffer, *other->second)) return other->second;
    }
  }
  return nullptr;
}

std::shared_ptr<BufferState> BufferRegistry::forget(BufferState& buffer) {
  if (!buffer.owned() && !buffer.box().empty()) {
    ByAddress& by_address = wrapped_[size_class(buffer)];
    by_address.erase(by_address.find(buffer.host));
  }
  std::shared_ptr<BufferState> last = std::move(live_.extract(&buffer).mapped());
  if (discard_ && buffer.on_devices) discard_(last);
  return last;
}

void BufferRegistry::drop_reference(BufferState& buffer) {
  std::shared_ptr<BufferState> last;  // goes after the lock, and may take the registry with it
  const std::scoped_lock lock(mutex_);
  if (buffer.references.fetch_sub(1, std::memory_order_acq_rel) != 1 || buffer.orphaned) return;
  // Tasks count references to an owned buffer. They spare themselves that for wrapped memory,
  // which has to stay until the next wait() in any case.
  if (buffer.owned() || buffer.last_epoch <= waited_epoch_) {
    last = forget(buffer);
  } else {
    buffer.orphaned = true;
    orphans_.push_back(&buffer);
  }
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
    const bool is_used = buffer.last_epoch > registry_.waited_epoch_ || buffer.directory;
    if (is_used && buffer.wrapper == std::this_thread::get_id()) found.push_back(&buffer);
  };
  if (only != nullptr) {
    consider(*only);
  } else {
    for (const auto& [bits, by_address] : registry_.wrapped_) {
      for (const auto& [address, buffer] : by_address) consider(*buffer);
    }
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
