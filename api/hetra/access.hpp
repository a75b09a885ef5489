// How a task or kernel declares what it does with a buffer.
#pragma once

#include <hetra/buffer.hpp>
#include <hetra/footprint.hpp>

#include <concepts>
#include <cstdint>
#include <hetra/error.hpp>
#include <limits>
#include <type_traits>
#include <utility>

namespace hetra {

enum class Mode : std::uint8_t { in, out, inout, commute, reduce, overwrite };

// The body gets a View<T, Rank>, whose `T` is const for `in`. A std::vector of accesses is an
// argument of a task too, and gives a std::vector of views.
template <class T, int Rank = 1>
struct Access {
  Buffer<T, Rank> buffer;
  Mode mode = Mode::in;
};

namespace detail {

template <class T, int Rank>
Access<T, Rank> writing(Buffer<T, Rank>&& buffer, Mode mode) {
  static_assert(!std::is_const_v<T>, "a buffer of const elements can only be accessed with in()");
  return {std::move(buffer), mode};
}

template <class T, int Rank, class Footprint>
struct Narrowed {
  Access<T, Rank> access;
  Footprint footprint;
};

template <class T, int Rank>
struct Weak {
  Access<T, Rank> access;
};

template <class T, int Rank, class Operation>
struct Reduction {
  Access<T, Rank> access;
  Operation operation;
  T identity;
};

template <class T, int Rank>
struct Scratch {
  Extent<Rank> extent;
};

struct Plus {
  template <class T>
  static constexpr T identity() {
    return T{};
  }
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a + b);
  }
};

struct Multiplies {
  template <class T>
  static constexpr T identity() {
    return T{1};
  }
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a * b);
  }
};

template <bool Largest>
struct Extreme {
  template <class T>
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    static_assert(Limits::is_specialized, "give reduce() the identity of this type");
    if constexpr (Limits::has_infinity) {
      return Largest ? -Limits::infinity() : Limits::infinity();
    } else {
      return Largest ? Limits::lowest() : Limits::max();
    }
  }
  template <class T>
  constexpr T operator()(const T& a, const T& b) const {
    return (Largest ? a < b : b < a) ? b : a;
  }
};

}  // namespace detail

// For data that is only read. Any number of tasks may read a box at once.
template <class T, int Rank>
Access<const T, Rank> in(const Buffer<T, Rank>& buffer) {
  return {buffer, Mode::in};
}

// For data that is written and not read. Elements that are left unwritten keep their values.
template <class T, int Rank>
Access<T, Rank> out(Buffer<T, Rank> buffer) {
  return detail::writing(std::move(buffer), Mode::out);
}

// Like out, with the promise to write every element, so that the old values need not be copied to
// the device or rank. A kernel promises that for its footprint. --check verifies it.
template <class T, int Rank>
Access<T, Rank> overwrite(Buffer<T, Rank> buffer) {
  return detail::writing(std::move(buffer), Mode::overwrite);
}

// For data that is read and written. The task has the box to itself.
template <class T, int Rank>
Access<T, Rank> inout(Buffer<T, Rank> buffer) {
  return detail::writing(std::move(buffer), Mode::inout);
}

// Like inout, but consecutive commuting tasks run in any order, one at a time.
template <class T, int Rank>
Access<T, Rank> commute(Buffer<T, Rank> buffer) {
  return detail::writing(std::move(buffer), Mode::commute);
}

// For a kernel: `footprint` maps a chunk's Box to the Box, or the std::vector of them, that the
// chunk touches in this buffer.
template <class T, int Rank, class Footprint>
detail::Narrowed<const T, Rank, Footprint> in(const Buffer<T, Rank>& buffer, Footprint footprint) {
  return {in(buffer), std::move(footprint)};
}

template <class T, int Rank, class Footprint>
detail::Narrowed<T, Rank, Footprint> out(Buffer<T, Rank> buffer, Footprint footprint) {
  return {out(std::move(buffer)), std::move(footprint)};
}

template <class T, int Rank, class Footprint>
detail::Narrowed<T, Rank, Footprint> overwrite(Buffer<T, Rank> buffer, Footprint footprint) {
  return {overwrite(std::move(buffer)), std::move(footprint)};
}

template <class T, int Rank, class Footprint>
detail::Narrowed<T, Rank, Footprint> inout(Buffer<T, Rank> buffer, Footprint footprint) {
  return {inout(std::move(buffer)), std::move(footprint)};
}

// Only the task's children touch the data, so the task starts without waiting for it. The body
// gets the Buffer in place of a view.
template <class T, int Rank>
detail::Weak<T, Rank> weak(Access<T, Rank> access) {
  return {std::move(access)};
}

// The operations that reduce() knows the identities of.
inline constexpr detail::Plus plus;
inline constexpr detail::Multiplies multiplies;
inline constexpr detail::Extreme<false> minimum;
inline constexpr detail::Extreme<true> maximum;

// The body gets a private copy that starts at `identity`, and is then combined into the buffer,
// element by element. `operation` must be associative and commutative. A buffer of the runtime's
// that nothing has used yet starts at the identity too.
template <class T, int Rank, class Operation>
detail::Reduction<T, Rank, Operation> reduce(Buffer<T, Rank> buffer, Operation operation,
                                             std::type_identity_t<T> identity) {
  static_assert(std::is_trivially_copyable_v<T>, "a reduced type must be trivially copyable");
  if constexpr (std::is_arithmetic_v<T> && (std::same_as<Operation, detail::Plus> ||
                                            std::same_as<Operation, detail::Multiplies>)) {
    if (identity != Operation::template identity<T>()) {
      throw UsageError(
          "reduce: the identity of plus is 0, and that of multiplies is 1. Every private copy "
          "starts from it, so put a starting value into the buffer instead");
    }
  }
  detail::fill_if_unused(detail_ref(buffer), &identity);
  return {detail::writing(std::move(buffer), Mode::reduce), std::move(operation), identity};
}

template <class T, int Rank, class Operation>
detail::Reduction<T, Rank, Operation> reduce(Buffer<T, Rank> buffer, Operation operation) {
  static_assert(
      requires { Operation::template identity<T>(); },
      "a reduction of your own needs its identity: reduce(buffer, operation, identity)");
  return reduce(std::move(buffer), operation, Operation::template identity<T>());
}

// Uninitialised memory for one run of a task, on the device that runs it.
template <class T, int Rank = 1>
detail::Scratch<T, Rank> scratch(Extent<Rank> extent) {
  static_assert(std::is_trivially_copyable_v<T>, "scratch memory holds trivially copyable types");
  return {extent};
}

template <class T>
detail::Scratch<T, 1> scratch(Index size) {
  return scratch<T>(Extent{size});
}

}  // namespace hetra
