// Turns a kernel's body into IR by calling it with symbolic arguments.
#pragma once

#include <hetra/detail/symbolic/view.hpp>

#include <atomic>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hetra::detail::ir {
struct Kernel;
}

namespace hetra::detail {
namespace symbolic {

template <class T>
constexpr ir::Parameter describe(ir::ParameterKind kind, int rank) {
  static_assert(KernelValue<T>,
                "the scalars and elements of a portable kernel are bool, integers of up to 64 "
                "bits, float, double, std::complex<float> or std::complex<double>");
  if constexpr (KernelComplex<T>) {
    return {kind, type_of<typename T::value_type>(), 2, rank};
  } else {
    return {kind, type_of<T>(), 1, rank};
  }
}

// The recordings of one body with one list of parameters: a list with an entry for each name.
struct Recording;
using Recordings = std::atomic<const Recording*>;

const ir::Kernel& find_or_record(Recordings& recordings, std::string_view name, int rank,
                                 std::initializer_list<ir::Parameter> parameters, void (*body)());

template <class Body, class... Parameters, int... Dimension, int... Position>
void call(std::integer_sequence<int, Dimension...>, std::integer_sequence<int, Position...>) {
  Body{}(Value<Index>(trace::input(Op::index, Type::i64, 0, Dimension))...,
         Parameters::stand_in(Position)...);
}

}  // namespace symbolic

template <class T>
struct ScalarParameter {
  static constexpr ir::Parameter description = symbolic::describe<T>(ir::ParameterKind::scalar, 0);

  static symbolic::Value<T> stand_in(int position) {
    const auto component = [position](int part) {
      return symbolic::trace::variable(
          symbolic::trace::input(ir::Op::scalar, description.type, position, part));
    };
    if constexpr (KernelComplex<T>) {
      return {component(0), component(1)};
    } else {
      return symbolic::Value<T>(component(0));
    }
  }
};

// T is const for a view that is only read.
template <class T, int Rank>
struct ViewParameter {
  static constexpr ir::Parameter description = symbolic::describe<std::remove_const_t<T>>(
      std::is_const_v<T> ? ir::ParameterKind::input : ir::ParameterKind::writable, Rank);

  static symbolic::View<T, Rank> stand_in(int position) {
    return symbolic::View<T, Rank>(position);
  }
};

template <class T, int Rank>
struct ReducedParameter : ViewParameter<T, Rank> {
  static constexpr ir::Parameter description =
      symbolic::describe<T>(ir::ParameterKind::reduced, Rank);
};

// The IR of Body for these parameters. It is recorded on first use, by any thread, and lasts as
// long as the process. Throws UsageError.
template <int Rank, class Body, class... Parameters>
const ir::Kernel& recorded(std::string_view name) {
  static symbolic::Recordings recordings{nullptr};
  return symbolic::find_or_record(recordings, name, Rank, {Parameters::description...}, [] {
    symbolic::call<Body, Parameters...>(std::make_integer_sequence<int, Rank>{},
                                        std::make_integer_sequence<int, sizeof...(Parameters)>{});
  });
}

}  // namespace hetra::detail
