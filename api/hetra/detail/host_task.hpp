// Submits a task whose body is an ordinary callable.
#pragma once

#include <hetra/detail/binding.hpp>
#include <hetra/detail/hint_filter.hpp>
#include <hetra/future.hpp>

#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

namespace hetra::detail {

template <class A>
inline constexpr bool is_access = false;
template <class T, int Rank>
inline constexpr bool is_access<Access<T, Rank>> = true;

template <class A>
inline constexpr bool is_reduction = false;
template <class T, int Rank, class Operation>
inline constexpr bool is_reduction<Reduction<T, Rank, Operation>> = true;

// An argument that needs no work from the runtime when the task runs.
template <class A>
concept Direct =
    is_access<A> || is_reduction<A> || std::is_same_v<A, Priority> || (PlainValue<A> && !IsHint<A>);

// A task's private copy. One of a single element needs no allocation.
template <class T, int Rank, class Operation>
class PrivateCopy {
 public:
  explicit PrivateCopy(const Reduction<T, Rank, Operation>& given)
      : buffer_(detail_ref(given.access.buffer).buffer()),
        target_(host_view_of(given.access)),
        operation_(given.operation),
        single_(given.identity) {}

  View<T, Rank>& begin() {
    if (target_.size() > 1) several_.assign(static_cast<std::size_t>(target_.size()), {single_});
    const Extent<Rank> extent = target_.extent();
    return own_ = {several_.empty() ? &single_ : &several_.front().value, extent,
                   unpad<Rank>(dense_strides(pad(extent)))};
  }
  void end() {
    const CombiningLock lock(*buffer_);
    const T* next = several_.empty() ? &single_ : &several_.front().value;
    if constexpr (RoundedSum<Operation, T>) {
      const Extent3 extent = pad(target_.extent());
      const Extent3 strides = buffer_->strides;
      for (Index row = 0; row < extent[0] * extent[1]; ++row, next += extent[2]) {
        T* const first = target_.data() + offset_of({row / extent[1], row % extent[1], 0}, strides);
        add_exactly(*buffer_, reinterpret_cast<RealPart<T>*>(first),
                    reinterpret_cast<const RealPart<T>*>(next), extent[2] * parts_in<T>);
      }
    } else {
      for (T& element : target_) element = operation_(element, *next++);
    }
  }

 private:
  struct Element {  // a std::vector<bool> has no array
    T value;
  };

  BufferHeader* buffer_;
  View<T, Rank> target_;
  Operation operation_;
  T single_;
  std::vector<Element> several_;
  View<T, Rank> own_;
};

template <class A>
A& before_body(A& kept) {
  return kept;
}
template <class T, int Rank, class Operation>
View<T, Rank>& before_body(PrivateCopy<T, Rank, Operation>& kept) {
  return kept.begin();
}

template <class A>
void after_body(A& /*kept*/) {}
template <class T, int Rank, class Operation>
void after_body(PrivateCopy<T, Rank, Operation>& kept) {
  kept.end();
}

template <class A>
auto stored(A&& argument) {
  if constexpr (is_access<std::decay_t<A>>) {
    return host_view_of(argument);
  } else if constexpr (is_reduction<std::decay_t<A>>) {
    return PrivateCopy(argument);
  } else {
    return std::decay_t<A>(std::forward<A>(argument));
  }
}

template <class Closure>
inline constexpr ClosureType closure_type{
    [](void* closure) { (*static_cast<Closure*>(closure))(); },
    std::is_trivially_destructible_v<Closure>
        ? nullptr
        : +[](void* closure) { static_cast<Closure*>(closure)->~Closure(); }};

template <class Body, class... Args>
TaskHandle submit_direct(Core& core, const Label& label, int priority, Body&& body,
                         Args&&... args) {
  const auto make_closure = [&] {
    return [run = std::forward<Body>(body), ... kept = stored(std::forward<Args>(args))]() mutable {
      run(detail::before_body(kept)...);
      (detail::after_body(kept), ...);
    };
  };
  using Closure = decltype(make_closure());
  static_assert(alignof(Closure) <= Draft::closure_alignment, "the task's body is over-aligned");

  Draft draft(
      core, label,
      (std::size_t{is_access<std::decay_t<Args>> || is_reduction<std::decay_t<Args>>} + ... + 0),
      sizeof(Closure));
  [[maybe_unused]] auto note = [next = draft.accesses()]<class A>(const A& argument) mutable {
    if constexpr (is_access<A> || is_reduction<A>) new (next++) AccessRecord(record_of(argument));
  };
  (note(args), ...);
  new (draft.closure()) Closure(make_closure());
  return draft.submit(closure_type<Closure>, priority);
}

template <class Maker, class State>
VariantFunction<> erase_body(std::shared_ptr<State> state) {
  return [state = std::move(state)](const Box3& /*chunk*/, [[maybe_unused]] RawViews views) {
    std::apply(
        [&](auto& body, auto&... bindings) {
          // Named, so that a body may take its views by reference.
          // NOLINTNEXTLINE(cppcoreguidelines-slicing): see CheckedView
          [&](auto&&... given) { body(given...); }(bindings.template get<Maker>(views)...);
        },
        *state);
  };
}

template <class A>
std::size_t operands_in(const A& /*argument*/) {
  return IsHint<A> ? 0 : 1;
}
template <class T, int Rank>
std::size_t operands_in(const std::vector<Access<T, Rank>>& list) {
  return list.size();
}

template <class Body, class... Args>
TaskHandle submit_general(Core& core, const Label& label, Body&& body, Args&&... args) {
  Submission submission;
  const std::size_t count = (operands_in(args) + ... + 0);
  submission.call.arguments.reserve(count);
  submission.operands.reserve(count);
  submission.accesses.reserve(count);
  (apply_hint<0>(submission, args), ...);
  without_hints(
      [&]<class... Given>(Given&&... given) {
        using State =
            std::tuple<std::decay_t<Body>,
                       decltype(bind_argument<0>(submission, std::forward<Given>(given)))...>;
        // Braces bind the arguments from left to right.
        auto state = std::make_shared<State>(State{
            std::forward<Body>(body), bind_argument<0>(submission, std::forward<Given>(given))...});
        if constexpr (!(Direct<std::decay_t<Args>> && ...) ||
                      (is_reduction<std::decay_t<Args>> || ...)) {
          submission.call.cpu = erase_body<Pointers>(state);
        }
        submission.checked = erase_body<Checked>(std::move(state));
      },
      std::forward<Args>(args)...);
  return hand_over(core, label, std::move(submission));
}

template <class Body, class... Args>
TaskHandle submit_void(Core& core, SubmissionNeeds needs, const Label& label, Body&& body,
                       Args&&... args) {
  if constexpr ((Direct<std::decay_t<Args>> && ...)) {
    constexpr bool reduces = (is_reduction<std::decay_t<Args>> || ...);
    if (!needs.checks && !(reduces && needs.reductions)) [[likely]] {
      const int priority = priority_among(args...);
      return without_hints(
          [&]<class... Given>(Given&&... given) {
            return submit_direct(core, label, priority, std::forward<Body>(body),
                                 std::forward<Given>(given)...);
          },
          std::forward<Args>(args)...);
    }
  }
  return submit_general(core, label, std::forward<Body>(body), std::forward<Args>(args)...);
}

template <class A>
using BodyArgument =
    std::add_lvalue_reference_t<decltype(bind_argument<0>(std::declval<Submission&>(),
                                                          std::declval<A>())
                                             .template get<Pointers>(RawViews{}))>;

template <class Body>
struct ResultProbe {
  template <class... Given>
  auto operator()(Given&&... /*given*/) const {
    static_assert(std::is_invocable_v<Body&, BodyArgument<Given>...>,
                  "a task's body takes one parameter for each access or value that follows it");
    return std::type_identity<std::decay_t<std::invoke_result_t<Body&, BodyArgument<Given>...>>>{};
  }
};

template <class Body, class... Args>
auto submit_host_task(Core& core, SubmissionNeeds needs, const Label& label, Body&& body,
                      Args&&... args) {
  using Result = typename decltype(without_hints(ResultProbe<std::decay_t<Body>>{},
                                                 std::forward<Args>(args)...))::type;
  if constexpr (std::is_void_v<Result>) {
    return Future<>(
        submit_void(core, needs, label, std::forward<Body>(body), std::forward<Args>(args)...));
  } else {
    auto result = std::make_shared<std::optional<Result>>();
    auto keep_result = [result, run = std::forward<Body>(body)](auto&... given) mutable {
      result->emplace(run(given...));  // NOLINT(cppcoreguidelines-slicing): see CheckedView
    };
    return Future<Result>(
        submit_void(core, needs, label, std::move(keep_result), std::forward<Args>(args)...),
        result);
  }
}

}  // namespace hetra::detail
