// Your own structs in portable kernels: as elements, as arguments and as variables.
#pragma once

#include <hetra/detail/symbolic/aggregate.hpp>

#include <cstddef>

// Lets portable kernels use a plain struct. It lists all of the members in their order, and stands
// in the struct's namespace or in the global one.
//
//   struct Particle { double x[3]; float mass; int cell; };
//   HETRA_STRUCT(Particle, x, mass, cell);
//
// It declares a function, which only types are ever taken from. The structured binding in it fails
// to compile if a member has been left out. The constructor takes copies, because each value in
// braces is read before the next one is evaluated.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define HETRA_STRUCT(Type, first, ...)                                                           \
  [[maybe_unused]] inline auto hetra_struct(::hetra::detail::StructTag<Type>,                    \
                                            ::HetraGlobalScope*) {                               \
    using HetraType = Type;                                                                      \
    [[maybe_unused]] const auto list_every_member = [](HetraType& hetra_whole) {                 \
      [[maybe_unused]] auto& [listed_##first HETRA_EACH(HETRA_BIND, __VA_ARGS__)] = hetra_whole; \
    };                                                                                           \
    struct HetraMembers {                                                                        \
      explicit HetraMembers(::hetra::detail::symbolic::CellReader& hetra_cells)                  \
          : first(hetra_cells) HETRA_EACH(HETRA_READ, __VA_ARGS__) {}                            \
      HetraMembers(HETRA_STAND_IN(first) given_##first HETRA_EACH(HETRA_TAKE, __VA_ARGS__))      \
          : first(given_##first) HETRA_EACH(HETRA_COPY, __VA_ARGS__) {}                          \
      HETRA_DECLARE(first) HETRA_EACH(HETRA_DECLARE, __VA_ARGS__)                                \
    };                                                                                           \
    return ::hetra::detail::Described<HetraType, HetraMembers HETRA_LIST(first)                  \
                                                     HETRA_EACH(HETRA_LIST, __VA_ARGS__)>{};     \
  }                                                                                              \
  static_assert(true)

#define HETRA_STAND_IN(name) ::hetra::detail::symbolic::Value<decltype(HetraType::name)>
#define HETRA_BIND(name) , listed_##name
#define HETRA_READ(name) , name(hetra_cells)
#define HETRA_TAKE(name) , HETRA_STAND_IN(name) given_##name
#define HETRA_COPY(name) , name(given_##name)
#define HETRA_DECLARE(name) HETRA_STAND_IN(name) name;
#define HETRA_LIST(name) \
  , ::hetra::detail::Member<decltype(HetraType::name), offsetof(HetraType, name)>
// NOLINTEND(bugprone-macro-parentheses)

// Applies a macro to each of up to 64 names. Every scan of the text takes one more of them.
#define HETRA_EACH(macro, ...) __VA_OPT__(HETRA_SCAN_64(HETRA_EACH_STEP(macro, __VA_ARGS__)))
#define HETRA_EACH_STEP(macro, name, ...) \
  macro(name) __VA_OPT__(HETRA_EACH_AGAIN HETRA_PARENTHESES(macro, __VA_ARGS__))
#define HETRA_EACH_AGAIN() HETRA_EACH_STEP
#define HETRA_PARENTHESES ()
#define HETRA_SCAN_64(...) HETRA_SCAN_16(HETRA_SCAN_16(HETRA_SCAN_16(HETRA_SCAN_16(__VA_ARGS__))))
#define HETRA_SCAN_16(...) HETRA_SCAN_4(HETRA_SCAN_4(HETRA_SCAN_4(HETRA_SCAN_4(__VA_ARGS__))))
#define HETRA_SCAN_4(...) HETRA_SCAN(HETRA_SCAN(HETRA_SCAN(HETRA_SCAN(__VA_ARGS__))))
#define HETRA_SCAN(...) __VA_ARGS__

namespace hetra::k {

// T{members...}, where some of them may depend on the arguments.
template <class T, class... Members>
auto make(const Members&... members) {
  return detail::symbolic::Like<T, Members...>{members...};
}

// What a T is in a portable kernel. It is for your own operators:
//
//   auto operator+(const k::Like<Vec> auto& a, const k::Like<Vec> auto& b) {
//     return k::make<Vec>(a.x + b.x, a.y + b.y);
//   }
template <class Given, class T>
concept Like = std::same_as<detail::symbolic::Native<Given>, T>;

// The type that a kernel's value stands for, for sizeof and type traits:
// `k::Plain<decltype(x[i])>`.
template <class Given>
using Plain = detail::symbolic::Native<Given>;

}  // namespace hetra::k
