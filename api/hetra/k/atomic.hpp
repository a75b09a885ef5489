// Updates of an element that other iterations update too. Each returns the value that it found, and
// orders no other access.
#pragma once

#include <hetra/detail/symbolic/value.hpp>

#include <atomic>
#include <concepts>

namespace hetra::detail::symbolic {

template <detail::ir::Atomic Kind, class Element, class... Values>
auto atomically(Element& element, const Values&... values) {
  using T = Native<Element>;
  static_assert(!std::is_const_v<Element>, "an atomic needs a buffer in out() or inout()");
  static_assert(KernelReal<T> && sizeof(T) >= 4,
                "an atomic works on integers of 32 or 64 bits, float and double");
  if constexpr (Symbolic<Element>) {
    return Value<T>(trace::atomic(Kind, element.cell(), {read_as<T>(values)...}));
  } else {
    constexpr auto order = std::memory_order_relaxed;
    const std::atomic_ref<T> shared(element);
    const T given[]{static_cast<T>(values)...};
    if constexpr (Kind == detail::ir::Atomic::add) return shared.fetch_add(given[0], order);
    if constexpr (Kind == detail::ir::Atomic::exchange) return shared.exchange(given[0], order);
    // Reading first leaves the cache line shared where nothing is to change.
    T found = shared.load(order);
    const auto changes = [&] {
      if (Kind == detail::ir::Atomic::compare_exchange) return found == given[0];
      return Kind == detail::ir::Atomic::min ? given[0] < found : found < given[0];
    };
    while (changes() && !shared.compare_exchange_weak(found, given[sizeof...(Values) - 1], order)) {
    }
    return found;
  }
}

}  // namespace hetra::detail::symbolic

namespace hetra::k {

template <class Element, detail::symbolic::RealOperand V>
auto atomic_add(Element& element, const V& value) {
  return detail::symbolic::atomically<detail::ir::Atomic::add>(element, value);
}

template <class Element, detail::symbolic::RealOperand V>
auto atomic_min(Element& element, const V& value) {
  return detail::symbolic::atomically<detail::ir::Atomic::min>(element, value);
}

template <class Element, detail::symbolic::RealOperand V>
auto atomic_max(Element& element, const V& value) {
  return detail::symbolic::atomically<detail::ir::Atomic::max>(element, value);
}

template <class Element, detail::symbolic::RealOperand V>
auto atomic_exchange(Element& element, const V& value) {
  return detail::symbolic::atomically<detail::ir::Atomic::exchange>(element, value);
}

// Stores `desired` if the element is `expected`.
template <detail::symbolic::IntegerOperand Element, detail::symbolic::IntegerOperand Expected,
          detail::symbolic::IntegerOperand Desired>
auto atomic_compare_exchange(Element& element, const Expected& expected, const Desired& desired) {
  return detail::symbolic::atomically<detail::ir::Atomic::compare_exchange>(element, expected,
                                                                            desired);
}

}  // namespace hetra::k
