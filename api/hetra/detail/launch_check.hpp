// Explains what is wrong with a launch before any other template can fail for it. It instantiates
// the body itself, as near to the program's call as can be, since a compiler lists every step
// between the two.
#pragma once

#include <hetra/detail/launch.hpp>

#include <type_traits>
#include <utility>

namespace hetra::detail {

template <class... T>
struct Types {
  template <class... More>
  Types<T..., More...> operator+(Types<More...>) const;
};

template <int Rank, class Argument>
auto binding_types() {
  if constexpr (IsHint<Argument>) {
    return Types<>();
  } else {
    return Types<decltype(bind_argument<Rank>(std::declval<Submission&>(),
                                              std::declval<Argument>()))>();
  }
}

template <int Rank, class... Arguments>
using BindingsFor = decltype((Types<>() + ... + binding_types<Rank, Arguments>()));

struct Anything {
  Anything(const auto& /*value*/);
};

// Calling it is ambiguous exactly if the body takes these arguments. That does not instantiate the
// body.
template <class Body, class... Parameters>
struct RivalOf : Body {
  using Body::operator();
  std::false_type operator()(typename symbolic::DependentOn<Anything, Parameters>::Type...);
};

template <class Body, class... Parameters>
inline constexpr bool takes = !requires(RivalOf<Body, Parameters...> rival) {
  { rival(std::declval<Parameters>()...) } -> std::same_as<std::false_type>;
};

template <class Binding>
using StandInFor = decltype(ParameterOf<Binding>::Type::stand_in(0));

template <int Dimension>
using IndexStandIn = symbolic::Value<
    typename symbolic::DependentOn<Index, std::integral_constant<int, Dimension>>::Type>;

// It has no definition, so a launch that has been left out can never be part of a program.
[[noreturn]] void kernel_has_a_mistake();

// The type of the result says whether the launch is worth compiling. An alias for that type would
// add three lines to each of the compiler's messages.
template <class Code, int... Dimension, class... Bindings>
auto check_launch(std::integer_sequence<int, Dimension...> /*rank*/,
                  Types<Bindings...> /*bindings*/) {
  using symbolic::mistake;
  if constexpr (!requires { typename Code::Portable; }) {
    return std::true_type();
  } else if constexpr (!(ParameterOf<Bindings>::is_valid && ...)) {
    static_assert(mistake<Code>,
                  "a portable kernel takes numbers, structs that have a HETRA_STRUCT, and buffers "
                  "of those inside in(), out() or inout()");
    return std::false_type();
  } else if constexpr (!takes<typename Code::Portable, IndexStandIn<Dimension>...,
                              StandInFor<Bindings>...>) {
    static_assert(mistake<Code>,
                  "this kernel's lambda does not fit the launch: give it an `auto` parameter for "
                  "each dimension of the range, and then one for each argument");
    return std::false_type();
  } else {
    using Body = typename Code::Portable;
    using Result = decltype(Body{}(std::declval<IndexStandIn<Dimension>>()...,
                                   std::declval<StandInFor<Bindings>>()...));
    return std::bool_constant<!symbolic::follows_mistake<Result, Code, Bindings...>>();
  }
}

}  // namespace hetra::detail
