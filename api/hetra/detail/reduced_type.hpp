// What is known about a reduction from its types.
#pragma once

#include <hetra/access.hpp>
#include <hetra/detail/symbolic/operation.hpp>

#include <complex>
#include <concepts>
#include <functional>

namespace hetra::detail {

template <class T>
struct PartOf {
  using Type = T;
};

template <class T>
struct PartOf<std::complex<T>> {
  using Type = T;
};

// T itself, or the type of a complex number's parts.
template <class T>
using RealPart = typename PartOf<T>::Type;

template <class T>
inline constexpr Index parts_in = std::same_as<T, RealPart<T>> ? 1 : 2;

template <class Operation, class T>
constexpr ir::Combine combine_of() {
  using std::same_as;
  // A struct's own operator need not work member by member.
  if (std::is_class_v<T> && same_as<T, RealPart<T>>) return ir::Combine::other;
  if (same_as<Operation, Plus> || same_as<Operation, std::plus<>> ||
      same_as<Operation, std::plus<T>>)
    return ir::Combine::add;
  if (same_as<Operation, Multiplies>) return ir::Combine::multiply;
  if (same_as<Operation, Extreme<false>>) return ir::Combine::min;
  return same_as<Operation, Extreme<true>> ? ir::Combine::max : ir::Combine::other;
}

template <class T>
concept Rounded = std::same_as<RealPart<T>, float> || std::same_as<RealPart<T>, double>;

template <class Operation, class T>
concept RoundedSum = Rounded<T> && combine_of<Operation, T>() == ir::Combine::add;

}  // namespace hetra::detail
