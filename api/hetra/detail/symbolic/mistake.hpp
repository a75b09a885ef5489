// A body is instantiated for symbolic values and then several times for native ones. A mistake that
// the first has explained would make each of the others print a page of errors. So the explanation
// raises a flag at compile time, by defining a friend function, and the others are left out.
#pragma once

namespace hetra::detail::symbolic {

struct MistakeFlag {
  friend auto is_raised(MistakeFlag);
};

template <class>
struct RaiseMistakeFlag {
  friend auto is_raised(MistakeFlag /*flag*/) { return true; }
};

template <class T, class...>
struct DependentOn {
  using Type = T;
};

// False, for the static_assert of a function whose return type is deduced.
template <class... T>
inline constexpr bool mistake =
    sizeof(RaiseMistakeFlag<typename DependentOn<void, T...>::Type>) == 0;

template <class... T>
inline constexpr bool follows_mistake =
    requires { is_raised(typename DependentOn<MistakeFlag, T...>::Type{}); };

}  // namespace hetra::detail::symbolic

#define HETRA_CANNOT_WRITE                                                                      \
  "a portable kernel cannot write to a buffer that is given as in(), nor to a const variable: " \
  "pass the buffer as out() or inout()"
