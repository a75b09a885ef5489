// A kernel launch or a task with variants, its types erased. The templates fill it in, and the
// runtime and the back ends read it.
#pragma once

#include <hetra/detail/box3.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

// The structs behind cudaStream_t, cl_command_queue and cl_mem, so that no SDK header is needed.
struct CUstream_st;
struct _cl_command_queue;
struct _cl_mem;

namespace hetra::detail::ir {
struct Kernel;
}

namespace hetra::detail {

class ElementSource;
struct BoxList;

// One buffer argument where a chunk runs. Element (0, 0, 0) of the view lies `offset` elements
// from the start of `memory`. A device holds only a part of the view, so that can be negative.
struct RawView {
  void* memory = nullptr;  // a host pointer, a CUDA device pointer or a cl_mem; null if untouched
  Index offset = 0;
  Extent3 extent;
  Extent3 strides;
  ElementSource* source = nullptr;  // for Submission::checked
};

enum class ArgumentKind : std::uint8_t {
  scalar,
  view,
  reduced,  // a private, dense copy that starts at the identity
};

// As far as it is told apart from the parameters of OpenCL C.
enum class NumberKind : std::uint8_t { other, integer, f32, f64 };

struct Argument {
  const std::byte* bytes() const { return large.empty() ? value.data() : large.data(); }

  ArgumentKind kind = ArgumentKind::scalar;
  std::size_t size = 0;  // bytes of the scalar, or of one element
  // The scalar, or a reduction's identity; unset for a type that is too large.
  alignas(16) std::array<std::byte, 16> value{};
  NumberKind number = NumberKind::other;
  std::vector<std::byte> large;  // in place of `value`, for a larger struct of a portable kernel
};

// `views` has one entry for each argument; that of a scalar is unused.
template <class... Context>
using VariantFunction =
    std::function<void(Context..., const Box3& chunk, std::span<const RawView> views)>;

// An OpenCL C kernel that takes the arguments in order, each buffer as a plain __global pointer.
struct OpenClSource {
  std::string_view text;
  std::string_view entry;
  Extent3 group{0, 0, 0};  // the work-group size that it needs; zeros leave it to the driver
  std::string_view options;
};

// On each kind of device, a hand-written variant takes the place of the portable body.
struct Call {
  std::string_view name;
  int rank = 1;
  Box3 range{{0, 0, 0}, {1, 1, 1}};
  std::vector<Argument> arguments;
  // The last arguments may not come from the call, but be globals that the portable body reads.
  std::size_t globals = 0;

  const ir::Kernel* portable = nullptr;
  std::string_view passes;
  VariantFunction<> cpu;  // the hand-written function, else the portable body's loop
  VariantFunction<CUstream_st*> cuda;
  VariantFunction<_cl_command_queue*> opencl;
  OpenClSource opencl_source;
  // If it has one, the range counts its boxes, and the arguments are those of all of them.
  std::shared_ptr<const BoxList> boxes;
};

}  // namespace hetra::detail
