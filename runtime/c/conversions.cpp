#include "conversions.hpp"

#include <fmt/core.h>

namespace hetra::detail::c {

std::size_t size_of_type(hetra_type type) {
  static constexpr std::array<std::size_t, 6> named{4, 8, 4, 8, 8, 16};
  if (type > 0) return static_cast<std::size_t>(type);
  if (type == 0 || type < HETRA_DOUBLE_COMPLEX) refuse(fmt::format("{} is not a type", type));
  return named[static_cast<std::size_t>(-1 - type)];
}

void require_dimensions(int dimensions) {
  if (dimensions < 1 || dimensions > 3)
    refuse(fmt::format("there must be 1, 2 or 3 dimensions, not {}", dimensions));
}

Extent3 padded_numbers(const std::int64_t* numbers, int count, Index filler, const char* what) {
  // So that no sum of a few overflows.
  constexpr Index farthest = Index{1} << 60;
  if (numbers == nullptr) refuse_null(what);
  Extent3 padded{filler, filler, filler};
  for (int d = 0; d < count; ++d) {
    if (numbers[d] < -farthest || numbers[d] > farthest)
      refuse(fmt::format("{} has {}, which is out of range", what, numbers[d]));
    padded[3 - count + d] = numbers[d];
  }
  return padded;
}

Box3 padded_box(const hetra_box* box, const char* what) {
  const int dimensions = given(box, what).dimensions;
  require_dimensions(dimensions);
  return {padded_numbers(box->lo, dimensions, 0, what),
          padded_numbers(box->hi, dimensions, 1, what)};
}

Box3 box_within(const hetra_buffer& buffer, const hetra_box* box, const char* what) {
  if (given(box, what).dimensions != buffer.dimensions) {
    refuse(fmt::format("{} has {} dimensions, but the buffer has {}", what, box->dimensions,
                       buffer.dimensions));
  }
  return shifted(padded_box(box, what), {-buffer.first[0], -buffer.first[1], -buffer.first[2]});
}

Mode plain_mode(int mode) {
  static constexpr std::array modes{Mode::in, Mode::out, Mode::overwrite, Mode::inout,
                                    Mode::commute};
  if (mode < 0 || mode > HETRA_COMMUTE)
    refuse(fmt::format("the mode cannot be {} here: see hetra_mode", mode));
  return modes[static_cast<std::size_t>(mode)];
}

hetra_box c_box(const Box3& box, int dimensions) {
  hetra_box plain{dimensions, {}, {1, 1, 1}};
  for (int d = 0; d < dimensions; ++d) {
    plain.lo[d] = box.lo[3 - dimensions + d];
    plain.hi[d] = box.hi[3 - dimensions + d];
  }
  return plain;
}

hetra_view c_view(const RawView& raw, hetra_type type, int dimensions, const Extent3& first) {
  hetra_view view{raw.memory, raw.offset, type, dimensions, {1, 1, 1}, {1, 1, 1}};
  for (int d = 0; d < dimensions; ++d) {
    const int own = 3 - dimensions + d;
    view.extent[d] = raw.extent[own];
    view.stride[d] = own == 2 ? 1 : raw.strides[own];
    view.first[d] = first[own];
  }
  return view;
}

RawView host_view_of(const hetra_buffer& buffer) {
  const BufferHeader& header = *buffer.ref.buffer();
  const Box3& box = buffer.ref.box();
  const Index skipped = box.empty() ? 0 : offset_of(box.lo, header.strides);
  return {header.host + skipped * static_cast<Index>(size_of_type(buffer.type)), 0, box.extent(),
          header.strides};
}

}  // namespace hetra::detail::c
