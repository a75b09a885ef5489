#include "issue/pins.hpp"

#include <unistd.h>

namespace hetra::detail {
namespace {

// Staging a smaller buffer takes no longer than the calls do.
constexpr std::size_t least_pinned = std::size_t{256} << 10;

struct Travels : Attachment {
  static constexpr Layer layer = Layer::issue;

  std::size_t bytes = 0;
  bool has_tried = false;
  std::shared_ptr<Pin> pin;
};

// The system cannot page it out, so most of the memory has to stay free of it.
std::size_t most_pinned() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) / 4 *
         static_cast<std::size_t>(getpagesize());
}

void release_each(std::vector<std::weak_ptr<BufferState>>& buffers) {
  for (const auto& weak : std::exchange(buffers, {})) {
    if (const auto buffer = weak.lock()) Pins::release(*buffer);
  }
}

}  // namespace

std::shared_ptr<Pin> Pins::before_copy(BufferState& buffer, std::size_t bytes, Device& device) {
  const std::size_t span = buffer.span_bytes();
  if (span < least_pinned) return nullptr;
  if (!buffer.has(Layer::issue)) {
    auto& list = buffer.owned() ? owned_ : wrapped_;
    if (list.size() == list.capacity()) {
      std::erase_if(list, [](const auto& weak) { return weak.expired(); });
      list.reserve(2 * list.size());
    }
    list.push_back(buffer.weak_from_this());
    if (!buffer.owned()) has_wrapped_ = true;
  }
  // Wrapped memory goes there and back between any two waits, and loses its pin at each.
  auto& travels = buffer.attach<Travels>();
  travels.bytes += bytes;
  if (travels.bytes <= (buffer.owned() ? 1 : 2) * span || std::exchange(travels.has_tried, true))
    return travels.pin;

  auto pin = *bytes_ + span <= most_pinned() ? device.pin({buffer.host, span}) : nullptr;
  if (!pin) return nullptr;
  *bytes_ += span;
  travels.pin = {pin.release(), [total = bytes_, span](const Pin* own) {
                   delete own;
                   *total -= span;
                 }};
  return travels.pin;
}

void Pins::release_wrapped() {
  release_each(wrapped_);
  has_wrapped_ = false;
}

void Pins::release_all() {
  release_wrapped();
  release_each(owned_);
}

}  // namespace hetra::detail
