// The symbolic stand-in for hetra::View.
#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/symbolic/aggregate.hpp>

#include <type_traits>

#define HETRA_WRONG_INDICES                                                                 \
  "a view takes an integer for each dimension of its buffer: x[i], a(i, j) or a(i, j, l); " \
  "k::cast<Index> makes an integer of another number"

namespace hetra::detail::symbolic {

template <class T, int Rank>
class View {
 public:
  using value_type = std::remove_const_t<T>;
  using Element =
      std::conditional_t<std::is_const_v<T>, const Value<value_type>, Value<value_type>>;

  explicit View(int parameter) : parameter_(parameter) {}

  template <class... I>
  auto& operator()(const I&... indices) const {
    static_assert(fits<I...>, HETRA_WRONG_INDICES);
    return element_at(indices...);
  }
  template <class I>
  auto& operator[](const I& index) const {
    static_assert(fits<I>, HETRA_WRONG_INDICES);
    return element_at(index);
  }

  Value<Index> extent(int dimension) const {
    return Value<Index>(trace::input(Op::extent, Type::i64, parameter_, dimension));
  }
  Value<Index> size() const {
    Value<Index> product = extent(0);
    for (int d = 1; d < Rank; ++d) product *= extent(d);
    return product;
  }

 private:
  template <class... I>
  static constexpr bool fits = [] {
    if constexpr (sizeof...(I) == Rank && (IntegerOperand<I> && ...)) {
      return true;
    } else {
      return mistake<T, I...>;
    }
  }();

  template <class... I>
  Element& element_at(const I&... indices) const {
    if constexpr (fits<I...>) return element({read_as<Index>(indices)...});
    return element({});
  }

  Element& element(std::initializer_list<Id> indices) const {
    if constexpr (KernelReal<value_type>) {
      return reference_to<value_type>({trace::element(parameter_, 0, indices)});
    } else {
      Cells<value_type> cells;
      for (int component = 0; Cell & cell : cells)
        cell = trace::element(parameter_, component++, indices);
      return reference_to<value_type>(cells);
    }
  }

  int parameter_;
};

}  // namespace hetra::detail::symbolic

#undef HETRA_WRONG_INDICES
