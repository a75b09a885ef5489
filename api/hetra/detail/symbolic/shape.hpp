// The structs, arrays and enums of portable kernels, each as a list of numbers.
#pragma once

#include <hetra/detail/symbolic/value.hpp>

#include <array>
#include <cstddef>
#include <type_traits>

// As an argument, it lets a lookup find a HETRA_STRUCT in the global namespace too.
struct HetraGlobalScope;

namespace hetra::detail {

template <class T>
struct StructTag {};

template <class T>
concept KernelStruct = requires(HetraGlobalScope* global) { hetra_struct(StructTag<T>{}, global); };

template <class T>
using StructOf = decltype(hetra_struct(StructTag<T>{}, static_cast<HetraGlobalScope*>(nullptr)));

// The native form of k::array.
template <class T, std::size_t Size>
struct LocalArray;

template <class T>
struct ArrayOf {};
template <class T, std::size_t Size>
struct ArrayOf<T[Size]> {
  using Element = T;
  static constexpr std::size_t size = Size;
};
template <class T, std::size_t Size>
struct ArrayOf<std::array<T, Size>> : ArrayOf<T[Size]> {};
template <class T, std::size_t Size>
struct ArrayOf<LocalArray<T, Size>> : ArrayOf<T[Size]> {};

template <class T>
concept ArrayType = requires { typename ArrayOf<T>::Element; };

// 0 if a kernel cannot use the type.
template <class T>
constexpr std::size_t count_numbers() {
  if constexpr (KernelValue<T> || std::is_enum_v<T>) {
    return KernelComplex<T> ? 2 : 1;
  } else if constexpr (ArrayType<T>) {
    return ArrayOf<T>::size * count_numbers<typename ArrayOf<T>::Element>();
  } else if constexpr (KernelStruct<T>) {
    return StructOf<T>::numbers;
  } else {
    return 0;
  }
}

// What the scalars, the elements and the variables of a portable kernel can be.
template <class T>
concept KernelData = count_numbers<T>() > 0;

template <class T>
concept KernelAggregate = !KernelValue<T> && KernelData<T>;

// Up to this many numbers of an array are separate variables, which a GPU keeps in registers. A
// computed index then chooses among them with a few branches.
inline constexpr std::size_t most_in_short_array = 16;

template <class T>
constexpr void list_fields(ir::Field*& next, std::size_t offset, int array) {
  if constexpr (KernelReal<T>) {
    *next++ = {symbolic::type_of<std::remove_cv_t<T>>(), static_cast<int>(offset), array};
  } else if constexpr (KernelComplex<T>) {
    list_fields<typename T::value_type[2]>(next, offset, array);
  } else if constexpr (std::is_enum_v<T>) {
    list_fields<std::underlying_type_t<T>>(next, offset, array);
  } else if constexpr (ArrayType<T>) {
    using Element = typename ArrayOf<T>::Element;
    if (array == 0 && count_numbers<T>() > most_in_short_array)
      array = static_cast<int>(offset) + 1;
    for (std::size_t at = 0; at < ArrayOf<T>::size; ++at)
      list_fields<Element>(next, offset + at * sizeof(Element), array);
  } else {
    StructOf<T>::list(next, offset, array);
  }
}

template <class T>
inline constexpr auto fields_of = [] {
  std::array<ir::Field, count_numbers<T>()> fields;
  ir::Field* next = fields.data();
  list_fields<T>(next, 0, 0);
  return fields;
}();

template <class T>
inline constexpr ir::Layout layout_of{fields_of<T>.data(), sizeof(T), alignof(T)};

template <class T, std::size_t Offset>
struct Member {
  static_assert(KernelData<T>,
                "the members of a HETRA_STRUCT are numbers, enums, arrays, and structs that "
                "already have a HETRA_STRUCT of their own");
  using Type = T;
  static constexpr std::size_t offset = Offset;
};

// What HETRA_STRUCT says of T. `StandIns` has a symbolic member for each of its members.
template <class T, class StandIns, class... Members>
struct Described {
  static_assert(std::is_trivially_copyable_v<T> && std::is_standard_layout_v<T>,
                "HETRA_STRUCT needs a plain struct: trivially copyable, with public members");
  static_assert(((Members::offset % alignof(typename Members::Type) == 0 &&
                  alignof(T) >= alignof(typename Members::Type)) &&
                 ...),
                "devices cannot read a packed struct: remove the attribute or the #pragma pack");
  static constexpr bool is_in_order() {
    std::size_t end = 0;
    return ((Members::offset >= std::exchange(end, Members::offset + 1)) && ...);
  }
  static_assert(is_in_order(),
                "list the members in HETRA_STRUCT in the order in which the struct declares them");

  using SymbolicMembers = StandIns;
  static constexpr std::size_t numbers = (count_numbers<typename Members::Type>() + ...);
  static_assert(numbers <= ir::most_fields,
                "a HETRA_STRUCT holds at most 256 numbers: give a long array a buffer of its own");

  static constexpr void list(ir::Field*& next, std::size_t offset, int array) {
    (list_fields<typename Members::Type>(next, offset + Members::offset, array), ...);
  }
};

// The kinds of array can be assigned to each other.
template <class A, class B>
constexpr bool is_same_shape() {
  if constexpr (ArrayType<A> && ArrayType<B>) {
    return ArrayOf<A>::size == ArrayOf<B>::size &&
           is_same_shape<typename ArrayOf<A>::Element, typename ArrayOf<B>::Element>();
  } else {
    return std::is_same_v<A, B>;
  }
}

}  // namespace hetra::detail
