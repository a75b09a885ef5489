// The buffers of hetra.h, their owners, and the program's views of them.
#include <fmt/core.h>

#include "conversions.hpp"

namespace c = hetra::detail::c;

namespace hetra::detail::c {
namespace {

BufferShape c_shape(hetra_type type, int dimensions, const std::int64_t* extent) {
  require_dimensions(dimensions);
  BufferShape shape{.type = &type_tag<hetra_buffer>,
                    .element_size = size_of_type(type),
                    .rank = dimensions,
                    .extent = padded_numbers(extent, dimensions, 1, "the extent")};
  if (type < 0) for_number_type(type, [&]<class T>(T /*zero*/) { shape.type = &type_tag<T>; });
  return shape;
}

// In place of a source line.
SourceLine called(const char* function) { return {function, 0}; }

Core& core_of(hetra_runtime* runtime) { return detail_core(given(runtime, "the runtime").runtime); }

// The message has the handle's own indices, and holds for any order of dimensions.
void require_inside(const hetra_buffer& buffer, const Box3& part) {
  const Extent3 extent = buffer.ref.box().extent();
  for (int d = 0; d < 3; ++d) {
    if (part.lo[d] >= 0 && part.hi[d] <= extent[d]) continue;
    const Index first = buffer.first[d];
    refuse(fmt::format("the indices {} to {} are not among the buffer's {} to {}",
                       first + part.lo[d], first + part.hi[d] - 1, first, first + extent[d] - 1));
  }
}

struct Hold {
  BufferRef buffer;
  TaskHandle task;
};

hetra_status acquire(const char* call, hetra_runtime* runtime, const hetra_buffer* buffer, int mode,
                     std::optional<int> root, hetra_view* view) {
  return guarded(call, [&] {
    given(view, "the place for the view") = {};
    auto hold = std::make_unique<Hold>(Hold{given(buffer, "the buffer").ref});
    const BufferRef& ref = hold->buffer;
    if (root && mode != HETRA_IN && mode != HETRA_OUT)
      refuse("the mode must be HETRA_IN or HETRA_OUT");
    hold->task =
        root ? open_host_view_on(core_of(runtime), called(call), ref, plain_mode(mode), *root)
             : open_host_view(core_of(runtime), called(call),
                              {ref.buffer(), ref.box(), nullptr, plain_mode(mode)});
    const bool is_here = !root || *root == runtime->runtime.rank();
    *view = c_view(is_here ? host_view_of(*buffer) : RawView{}, buffer->type, buffer->dimensions,
                   buffer->first);
    view->hold = hold.release();
  });
}

Ownership<3> equal_runs(const hetra_buffer& buffer, int ranks) {
  const Box3 whole{{}, buffer.ref.box().extent()};
  const int slowest = 3 - buffer.dimensions;
  Ownership<3> portions;
  for (const auto& [run, rank] : blocks(Extent{whole.hi[slowest]}, ranks)) {
    Box3& box = portions.emplace_back(Portion<3>{whole, rank}).box;
    box.lo[slowest] = run.lo[0];
    box.hi[slowest] = run.hi[0];
  }
  return portions;
}

}  // namespace
}  // namespace hetra::detail::c

hetra_status hetra_allocate(hetra_runtime* runtime, hetra_type type, int dimensions,
                            const int64_t* extent, hetra_buffer** buffer) {
  return c::guarded(__func__, [&] {
    hetra_buffer*& made = c::cleared(buffer, "the place for the buffer");
    made =
        new hetra_buffer{allocate_buffer(c::core_of(runtime), c::c_shape(type, dimensions, extent),
                                         c::called("hetra_allocate")),
                         type, dimensions};
  });
}

hetra_status hetra_wrap(hetra_runtime* runtime, void* data, hetra_type type, int dimensions,
                        const int64_t* extent, const int64_t* strides, hetra_buffer** buffer) {
  return c::guarded(__func__, [&] {
    hetra_buffer*& made = c::cleared(buffer, "the place for the buffer");
    hetra::detail::BufferShape shape = c::c_shape(type, dimensions, extent);
    shape.host = data;
    if (strides != nullptr && dimensions > 1)
      shape.strides = c::padded_numbers(strides, dimensions - 1, 0, "the strides");
    made = new hetra_buffer{wrap_buffer(c::core_of(runtime), shape, c::called("hetra_wrap")), type,
                            dimensions};
  });
}

hetra_status hetra_slice(const hetra_buffer* buffer, const hetra_box* box, hetra_buffer** slice) {
  return c::guarded(__func__, [&] {
    hetra_buffer*& made = c::cleared(slice, "the place for the slice");
    const hetra_buffer& whole = c::given(buffer, "the buffer");
    const hetra::detail::Box3 part = c::box_within(whole, box, "the box");
    c::require_inside(whole, part);
    made = new hetra_buffer{whole.ref.slice(part, whole.dimensions), whole.type, whole.dimensions};
  });
}

hetra_status hetra_renumber(hetra_buffer* buffer, const int64_t* first) {
  return c::guarded(__func__, [&] {
    hetra_buffer& own = c::given(buffer, "the buffer");
    own.first = c::padded_numbers(first, own.dimensions, 0, "the first index");
  });
}

void hetra_free_buffer(hetra_buffer* buffer) { delete buffer; }

hetra_status hetra_acquire(hetra_runtime* runtime, const hetra_buffer* buffer, int mode,
                           hetra_view* view) {
  return c::acquire(__func__, runtime, buffer, mode, std::nullopt, view);
}

hetra_status hetra_acquire_on(hetra_runtime* runtime, const hetra_buffer* buffer, int mode,
                              int root, hetra_view* view) {
  return c::acquire(__func__, runtime, buffer, mode, root, view);
}

void hetra_release(hetra_view* view) {
  if (view == nullptr) return;
  const std::unique_ptr<c::Hold> hold(static_cast<c::Hold*>(std::exchange(*view, {}).hold));
  if (hold) hold->task.close_view();
}

hetra_status hetra_distribute(hetra_runtime* runtime, const hetra_buffer* buffer, int count,
                              const hetra_portion* portions) {
  return c::guarded(__func__, [&] {
    hetra::detail::Core& core = c::core_of(runtime);
    const hetra_buffer& own = c::given(buffer, "the buffer");
    if (count < 0) c::refuse(fmt::format("there cannot be {} portions", count));
    hetra::Ownership<3> owners;
    if (count == 0) owners = c::equal_runs(own, runtime->runtime.ranks());
    for (int i = 0; i < count; ++i) {
      const hetra_portion& portion = (&c::given(portions, "the list of portions"))[i];
      owners.push_back({c::box_within(own, &portion.box, "a portion"), portion.rank});
    }
    distribute(core, own.ref, hetra::detail::partition_of(owners), c::called("hetra_distribute"));
  });
}
