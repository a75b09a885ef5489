// Runs a body natively and as generated code, and compares what the two leave in memory.
#pragma once

#include <hetra/detail/symbolic/record.hpp>
#include <hetra/view.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>
#include <valarray>
#include <vector>

#include "devices/codegen/runner.hpp"
#include "support/catch.hpp"

namespace hetra::test {

// The elements of a view argument. T is const for an input.
template <class T, int Rank = 1, bool Reduced = false>
struct Array {
  using Element = std::remove_const_t<T>;

  explicit Array(Extent<Rank> size) : extent(size), values(static_cast<std::size_t>(size.size())) {}
  // `make` gets each element's position.
  template <class Make>
  Array(Extent<Rank> size, Make make) : Array(size) {
    for (int at = 0; Element & value : values) value = static_cast<Element>(make(at++));
  }

  Extent<Rank> extent;
  std::valarray<Element> values;  // unlike a vector, contiguous for bool too
};

// A sum, so it starts at zero.
template <class T, int Rank = 1>
using Total = Array<T, Rank, true>;

template <class T>
bool close(T actual, T expected) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected;
  } else {
    // OpenCL allows its least accurate functions 16 units in the last place.
    const auto unit = std::numeric_limits<decltype(std::abs(expected))>::epsilon();
    return actual == expected || (std::isnan(std::abs(actual)) && std::isnan(std::abs(expected))) ||
           std::abs(actual - expected) / std::abs(expected) <= 16 * unit;
  }
}

// How each kind of argument is recorded, passed and checked.
template <class T>
struct Passing {
  using Parameter = detail::ScalarParameter<T>;

  static T native(T value) { return value; }
  static Input input(const T& value) {
    Input result{.argument = {.size = sizeof value}};
    std::memcpy(result.argument.value.data(), &value, sizeof value);
    return result;
  }
  static void check(const T&, const Bytes&, bool) {}
};

template <class T, int Rank, bool Reduced>
struct Passing<Array<T, Rank, Reduced>> {
  using Data = Array<T, Rank, Reduced>;
  using Element = typename Data::Element;
  using Parameter = std::conditional_t<Reduced, detail::ReducedParameter<T, Rank>,
                                       detail::ViewParameter<T, Rank>>;

  static View<T, Rank> native(Data& data) {
    const detail::Extent3 strides = detail::dense_strides(detail::pad(data.extent));
    return {std::begin(data.values), data.extent, detail::unpad<Rank>(strides)};
  }

  static Input input(const Data& data) {
    const auto bytes = std::as_bytes(std::span(std::begin(data.values), data.values.size()));
    return {{Reduced ? detail::ArgumentKind::reduced : detail::ArgumentKind::view, sizeof(T)},
            detail::pad(data.extent),
            {bytes.begin(), bytes.end()}};
  }

  static void check(const Data& expected, const Bytes& bytes, bool exactly) {
    const std::size_t count = expected.values.size();
    for (std::size_t at = 0; at < count; ++at) {
      Element actual{};
      std::memcpy(&actual, &bytes[at * sizeof(T)], sizeof(T));
      if constexpr (Reduced) {
        for (std::size_t other = at + count; other * sizeof(T) < bytes.size(); other += count) {
          Element term{};
          std::memcpy(&term, &bytes[other * sizeof(T)], sizeof(T));
          actual += term;
        }
      }
      const Element wanted = expected.values[at];
      if (exactly ? !std::ranges::equal(std::span(bytes).subspan(at * sizeof(T), sizeof(T)),
                                        std::as_bytes(std::span(&expected.values[at], 1)))
                  : !close(actual, wanted)) {
        const auto width = static_cast<std::size_t>(expected.extent[Rank - 1]);
        CAPTURE(at / width, at % width);
        FAIL_CHECK(+actual << " should be " << +wanted);
        return;
      }
    }
    SUCCEED();
  }
};

template <int Rank, class Body, class... Arguments>
void compare(const Trial& trial, Box<Rank> chunk, Body body, Arguments... arguments) {
  if (trial.records_afresh)
    detail::symbolic::body_of<Rank, Body, typename Passing<Arguments>::Parameter...>.recordings =
        nullptr;
  const ir::Kernel& kernel =
      detail::recorded<Rank, Body, typename Passing<Arguments>::Parameter...>(trial.name);
  const std::vector<Input> inputs{Passing<Arguments>::input(arguments)...};

  const detail::Box3 box = detail::pad(chunk);
  for (Index i = box.lo[0]; i < box.hi[0]; ++i) {
    for (Index j = box.lo[1]; j < box.hi[1]; ++j) {
      for (Index l = box.lo[2]; l < box.hi[2]; ++l) {
        if constexpr (Rank == 1) body(l, Passing<Arguments>::native(arguments)...);
        if constexpr (Rank == 2) body(j, l, Passing<Arguments>::native(arguments)...);
        if constexpr (Rank == 3) body(i, j, l, Passing<Arguments>::native(arguments)...);
      }
    }
  }

  for (const Result& result : run_everywhere(trial, kernel, box, inputs)) {
    CAPTURE(trial.name, result.where);
    std::size_t position = 0;
    (Passing<Arguments>::check(arguments, result.arguments[position++], trial.bit_exact), ...);
  }
}

}  // namespace hetra::test
