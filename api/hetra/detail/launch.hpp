// Builds the Submission of a kernel launch, or of a task with variants.
#pragma once

#include <hetra/detail/binding.hpp>
#include <hetra/detail/chunk_loop.hpp>
#include <hetra/detail/hint_filter.hpp>
#include <hetra/detail/reducing_loop.hpp>
#include <hetra/detail/symbolic/record.hpp>
#include <hetra/error.hpp>

#include <tuple>
#include <type_traits>

namespace hetra::detail {

// Gives the submission the body's IR, and the globals that the body reads now as further arguments.
// Returns Recorded::doubted.
symbolic::Recording* add_recording(Submission& submission, const Label& label,
                                   symbolic::PortableBody& body);
// Takes the IR away again if it does not compute what Submission::checked does.
void verify_recording(Submission& submission, const Label& label, symbolic::Recording& recording);

template <class Binding>
struct ParameterOf {
  static constexpr bool is_valid = false;
};

template <class T>
struct ParameterOf<ValueBinding<T>> {
  using Type = ScalarParameter<T>;
  static constexpr bool is_valid = KernelData<T>;
  static constexpr bool reduced = false;
};

template <class T, int Rank>
struct ParameterOf<ViewBinding<T, Rank>> {
  using Type = ViewParameter<T, Rank>;
  static constexpr bool is_valid = KernelData<std::remove_const_t<T>>;
  static constexpr bool reduced = false;
};

template <class T, int Rank, class Operation>
struct ParameterOf<ReducedBinding<T, Rank, Operation>> : ParameterOf<ViewBinding<T, Rank>> {
  using Type = ReducedParameter<T, Rank>;
  static constexpr bool reduced = true;
};

template <class Binding>
auto loop_argument(Binding& binding, RawViews views) {
  if constexpr (ParameterOf<Binding>::reduced) {
    return ReducedArgument{binding.template get<Pointers>(views), binding.operation,
                           binding.identity};
  } else {
    return binding.template get<Pointers>(views);
  }
}

template <class Body, int Rank, class... Bindings>
void run_portable(const Box<Rank>& chunk, [[maybe_unused]] RawViews views, Bindings... bindings) {
  if constexpr ((ParameterOf<Bindings>::reduced || ...)) {
    const auto fits_lanes = [&]<class Binding>(const Binding& binding) {
      if constexpr (ParameterOf<Binding>::reduced) return views[binding.index].extent.size() == 1;
      return true;
    };
    if ((fits_lanes(bindings) && ...))
      return reduce_in_lanes<Body>(chunk, loop_argument(bindings, views)...);
    reduce_in_memory<Body>(chunk, loop_argument(bindings, views)...);
  } else {
    run_vectorised([chunk, ... arguments = loop_argument(bindings, views)] {
      loop_over<Body, true>(chunk, arguments...);
    });
  }
}

template <class Binding>
void keep_large_value(Argument& /*argument*/, const Binding& /*binding*/) {}

template <class T>
void keep_large_value([[maybe_unused]] Argument& argument,
                      [[maybe_unused]] const ValueBinding<T>& binding) {
  // OpenCL promises only 1 KiB for all of a kernel's parameters.
  static_assert(sizeof(T) <= 512,
                "a struct that is an argument has at most 512 bytes: put a larger one in a buffer");
  if constexpr (sizeof(T) > sizeof argument.value) {
    const auto* first = reinterpret_cast<const std::byte*>(&binding.value);
    argument.large.assign(first, first + sizeof(T));
  }
}

template <class T, int Rank, class Operation>
void keep_large_value(Argument& argument, const ReducedBinding<T, Rank, Operation>& binding) {
  keep_large_value(argument, ValueBinding<T>{binding.identity});
}

// Where the CPU runs the body itself, a launch may be so short that the cost of a replay counts.
template <class Body, int Rank, bool RunsOnCpu, class... Bindings>
symbolic::Recording* add_portable(Submission& submission, const Label& label) {
  using Calls = symbolic::Calls<Rank, Body, typename ParameterOf<Bindings>::Type...>;
  if constexpr (RunsOnCpu) {
    submission.fingerprinter = Calls::folded_fingerprint;
  } else {
    submission.fingerprinter = Calls::fingerprint;
  }
  return add_recording(submission, label,
                       symbolic::body_of<Rank, Body, typename ParameterOf<Bindings>::Type...>);
}

template <class Body, int Rank, class... Bindings>
void add_portable_loop(Submission& submission, SubmissionNeeds needs, const Label& label,
                       symbolic::Recording* doubted, const Bindings&... bindings) {
  submission.cpu_is_portable = true;
  submission.call.cpu = [=](const Box3& chunk, RawViews views) {
    run_portable<Body>(unpad<Rank>(chunk), views, bindings...);
  };
  if (!needs.checks && doubted == nullptr) return;
  submission.checked = [=](const Box3& chunk,
                           [[maybe_unused]] RawViews views) __attribute__((cold)) {
    loop_over<Body, false>(unpad<Rank>(chunk), Bindings(bindings).template get<Checked>(views)...);
  };
  if (doubted != nullptr) verify_recording(submission, label, *doubted);
  if (!needs.checks) submission.checked = nullptr;
}

// A hand-written function as Work holds it. Rank is 0 for a task, which gets no chunk.
template <int Rank, class Maker, class... Context, class Function, class... Bindings>
VariantFunction<Context...> erase_variant(Function function, Bindings... bindings) {
  return [=](Context... context, [[maybe_unused]] const Box3& chunk,
             [[maybe_unused]] RawViews views) mutable {
    // NOLINTBEGIN(cppcoreguidelines-slicing): a parameter declared as View gives up the checks
    if constexpr (Rank == 0) {
      function(context..., bindings.template get<Maker>(views)...);
    } else {
      function(context..., unpad<Rank>(chunk), bindings.template get<Maker>(views)...);
    }
    // NOLINTEND(cppcoreguidelines-slicing)
  };
}

template <class Binding>
inline constexpr bool fits_opencl_source = true;
template <class T>
inline constexpr bool fits_opencl_source<ValueBinding<T>> =
    std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Argument::value);

template <class Binding>
inline constexpr bool can_be_copied = true;
template <class T, int Rank>
inline constexpr bool can_be_copied<ViewBinding<T, Rank>> = std::is_trivially_copyable_v<T>;
template <class T, int Rank>
inline constexpr bool can_be_copied<ListBinding<T, Rank>> = std::is_trivially_copyable_v<T>;

template <int Rank, class Code, class... Bindings>
void add_code(Submission& submission, SubmissionNeeds needs, const Label& label, const Code& code,
              Bindings... bindings) {
  static_assert((can_be_copied<Bindings> && ...),
                "only trivially copyable elements can be sent to a device");
  submission.type = &type_tag<Code, Bindings...>;
  constexpr bool has_cpu_function = requires { code.cpu_function; };
  if constexpr (requires { typename Code::Portable; }) {
    using Body = typename Code::Portable;

    [[maybe_unused]] Argument* next = submission.call.arguments.data();
    (keep_large_value(*next++, bindings), ...);
    [[maybe_unused]] symbolic::Recording* doubted =
        add_portable<Body, Rank, !has_cpu_function, Bindings...>(submission, label);
    if constexpr (!has_cpu_function)
      add_portable_loop<Body, Rank>(submission, needs, label, doubted, bindings...);
  }
  if constexpr (requires { code.passes; }) submission.call.passes = code.passes;
  if constexpr (has_cpu_function) {
    submission.call.cpu = erase_variant<Rank, Pointers>(code.cpu_function, bindings...);
    if (needs.checks)
      submission.checked = erase_variant<Rank, Checked>(code.cpu_function, bindings...);
  }
  if constexpr (requires { code.cuda_function; }) {
    submission.call.cuda =
        erase_variant<Rank, Pointers, CudaStream>(code.cuda_function, bindings...);
  }
  if constexpr (requires { code.opencl_function; }) {
    submission.call.opencl =
        erase_variant<Rank, OpenClHandles, OpenClQueue>(code.opencl_function, bindings...);
  }
  if constexpr (requires { code.opencl_source; }) {
    static_assert(Rank > 0, "OpenCL C source needs a range: make it a variant of a Kernel");
    static_assert((fits_opencl_source<Bindings> && ...),
                  "a value passed to OpenCL C must be trivially copyable and at most 16 bytes");
    submission.call.opencl_source = code.opencl_source;
  }
}

template <int Rank, class Code, class... Args>
void describe_launch(Submission& submission, SubmissionNeeds needs, const Label& label,
                     const Box3& range, const Code& code, Args&&... args) {
  submission.form = Rank == 0 ? Form::variants : Form::kernel;
  submission.call.rank = Rank == 0 ? 1 : Rank;
  submission.call.range = range;
  submission.call.arguments.reserve(sizeof...(Args));
  submission.operands.reserve(sizeof...(Args));
  submission.accesses.reserve(sizeof...(Args));
  (apply_hint<Rank>(submission, args), ...);
  without_hints(
      [&]<class... Given>(Given&&... given) {
        // Braces bind the arguments from left to right.
        std::tuple<decltype(bind_argument<Rank>(submission, std::forward<Given>(given)))...>
            bindings{bind_argument<Rank>(submission, std::forward<Given>(given))...};
        std::apply([&](auto&... each) { add_code<Rank>(submission, needs, label, code, each...); },
                   bindings);
      },
      std::forward<Args>(args)...);
}

template <int Rank, class Code, class... Args>
TaskHandle launch(Core& core, SubmissionNeeds needs, const Label& label, const Box3& range,
                  const Code& code, Args&&... args) {
  Submission submission;
  describe_launch<Rank>(submission, needs, label, range, code, std::forward<Args>(args)...);
  return hand_over(core, label, std::move(submission));
}

}  // namespace hetra::detail
