#include "check/overwrites.hpp"

#include <fmt/core.h>

#include "memory/buffer_state.hpp"
#include "support/text.hpp"

namespace hetra::detail {
namespace {

// A program could write fewer bytes than this by chance.
constexpr std::size_t least_evidence = 4;

// It varies with the address, so that no constant or copied value looks like it. No byte is a bool.
std::byte pattern_at(const std::byte* address) {
  std::uint64_t bits = reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
  return static_cast<std::byte>(2 + (bits >> 32) % 254);
}

// Calls visit(first element, its address, the row's bytes).
template <class Visit>
void for_each_row_of(const AccessRecord& access, const std::vector<Box3>& boxes,
                     const Visit& visit) {
  const BufferState& buffer = state_of(access);
  if (!buffer.is_plain) return;
  for (const Box3& box : boxes) {
    const Box3 part = shifted(box, access.box.lo);
    for (Index i = part.lo[0]; i < part.hi[0]; ++i) {
      for (Index j = part.lo[1]; j < part.hi[1]; ++j) {
        const Extent3 first{i, j, part.lo[2]};
        visit(first,
              buffer.host +
                  static_cast<std::size_t>(offset_of(first, buffer.strides)) * buffer.element_size,
              static_cast<std::size_t>(part.extent()[2]) * buffer.element_size);
      }
    }
  }
}

}  // namespace

void write_pattern(const AccessRecord& access, const std::vector<Box3>& boxes) {
  for_each_row_of(access, boxes, [](const Extent3& /*first*/, std::byte* row, std::size_t bytes) {
    for (std::byte& byte : std::span(row, bytes)) byte = pattern_at(&byte);
  });
}

void require_pattern_gone(const Label& label, const AccessRecord& access,
                          const std::vector<Box3>& boxes) {
  const BufferState& buffer = state_of(access);
  const std::size_t size = buffer.element_size;
  for_each_row_of(access, boxes, [&](Extent3 first, const std::byte* row, std::size_t bytes) {
    for (std::size_t at = 0, untouched = 0; at < bytes; at += size) {
      const bool is_kept =
          std::ranges::all_of(std::span(row + at, size),
                              [](const std::byte& byte) { return byte == pattern_at(&byte); });
      untouched = is_kept ? untouched + size : 0;
      if (untouched < least_evidence) continue;
      first[2] += static_cast<Index>((at + size - untouched) / size);
      misuse(label, fmt::format("it declares overwrite(), but leaves element {} of {} unwritten; "
                                "out() keeps such elements",
                                describe_index(first, buffer.rank), describe(buffer)));
    }
  });
}

}  // namespace hetra::detail
