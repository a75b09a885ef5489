// The symbolic stand-in for hetra::View.
#pragma once

#include <hetra/box.hpp>
#include <hetra/detail/symbolic/operators.hpp>

#include <new>
#include <type_traits>

namespace hetra::detail::symbolic {

template <class T, int Rank>
class View {
 public:
  using value_type = std::remove_const_t<T>;
  using Element =
      std::conditional_t<std::is_const_v<T>, const Value<value_type>, Value<value_type>>;

  explicit View(int parameter) : parameter_(parameter) {}

  // A true reference, to an object that the recorder keeps. With a temporary proxy, `auto old =
  // y[i]` could not be told from `auto&& r = y[i]`, and std::swap would not compile.
  template <IntegerOperand... I>
    requires(sizeof...(I) == Rank)
  Element& operator()(const I&... indices) const {
    return element({read_as<Index>(indices)...});
  }
  template <IntegerOperand I>
  Element& operator[](const I& index) const {
    static_assert(Rank == 1, "index a view of several dimensions as a(i, j)");
    return (*this)(index);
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
  Element& element(std::initializer_list<Id> indices) const {
    void* room = trace::allocate<Element>();
    const Cell first = trace::element(parameter_, 0, indices);
    if constexpr (KernelComplex<T>) {
      return *new (room) Element(first, trace::element(parameter_, 1, indices));
    } else {
      return *new (room) Element(first);
    }
  }

  int parameter_;
};

}  // namespace hetra::detail::symbolic
