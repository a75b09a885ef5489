// Kernels, and hand-written variants of kernels and tasks.
#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/call.hpp>
#include <hetra/detail/chunk_loop.hpp>

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hetra {

using CudaStream = CUstream_st*;         // cudaStream_t
using OpenClQueue = _cl_command_queue*;  // cl_command_queue

// A buffer argument of an OpenCL queue function. Index (0, ...) lies `offset` elements into
// `memory`, which holds only what the chunk touches, so in a kernel the offset can be negative.
template <class T, int Rank = 1>
struct OpenClView {
  _cl_mem* memory = nullptr;
  Index offset = 0;
  Extent<Rank> extent;
  Extent<Rank> strides;
};

namespace detail {

struct Variant {};

template <class Body>
struct PortablePart {
  static_assert(std::is_empty_v<Body> && std::is_default_constructible_v<Body>,
                "a portable kernel cannot capture: pass the value to parallel_for as an argument");
  using Portable = Body;
  constexpr explicit PortablePart(const Body& /*body*/) {}
};

template <class Function>
struct CpuPart {
  using IsVariant = Variant;
  Function cpu_function;
};

template <class Function>
struct CudaPart {
  using IsVariant = Variant;
  Function cuda_function;
};

template <class Function>
struct OpenClPart {
  using IsVariant = Variant;
  Function opencl_function;
};

struct OpenClSourcePart {
  using IsVariant = Variant;
  OpenClSource opencl_source;
};

struct LastingText {
  template <std::convertible_to<std::string_view> Text>
  constexpr LastingText(Text&& given) : text(given) {
    static_assert(!std::is_same_v<std::remove_const_t<Text>, std::string>,
                  "this string would be gone before the kernel ran: give it a name first");
  }

  std::string_view text;
};

struct PassesPart {
  std::string_view passes;
};

template <class T>
concept VariantPart = requires { typename T::IsVariant; };

template <class T>
using PartFor =
    std::conditional_t<VariantPart<T> || std::is_same_v<T, PassesPart>, T, PortablePart<T>>;

}  // namespace detail

// A variant of a kernel gets the chunk's Box and then the arguments; that of a task, only the
// arguments. A device's variant gets its stream or queue before them, and only enqueues work.

template <class Function>
constexpr detail::CpuPart<Function> cpu(Function function) {
  return {std::move(function)};
}

// Its views hold device pointers, and are indexed as on the host.
template <class Function>
constexpr detail::CudaPart<Function> cuda(Function function) {
  return {std::move(function)};
}

template <class Function>
constexpr detail::OpenClPart<Function> opencl(Function function) {
  return {std::move(function)};
}

// An existing OpenCL C kernel, as it stands. Its dimension 0 is the launch's last index. `options`
// are for its compiler. The strings must outlive the launch.
constexpr detail::OpenClSourcePart opencl(detail::LastingText source, detail::LastingText entry,
                                          detail::LastingText options = "") {
  return {{source.text, entry.text, {0, 0, 0}, options.text}};
}

// For a kernel that needs a certain work-group size, in the order of the launch's indices.
template <int Rank>
constexpr detail::OpenClSourcePart opencl(detail::LastingText source, detail::LastingText entry,
                                          Extent<Rank> group, detail::LastingText options = "") {
  return {{source.text, entry.text, detail::pad(group), options.text}};
}

// Forces or forbids passes over the portable body, such as "vector=8,stage=off": docs/tuning.md.
// The string must outlive the launch.
constexpr detail::PassesPart passes(detail::LastingText list) { return {list.text}; }

// The body of a task that can run on more than the CPU.
template <detail::VariantPart... Parts>
struct Variants : Parts... {
  constexpr explicit Variants(Parts... parts) : Parts(std::move(parts))... {}
};

// A data-parallel loop body: a portable generic lambda, hand-written variants, or both. Where a
// device has a variant, it takes the lambda's place.
template <class... Parts>
class Kernel : public detail::PartFor<Parts>... {
 public:
  constexpr Kernel(std::string_view name, Parts... parts)
      : detail::PartFor<Parts>(std::move(parts))..., name_(name) {}

  constexpr std::string_view name() const { return name_; }

 private:
  std::string_view name_;
};

// Runs a kernel's lambda over `range` at once and on this thread, vectorised as in a launch. It is
// for the body of a task, and the arguments are its views and any other values.
template <int Rank, class Body, class... Args>
void run_here(const Box<Rank>& range, const Kernel<Body>& /*kernel*/, Args... args) {
  detail::run_vectorised([=] { detail::loop_over<Body, true>(range, args...); });
}

}  // namespace hetra
