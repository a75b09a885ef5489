// The launches of hetra.h, and their footprints.
#include <fmt/core.h>

#include <set>

#include "arguments.hpp"
#include "footprints.hpp"

namespace hetra::detail::c {
namespace {

// The runtime keeps only a view of a source, and knows it again by its address.
std::string_view kept_for_good(const char* text) {
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string, std::less<>>;
  const std::scoped_lock lock(mutex);
  const auto found = texts.find(std::string_view(text));
  return found != texts.end() ? *found : *texts.emplace(text).first;
}

OpenClSource source_of(const Request& request) {
  const hetra_code& code = request.code;
  if (code.opencl_source == nullptr) return {};
  if (code.opencl != nullptr) refuse("the code has both an OpenCL body and OpenCL source");
  for (const hetra_argument& argument : request.arguments) {
    if (argument.mode == HETRA_VALUE && size_of_type(argument.type) > sizeof(Argument::value))
      refuse("a value that is passed to OpenCL C has at most 16 bytes");
  }
  return {kept_for_good(code.opencl_source),
          kept_for_good(&given(code.opencl_entry, "the name of the OpenCL kernel"))};
}

Neighbourhood neighbourhood_of(const hetra_buffer& buffer, const hetra_footprint& footprint,
                               int launch_dimensions) {
  constexpr Index widest = Index{1} << 40;
  Neighbourhood near;
  for (int d = 0; d < std::min(buffer.dimensions, launch_dimensions); ++d) {
    const Index below = footprint.below[d];
    const Index above = footprint.above[d];
    if (below < -widest || above < -widest)
      refuse("a footprint needs a width for each dimension of its buffer");
    if (below > widest || above > widest) continue;
    if (below + above < 0)
      refuse(fmt::format("a footprint from {} below to {} above is empty", below, above));
    const int own = 3 - buffer.dimensions + d;
    near.follows[static_cast<std::size_t>(own)] = 3 - launch_dimensions + d;
    near.offsets.lo[own] = -below - buffer.first[own];
    near.offsets.hi[own] = above + 1 - buffer.first[own];
  }
  return near;
}

// The body would run past the end of the buffer, since nothing cuts the range to fit.
void require_within(const Neighbourhood& near, const Box3& range, const Extent3& extent,
                    std::size_t argument) {
  if (range.empty()) return;
  const Box3 one{{}, {1, 1, 1}};
  const Extent3 last{range.hi[0] - 1, range.hi[1] - 1, range.hi[2] - 1};
  for (const Extent3& corner : {range.lo, last}) {
    const Box3 touched = near.of(shifted(one, corner), extent);
    for (int d = 0; d < 3; ++d) {
      const int leader = near.follows[static_cast<std::size_t>(d)];
      if (leader < 0 || (touched.hi[d] > 0 && touched.lo[d] < extent[d])) continue;
      refuse(fmt::format("the range includes the index {}, where argument {} has no element",
                         corner[leader], argument));
    }
  }
}

}  // namespace

void set_footprint(Operand& operand, const hetra_buffer& buffer, const hetra_footprint* footprint,
                   const Call& launch) {
  const int launch_dimensions = launch.rank;
  if (footprint == nullptr) {
    operand.neighbourhood.emplace();
  } else if (footprint->function == nullptr) {
    const Neighbourhood near = neighbourhood_of(buffer, *footprint, launch_dimensions);
    require_within(near, launch.range, buffer.ref.box().extent(), launch.arguments.size());
    operand.neighbourhood = near;
    operand.footprint = [near, extent = buffer.ref.box().extent()](const Box3& chunk) {
      return std::vector{near.of(chunk, extent)};
    };
  } else {
    operand.footprint = [own = *footprint, launch_dimensions, dimensions = buffer.dimensions,
                         first = buffer.first](const Box3& chunk) {
      const hetra_box asked = c_box(chunk, launch_dimensions);
      hetra_box touched{dimensions};
      own.function(&asked, own.context, &touched);
      touched.dimensions = dimensions;
      return std::vector{box_within({{}, 0, dimensions, first}, &touched, "a footprint")};
    };
  }
}

}  // namespace hetra::detail::c

hetra_status hetra_launch_from(const char* file, int line, hetra_runtime* runtime,
                               const hetra_code* code, const hetra_box* range, int count,
                               const hetra_argument* arguments, const hetra_hints* hints,
                               hetra_future** future) {
  using namespace hetra::detail;
  return c::submitted("hetra_launch", future, [&] {
    const c::Request request({file, line}, runtime, code, count, arguments, hints);
    Submission submission{.form = Form::kernel};
    submission.call.range = c::padded_box(range, "the range");
    submission.call.rank = range->dimensions;
    submission.call.opencl_source = c::source_of(request);
    c::describe_request(submission, request);
    return hand_over(detail_core(runtime->runtime), request.label, std::move(submission));
  });
}
