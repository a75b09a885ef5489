// Describes a launch of a portable kernel without a runtime or any data.
#pragma once

#include <hetra/detail/symbolic/record.hpp>

#include <cstdint>
#include <cstring>
#include <string_view>

#include "compiler/footprints.hpp"
#include "ir.hpp"

namespace hetra::test {

// A view of the buffer with this letter.
template <class Parameter>
struct Bound {
  char buffer;
  detail::Box3 box;
  bool narrowed = false;
};

template <class T = double, int Rank>
Bound<detail::ViewParameter<const T, Rank>> in(char buffer, Extent<Rank> extent,
                                               Extent<Rank> origin = {}) {
  return {buffer, detail::shifted({{}, detail::pad(extent)}, detail::pad(origin, 0))};
}

template <class T = double, int Rank>
Bound<detail::ViewParameter<T, Rank>> out(char buffer, Extent<Rank> extent,
                                          Extent<Rank> origin = {}) {
  return {buffer, in(buffer, extent, origin).box};
}

template <class T>
struct ParameterOf {
  using Type = detail::ScalarParameter<T>;
};
template <class Parameter>
struct ParameterOf<Bound<Parameter>> {
  using Type = Parameter;
};

template <int Rank = 1, class Body, class... Arguments>
const ir::Kernel& record(std::string_view name, Body, const Arguments&...) {
  return detail::recorded<Rank, Body, typename ParameterOf<Arguments>::Type...>(name);
}

template <class T>
detail::Argument erased(const T& value) {
  detail::Argument argument{.kind = detail::ArgumentKind::view, .size = sizeof value};
  if constexpr (detail::KernelValue<T>) {
    argument.kind = detail::ArgumentKind::scalar;
    std::memcpy(argument.value.data(), &value, sizeof value);
  }
  return argument;
}

template <class T>
detail::BoundArgument bound(const T& argument) {
  if constexpr (detail::KernelValue<T>) {
    return {};
  } else {
    return {reinterpret_cast<const void*>(std::uintptr_t{1} * argument.buffer), argument.box,
            argument.narrowed};
  }
}

template <int Rank, class Body, class... Arguments>
detail::Footprints footprints(std::string_view name, Box<Rank> range, Body body,
                              const Arguments&... arguments) {
  const detail::Call call{.name = name,
                          .rank = Rank,
                          .range = detail::pad(range),
                          .arguments = {erased(arguments)...},
                          .portable = &record<Rank>(name, body, arguments...)};
  const detail::BoundArgument all[]{bound(arguments)...};
  return {call, all};
}

template <int Rank, class Body, class... Arguments>
detail::Footprints footprints(Extent<Rank> range, Body body, const Arguments&... arguments) {
  return footprints("sample", Box<Rank>{{}, range}, body, arguments...);
}

}  // namespace hetra::test
