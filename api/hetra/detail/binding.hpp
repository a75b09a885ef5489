// Turns each argument of submit or parallel_for into entries of a Submission, and into a binding,
// which later makes what the body gets from the RawViews of wherever it runs.
#pragma once

#include <hetra/access.hpp>
#include <hetra/detail/checked_view.hpp>
#include <hetra/detail/submission.hpp>
#include <hetra/kernel.hpp>
#include <hetra/view.hpp>

#include <cstring>
#include <hetra/detail/reduced_type.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace hetra::detail {

using RawViews = std::span<const RawView>;

// Each of these makes one kind of view.
struct Pointers {
  template <class T, int Rank>
  static View<T, Rank> make(const RawView& raw) {
    // Index 0 can lie outside a device's allocation, where pointer arithmetic is undefined.
    const auto address = reinterpret_cast<std::uintptr_t>(raw.memory) +
                         static_cast<std::uintptr_t>(raw.offset) * sizeof(T);
    return {reinterpret_cast<T*>(address), unpad<Rank>(raw.extent), unpad<Rank>(raw.strides)};
  }
};

struct Checked {
  template <class T, int Rank>
  static CheckedView<T, Rank> make(const RawView& raw) {
    return {Pointers::make<T, Rank>(raw), raw.source};
  }
};

struct OpenClHandles {
  template <class T, int Rank>
  static OpenClView<T, Rank> make(const RawView& raw) {
    return {static_cast<_cl_mem*>(raw.memory), raw.offset, unpad<Rank>(raw.extent),
            unpad<Rank>(raw.strides)};
  }
};

template <class T>
struct ValueBinding {
  T value;

  template <class Maker>
  T& get(RawViews /*views*/) {
    return value;
  }
};

template <class T, int Rank>
struct ViewBinding {
  std::size_t index = 0;

  template <class Maker>
  auto get(RawViews views) const {
    return Maker::template make<T, Rank>(views[index]);
  }
};

template <class T, int Rank, class Operation>
struct ReducedBinding : ViewBinding<T, Rank> {
  Operation operation;
  T identity;
};

template <class T>
inline constexpr NumberKind number_kind =
    std::is_same_v<T, float>                 ? NumberKind::f32
    : std::is_same_v<T, double>              ? NumberKind::f64
    : std::is_integral_v<T> && sizeof(T) > 1 ? NumberKind::integer
                                             : NumberKind::other;

template <class T, int Rank>
struct ListBinding {
  std::size_t first = 0;
  std::size_t count = 0;

  template <class Maker>
  auto get(RawViews views) const {
    using Element = decltype(Maker::template make<T, Rank>(views[0]));
    std::conditional_t<std::is_same_v<Maker, Checked>, CheckedList<T, Rank>, std::vector<Element>>
        list;
    list.reserve(count);
    for (const RawView& raw : views.subspan(first, count)) {
      list.push_back(Maker::template make<T, Rank>(raw));
    }
    return list;
  }
};

template <class T, int Rank>
AccessRecord record_of(const Access<T, Rank>& access) {
  const BufferRef& ref = detail_ref(access.buffer);
  return {ref.buffer(), ref.box(), nullptr, access.mode, false};
}

template <class T, int Rank, class Operation>
AccessRecord record_of(const Reduction<T, Rank, Operation>& reduction) {
  AccessRecord record = record_of(reduction.access);
  if constexpr (std::is_pointer_v<Operation>) {
    record.operation = reinterpret_cast<const void*>(reduction.operation);
  } else {
    record.operation = &type_tag<Operation>;
  }
  return record;
}

template <class T, int Rank>
View<T, Rank> host_view_of(const Access<T, Rank>& access) {
  const BufferRef& ref = detail_ref(access.buffer);
  const BufferHeader* buffer = ref.buffer();
  if (buffer == nullptr) return {};  // submission refuses it
  T* corner = reinterpret_cast<T*>(buffer->host);
  if (!ref.box().empty()) corner += offset_of(ref.box().lo, buffer->strides);
  return {corner, access.buffer.extent(), unpad<Rank>(buffer->strides)};
}

// Returns the new argument's position.
template <class T>
std::size_t add_argument(Submission& submission, ArgumentKind kind, const T* value = nullptr) {
  Argument& argument = submission.call.arguments.emplace_back();
  argument.kind = kind;
  argument.size = sizeof(T);
  argument.number = number_kind<std::remove_const_t<T>>;
  if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof argument.value) {
    if (value != nullptr) std::memcpy(argument.value.data(), value, sizeof(T));
  }
  submission.operands.emplace_back();
  return submission.operands.size() - 1;
}

template <class T, int Rank>
std::size_t add_access(Submission& submission, const Access<T, Rank>& access,
                       ArgumentKind kind = ArgumentKind::view, const T* identity = nullptr) {
  const std::size_t index = add_argument(submission, kind, identity);
  submission.operands[index].access = static_cast<int>(submission.accesses.size());
  submission.accesses.push_back(record_of(access));
  return index;
}

template <class T, class Operation>
void describe_reduction(Operand& operand, Operation operation, const T& identity) {
  operand.operation = combine_of<Operation, T>();
  operand.number = number_kind<RealPart<T>>;
  operand.fill = [identity](void* elements, Index count) {
    for (Index i = 0; i < count; ++i) static_cast<T*>(elements)[i] = identity;
  };
  operand.combine = [operation](void* elements, const void* terms, Index count) {
    T* const into = static_cast<T*>(elements);
    for (Index i = 0; i < count; ++i) into[i] = operation(into[i], static_cast<const T*>(terms)[i]);
  };
}

// Binder<A>::bind<LaunchRank>(submission, argument). The primary template passes a value through.
template <class T>
struct Binder {
  static constexpr bool is_value = true;

  template <int LaunchRank, class Value>
  static ValueBinding<T> bind(Submission& submission, Value&& value) {
    ValueBinding<T> binding{std::forward<Value>(value)};
    add_argument(submission, ArgumentKind::scalar, std::addressof(binding.value));
    return binding;
  }
};

template <class T, int Rank>
struct Binder<Access<T, Rank>> {
  template <int LaunchRank>
  static ViewBinding<T, Rank> bind(Submission& submission, const Access<T, Rank>& access) {
    return {add_access(submission, access)};
  }
};

template <class T, int Rank>
struct Binder<std::vector<Access<T, Rank>>> {
  template <int LaunchRank>
  static ListBinding<T, Rank> bind(Submission& submission,
                                   const std::vector<Access<T, Rank>>& list) {
    static_assert(LaunchRank == 0, "a list of accesses is an argument of a task, not of a kernel");
    const std::size_t first = submission.operands.size();
    for (const auto& access : list) add_access(submission, access);
    return {first, list.size()};
  }
};

template <class T, int Rank, class Footprint>
struct Binder<Narrowed<T, Rank, Footprint>> {
  template <int LaunchRank>
  static ViewBinding<T, Rank> bind(Submission& submission,
                                   const Narrowed<T, Rank, Footprint>& narrowed) {
    static_assert(LaunchRank > 0, "a footprint belongs to a kernel: give a task a slice instead");
    const std::size_t index = add_access(submission, narrowed.access);
    if constexpr (requires { detail_key(narrowed.footprint); })
      submission.operands[index].footprint_key = detail_key(narrowed.footprint);
    submission.operands[index].footprint = [function = narrowed.footprint](const Box3& chunk) {
      const auto touched = function(unpad<LaunchRank>(chunk));
      std::vector<Box3> boxes;
      if constexpr (std::is_convertible_v<decltype(touched), Box<Rank>>) {
        boxes.push_back(pad<Rank>(touched));
      } else if constexpr (std::is_convertible_v<decltype(touched), Box<LaunchRank>>) {
        static_assert(Rank == LaunchRank,
                      "a footprint has as many dimensions as its buffer: for halo(), wrap the "
                      "buffer with an Extent like the launch's");
      } else {
        for (const Box<Rank>& box : touched) boxes.push_back(pad(box));
      }
      return boxes;
    };
    return {index};
  }
};

template <class T, int Rank>
struct Binder<Weak<T, Rank>> {
  template <int LaunchRank>
  static ValueBinding<Buffer<T, Rank>> bind(Submission& submission,
                                            const Weak<T, Rank>& weak_access) {
    static_assert(LaunchRank == 0, "a kernel has no children, so it cannot have a weak access");
    submission.accesses.push_back(record_of(weak_access.access));
    submission.accesses.back().weak = true;
    add_argument<char>(submission, ArgumentKind::scalar);
    return {weak_access.access.buffer};
  }
};

template <class T, int Rank, class Operation>
struct Binder<Reduction<T, Rank, Operation>> {
  template <int LaunchRank>
  static ReducedBinding<T, Rank, Operation> bind(Submission& submission,
                                                 const Reduction<T, Rank, Operation>& r) {
    const std::size_t index = add_access(submission, r.access, ArgumentKind::reduced, &r.identity);
    submission.accesses.back() = record_of(r);
    describe_reduction(submission.operands[index], r.operation, r.identity);
    return {{index}, r.operation, r.identity};
  }
};

template <class T, int Rank>
struct Binder<Scratch<T, Rank>> {
  template <int LaunchRank>
  static ViewBinding<T, Rank> bind(Submission& submission, const Scratch<T, Rank>& memory) {
    static_assert(LaunchRank == 0, "scratch memory is an argument of a task, not of a kernel");
    const std::size_t index = add_argument<T>(submission, ArgumentKind::view);
    submission.operands[index].scratch_extent = pad(memory.extent);
    return {index};
  }
};

template <class A>
concept PlainValue = requires { Binder<A>::is_value; };

// LaunchRank is 0 for a task.
template <int LaunchRank, class A>
auto bind_argument(Submission& submission, A&& argument) {
  return Binder<std::decay_t<A>>::template bind<LaunchRank>(submission, std::forward<A>(argument));
}

}  // namespace hetra::detail
