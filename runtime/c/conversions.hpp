// Between the plain structs of hetra.h and the runtime's boxes, which always have three dimensions.
#pragma once

#include "handles.hpp"

namespace hetra::detail::c {

// Calls visit(T{}) for a type that has a name.
template <class Visit>
void for_number_type(hetra_type type, const Visit& visit) {
  if (type == HETRA_INT32) return visit(std::int32_t{});
  if (type == HETRA_INT64) return visit(std::int64_t{});
  for_floating_type(type, visit);
}

// All of these refuse what is not valid.
std::size_t size_of_type(hetra_type type);
void require_dimensions(int dimensions);
Extent3 padded_numbers(const std::int64_t* numbers, int count, Index filler, const char* what);
Box3 padded_box(const hetra_box* box, const char* what);
// From the handle's own indices to those that start at 0.
Box3 box_within(const hetra_buffer& buffer, const hetra_box* box, const char* what);
// For the first five modes.
Mode plain_mode(int mode);

hetra_box c_box(const Box3& box, int dimensions);
hetra_view c_view(const RawView& raw, hetra_type type, int dimensions, const Extent3& first);
// Its `offset` is 0.
RawView host_view_of(const hetra_buffer& buffer);

}  // namespace hetra::detail::c
