// Builds the Plan of a kernel launch, or of a task with variants.
#pragma once

#include <hetra/detail/binding.hpp>
#include <hetra/detail/chunk_loop.hpp>
#include <hetra/detail/hint_filter.hpp>
#include <hetra/detail/symbolic/record.hpp>
#include <hetra/error.hpp>

#include <tuple>
#include <type_traits>

namespace hetra::detail {

template <class Binding>
struct ParameterOf;

template <class T>
struct ParameterOf<ValueBinding<T>> {
  static_assert(KernelValue<T>,
                "a portable kernel takes numbers, and buffers inside in(), out() or inout()");
  using Type = ScalarParameter<T>;
  static constexpr bool reduced = false;
};

template <class T, int Rank, bool Reduced>
struct ParameterOf<ViewBinding<T, Rank, Reduced>> {
  static_assert(KernelValue<std::remove_const_t<T>>,
                "the buffers of a portable kernel hold numbers or std::complex");
  using Type = std::conditional_t<Reduced, ReducedParameter<T, Rank>, ViewParameter<T, Rank>>;
  static constexpr bool reduced = Reduced;
};

// An argument of the chunk loop. One that is a reduced scalar gets a local to accumulate in.
template <class Value, bool InRegister>
struct LoopArgument {
  Value value;

  const Value& get() { return value; }
  void store() {}
};

template <class T, int Rank>
struct LoopArgument<View<T, Rank>, true> {
  View<T, Rank> target;
  T local = *target.data();

  View<T, Rank> get() {
    const auto ones = unpad<Rank>(Extent3{1, 1, 1});
    return {&local, ones, ones};
  }
  void store() { *target.data() = local; }
};

// g++ cannot see that a body with an array to reduce into never gets the local.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
template <class Body, bool Independent, int Rank, class... LoopArguments>
void run_loop(const Box<Rank>& chunk, LoopArguments... arguments) {
  run_vectorised([=] {
    [&](LoopArguments... local) {
      loop_over<Body, Independent>(chunk, local.get()...);
      (local.store(), ...);
    }(arguments...);
  });
}
#pragma GCC diagnostic pop

template <class Binding>
using PointerArgument =
    std::decay_t<decltype(std::declval<Binding&>().template get<Pointers>(RawViews{}))>;

template <class Body, int Rank, class... Bindings>
void run_portable(const Box<Rank>& chunk, [[maybe_unused]] RawViews views, Bindings... bindings) {
  constexpr bool reduces = (ParameterOf<Bindings>::reduced || ...);
  if constexpr (reduces) {
    const auto fits_register = [&]<class Binding>(const Binding& binding) {
      if constexpr (ParameterOf<Binding>::reduced) return views[binding.index].extent.size() == 1;
      return true;
    };
    if ((fits_register(bindings) && ...)) {
      return run_loop<Body, false>(
          chunk, LoopArgument<PointerArgument<Bindings>, ParameterOf<Bindings>::reduced>{
                     bindings.template get<Pointers>(views)}...);
    }
  }
  run_loop<Body, !reduces>(chunk, LoopArgument<PointerArgument<Bindings>, false>{
                                      bindings.template get<Pointers>(views)}...);
}

template <class Body, int Rank, class... Bindings>
void add_portable(Plan& plan, const Label& label) {
  try {
    plan.work.portable = &recorded<Rank, Body, typename ParameterOf<Bindings>::Type...>(label.name);
  } catch (const UsageError& error) {
    misuse(label, error.what());
  }
}

template <class Body, int Rank, class... Bindings>
void add_portable_loop(Plan& plan, const Bindings&... bindings) {
  plan.cpu_is_portable = true;
  plan.work.cpu = [=](const Box3& chunk, RawViews views) {
    run_portable<Body>(unpad<Rank>(chunk), views, bindings...);
  };
  plan.checked = [=](const Box3& chunk, [[maybe_unused]] RawViews views) __attribute__((cold)) {
    loop_over<Body, false>(unpad<Rank>(chunk), Bindings(bindings).template get<Checked>(views)...);
  };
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
template <class T, int Rank, bool Reduced>
inline constexpr bool can_be_copied<ViewBinding<T, Rank, Reduced>> =
    std::is_trivially_copyable_v<T>;
template <class T, int Rank>
inline constexpr bool can_be_copied<ListBinding<T, Rank>> = std::is_trivially_copyable_v<T>;

template <int Rank, class Code, class... Bindings>
void add_code(Plan& plan, const Label& label, const Code& code, Bindings... bindings) {
  static_assert((can_be_copied<Bindings> && ...),
                "only trivially copyable elements can be sent to a device");
  plan.type = &type_tag<Code, Bindings...>;
  constexpr bool has_cpu_function = requires { code.cpu_function; };
  if constexpr (requires { typename Code::Portable; }) {
    using Body = typename Code::Portable;
    add_portable<Body, Rank, Bindings...>(plan, label);
    if constexpr (!has_cpu_function) add_portable_loop<Body, Rank>(plan, bindings...);
  }
  if constexpr (requires { code.passes; }) plan.work.passes = code.passes;
  if constexpr (has_cpu_function) {
    plan.work.cpu = erase_variant<Rank, Pointers>(code.cpu_function, bindings...);
    plan.checked = erase_variant<Rank, Checked>(code.cpu_function, bindings...);
  }
  if constexpr (requires { code.cuda_function; }) {
    plan.work.cuda = erase_variant<Rank, Pointers, CudaStream>(code.cuda_function, bindings...);
  }
  if constexpr (requires { code.opencl_function; }) {
    plan.work.opencl =
        erase_variant<Rank, OpenClHandles, OpenClQueue>(code.opencl_function, bindings...);
  }
  if constexpr (requires { code.opencl_source; }) {
    static_assert(Rank > 0, "OpenCL C source needs a range: make it a variant of a Kernel");
    static_assert((fits_opencl_source<Bindings> && ...),
                  "a value passed to OpenCL C must be trivially copyable and at most 16 bytes");
    plan.work.opencl_source = code.opencl_source;
  }
}

template <int Rank, class Code, class... Args>
TaskHandle launch(Core& core, const Label& label, const Box3& range, const Code& code,
                  Args&&... args) {
  Plan plan;
  plan.form = Rank == 0 ? Form::variants : Form::kernel;
  plan.work.rank = Rank == 0 ? 1 : Rank;
  plan.work.range = range;
  plan.work.arguments.reserve(sizeof...(Args));
  plan.operands.reserve(sizeof...(Args));
  plan.accesses.reserve(sizeof...(Args));
  (apply_hint<Rank>(plan, args), ...);
  without_hints(
      [&]<class... Given>(Given&&... given) {
        // Braces bind the arguments from left to right.
        std::tuple<decltype(bind_argument<Rank>(plan, std::forward<Given>(given)))...> bindings{
            bind_argument<Rank>(plan, std::forward<Given>(given))...};
        std::apply([&](auto&... each) { add_code<Rank>(plan, label, code, each...); }, bindings);
      },
      std::forward<Args>(args)...);
  return submit_plan(core, label, std::move(plan));
}

}  // namespace hetra::detail
