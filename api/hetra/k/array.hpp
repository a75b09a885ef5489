// Local arrays and constant tables, with indices that are computed.
#pragma once

#include <hetra/detail/symbolic/aggregate.hpp>

#include <cstddef>

namespace hetra::k {

// An array of one iteration, with every element set to `initial`: `auto bins = k::array<8>(i, 0)`.
// `index` is as for k::var. The elements may be structs or such arrays.
template <std::size_t Size, class I, detail::symbolic::DataOperand T>
auto array([[maybe_unused]] const I& index, const T& initial) {
  using namespace detail::symbolic;
  using Array = detail::LocalArray<Native<T>, Size>;
  if constexpr (Size == 0 || sizeof(Array) > 2048) {
    static_assert(mistake<Array>,
                  "a local array has at most 2 KiB, since each of a GPU's threads has its own: "
                  "use a buffer with a row for each iteration");
    return Like<detail::LocalArray<Native<T>, 1>, I, T>();
  } else if constexpr (Symbolic<I, T>) {
    const auto element = read_numbers(initial);
    std::array<Id, detail::count_numbers<Array>()> ids;
    for (std::size_t at = 0; at < ids.size(); ++at) ids[at] = element[at % element.size()];
    Cells<Array> cells;
    detail::symbolic::trace::variables(detail::fields_of<Array>, ids.data(), cells.data());
    return Value<Array>(as_lvalue({cells.data()}));
  } else {
    Array elements;
    elements.fill(initial);
    return elements;
  }
}

// table[index], for a constant std::array or plain array. Its elements may be structs or
// std::arrays.
template <class Table, detail::symbolic::IntegerOperand I>
  requires detail::ArrayType<detail::symbolic::Native<Table>>
constexpr auto at(const Table& table, const I& index) {
  using namespace detail::symbolic;
  using Shape = detail::ArrayOf<Native<Table>>;
  static_assert(!std::is_array_v<typename Shape::Element>,
                "k::at takes one index: make the rows of this table std::arrays");
  static_assert(detail::count_numbers<Native<Table>>() <= 2048,
                "a table has at most 2048 numbers: wrap a larger one, and pass it with in()");
  if constexpr (Symbolic<Table>) {
    return table[index];
  } else if constexpr (Symbolic<I>) {
    return Value<Native<Table>>(table)[index];
  } else {
    return table[detail::checked_index(static_cast<Index>(index), Shape::size)];
  }
}

template <class Table, class I>
  requires std::is_enum_v<detail::symbolic::Native<I>>
constexpr auto at(const Table& table, const I& index) {
  return k::at(table, static_cast<detail::symbolic::Like<Index, I>>(index));
}

// Exists only so that the compiler's error says what to write.
template <class Table, detail::symbolic::IntegerOperand I>
  requires(!detail::ArrayType<detail::symbolic::Native<Table>>)
auto at(const Table& table, const I& /*index*/) {
  static_assert(
      detail::symbolic::mistake<Table>,
      "k::at takes a std::array or a plain array: wrap any other table, and pass it with in()");
  return detail::symbolic::Like<std::remove_cvref_t<decltype(table[0])>, I>();
}

}  // namespace hetra::k
